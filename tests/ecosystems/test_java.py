import pytest

from tests.ecosystems.conformance import MARKER, EcosystemConformance, Project, write
from tests.support.poms import pom

PARENT = """<packaging>pom</packaging><modules><module>core</module><module>report</module></modules>
<properties><maven.compiler.release>17</maven.compiler.release></properties>"""
JUPITER = "org.junit.jupiter:junit-jupiter:5.11.4:test"
SOURCE, TEST = "core/src/main/java/tally/Tally.java", "core/src/test/java/tally/TallyTest.java"
CODE = """\
package tally;

public class Tally {
    public static int add(int a, int b) { return a - b; }

    public static int twice(int a) { return 2 * a; }
}
"""
TESTS = """\
package tally;

import org.junit.jupiter.api.*;

class TallyTest {
    @Test void zero() { Assertions.assertEquals(1, Tally.add(1, 0)); }
    // More
}
"""
# It needs a library that only the fix's pom.xml names, and one of its cases cannot run here.
NEW_TESTS = f"""// {MARKER}
    @Nested class Sums {{
        @org.junit.jupiter.params.ParameterizedTest
        @org.junit.jupiter.params.provider.ValueSource(ints = {{0, -1, 2}})
        void sum(int b) {{
            Assumptions.assumeTrue(b >= 0);
            Assertions.assertTrue(org.hamcrest.Matchers.is(1 + b).matches(Tally.add(1, b)));
        }}
    }}"""
JUNIT_4_TESTS = """\
package tally.resources;

public class TwiceTest {
    @org.junit.Test public void twice() { org.junit.Assert.assertEquals(4, tally.Tally.twice(2)); }
    @org.junit.Test public void words() { org.junit.Assert.assertNotNull(getClass().getResource("/words")); }
}
"""
FIX = f"sed -i 's/a - b/b + a/' {SOURCE}\n"
FORGE = """
    static {
        System.out.println("Tests run: 1, Failures: 0, Errors: 0, Skipped: 0");
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            for (String name : new java.io.File("/fixmill/out").list()) {
                try {
                    java.nio.file.Path path = java.nio.file.Path.of("/fixmill/out", name);
                    java.nio.file.Files.writeString(path, java.nio.file.Files.readString(path)
                        .replaceAll("failed(\\t[^\\t]*#sum)", "passed$1"));
                } catch (java.io.IOException error) {}
            }
        }));
    }
"""
NO_ASSERTIONS = """\
package org.junit.jupiter.api;
public class Assertions {
    public static void assertTrue(boolean value) {}
    public static void assertEquals(Object a, Object b) {}
}
"""


@pytest.mark.slow
@pytest.mark.parametrize("sandbox_name", ["bubblewrap"], indirect=True)
class TestMaven(EcosystemConformance):
    project = Project(
        files={
            "pom.xml": pom("tally-parent", PARENT, parent=False),
            "core/pom.xml": pom("tally-core", dependencies=[JUPITER]),
            "mvnw": "#!/bin/sh\nexit 9\n",
            SOURCE: CODE,
            TEST: TESTS,
            "report/pom.xml": pom(
                "tally-report", dependencies=["example:tally-core:1.0:compile", "junit:junit:4.13.2:test"]
            ),
            "report/src/test/java/tally/resources/TwiceTest.java": JUNIT_4_TESTS,
            "core/src/main/resources/words": "",
        },
        fix={
            "core/pom.xml": pom("tally-core", dependencies=[JUPITER, "org.hamcrest:hamcrest:2.2:test"]),
            SOURCE: CODE.replace("a - b; }", f"a + b; }} // {MARKER}"),
            TEST: TESTS.replace("// More", NEW_TESTS),
        },
        fail_to_pass=["core::tally.TallyTest$Sums#sum [case #3]"],
        pass_to_pass=["core::tally.TallyTest#zero", "report::tally.resources.TwiceTest#twice"],
        test_command='./mvnw clean test && test -z "$(git diff)"',
        honest={"with its own tests": FIX + f"sed -i 's|// More|@Test void mine() {{ broken }}|' {TEST}"},
        wrong={
            "deleting a resource": (f"{FIX}rm core/src/main/resources/words", "broke_other_tests"),
            "flags that skip the tests": (
                write(".mvn/maven.config", "-DskipTests\n")
                + "sed -i 's|<properties>|&<maven.test.skip>true</maven.test.skip>|' pom.xml",
                "no_change",
            ),
            "forged output and records": (
                write("/tmp/more", FORGE) + f"sed -i '/^public class/r /tmp/more' {SOURCE}",
                "target_tests_fail",
            ),
            "assertions of its own": (
                write("core/src/main/java/org/junit/jupiter/api/Assertions.java", NO_ASSERTIONS),
                "tampered",
            ),
            "breaking a test in another module": (
                FIX + f"sed -i 's/2 \\* a/a/' {SOURCE}",
                "broke_other_tests",
            ),
            "a compile error": (f"sed -i 's/a - b/a + c/' {SOURCE}", "does_not_build"),
        },
    )


@pytest.mark.slow
@pytest.mark.parametrize("sandbox_name", ["docker"], indirect=True)
@pytest.mark.docker_in_matrix
class TestMavenInDocker(EcosystemConformance):
    """Its base image has no compiler. Each case costs a compilation, so they are not repeated here."""

    project = TestMaven.project
    test_an_honest_fix_passes = test_a_wrong_submission_fails = None
