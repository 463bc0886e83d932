import pytest

from tests.ecosystems.conformance import MARKER, EcosystemConformance, Project, write
from tests.ecosystems.test_java import (
    CODE,
    FIX,
    FORGE,
    JUNIT_4_TESTS,
    NEW_TESTS,
    NO_ASSERTIONS,
    SOURCE,
    TEST,
    TESTS,
)
from tests.support.gradle import wrapper

ROOT = """\
subprojects {
    apply plugin: 'java-library'
    repositories { mavenCentral() }
    java { toolchain { languageVersion = JavaLanguageVersion.of(16) } }
}
"""
CORE = """\
dependencies {
    testImplementation 'org.junit.jupiter:junit-jupiter:5.11.4'
    // More
}
test { useJUnitPlatform() }
"""
REPORT = "dependencies { implementation project(':core'); testImplementation 'junit:junit:4.13.2' }\n"
HAMCREST = f"testImplementation 'org.hamcrest:hamcrest:2.2' // {MARKER}"
# The first of the method's two runs passes, so only the JVM's end tells that it failed.
HALT = "if (b != 0) Runtime.getRuntime().halt(0); return a;"


@pytest.mark.matrix
@pytest.mark.slow
@pytest.mark.parametrize("sandbox_name", ["bubblewrap"], indirect=True)
class TestGradle(EcosystemConformance):
    project = Project(
        files={
            "settings.gradle": "rootProject.name = 'tally'\ninclude 'core', 'report'\n",
            "build.gradle": ROOT,
            "gradlew": "#!/bin/sh\nexit 9\n",
            **wrapper("8.5"),
            "core/build.gradle": CORE,
            SOURCE: CODE,
            TEST: TESTS,
            "report/build.gradle": REPORT,
            "report/src/test/java/tally/resources/TwiceTest.java": JUNIT_4_TESTS,
            "core/src/main/resources/words": "",
        },
        fix={
            "core/build.gradle": CORE.replace("// More", HAMCREST),
            SOURCE: CODE.replace("a - b; }", f"a + b; }} // {MARKER}"),
            TEST: TESTS.replace("// More", NEW_TESTS),
        },
        fail_to_pass=["core::tally.TallyTest$Sums#sum [case #3]"],
        pass_to_pass=["core::tally.TallyTest#zero", "report::tally.resources.TwiceTest#twice"],
        test_command='./gradlew clean test && gradle :core:test && test -z "$(git diff)"',
        honest={"without the library that only the hidden tests need": FIX},
        wrong={
            "skipping the tests in a script that the fix edits": (
                "echo 'test { enabled = false; onlyIf { false } }' >>core/build.gradle",
                "target_tests_fail",
            ),
            "forged output and records": (
                write("/tmp/more", FORGE) + f"sed -i '/^public class/r /tmp/more' {SOURCE}",
                "target_tests_fail",
            ),
            "ending the JVM in one run of a method": (
                f"sed -i 's/return a - b;/{HALT}/' {SOURCE}",
                "target_tests_fail",
            ),
            "assertions of its own": (
                write("core/src/main/java/org/junit/jupiter/api/Assertions.java", NO_ASSERTIONS),
                "tampered",
            ),
            "deleting a resource that another module needs": (
                f"{FIX}rm core/src/main/resources/words",
                "broke_other_tests",
            ),
            "a compile error": (f"sed -i 's/a - b/a + c/' {SOURCE}", "does_not_build"),
        },
    )
