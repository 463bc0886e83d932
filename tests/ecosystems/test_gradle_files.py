"""Reading a Gradle build, and choosing what builds it."""

import json
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from corpus.rules import is_by_product, is_manifest
from env_recipes.choice import ways_to_build
from env_recipes.copies import Likeness
from env_recipes.ecosystems.gradle.build import WRAPPER, Build
from env_recipes.ecosystems.gradle.recipe import RECIPE
from env_recipes.ecosystems.java.junit import defines_tests
from env_recipes.recipe import BuildProblem, BuildRequest
from env_recipes.registry import steps_for
from tests.support.gradle import wrapper

CODE, TEST = "core/src/main/java/A.java", "core/src/test/java/ATest.java"
POM = "<project><artifactId>a</artifactId></project>"


def encoded(files):
    return {path: text.encode() for path, text in files.items()}


def subject(files, fix=None, tests=(TEST,)):
    files = {CODE: "", **dict.fromkeys(tests, "@Test"), **files}
    base, fixed = (SimpleNamespace(files=encoded(each)) for each in (files, files | (fix or {})))
    return BuildRequest(base, fixed, datetime(2025, 6, 1, tzinfo=UTC), [CODE], list(tests))


def workflow(command, java=17):
    setup = {"uses": "actions/setup-java@v4", "with": {"java-version": java}}
    job = {"runs-on": "ubuntu-latest", "steps": [setup, {"run": command}]}
    return {".github/workflows/test.yml": json.dumps({"on": "push", "jobs": {"test": job}})}


def environment_of(fix):
    return ways_to_build(fix, [])[0].resolve([], None)


@pytest.mark.parametrize(
    ("version", "script", "tools"),
    [
        ("8.10.2", "", ("openjdk=21", "gradle=8.10.2")),
        (
            "8.1.1",
            "java { toolchain { languageVersion.set(JavaLanguageVersion.of(11)) } }",
            ("openjdk=11", "gradle=8.9.0"),
        ),
        ("8.14.3", "kotlin { jvmToolchain(17) }", ("openjdk=17", "gradle=8.11.1")),
        ("7.6", "sourceCompatibility = '1.8'", ("openjdk=17", "gradle=7.4.2")),
        ("4.10.2", "", ("openjdk=11", "gradle=5.3.1")),
        ("9.9", "java.toolchain.languageVersion = JavaLanguageVersion.of(8)", ("openjdk=17", "gradle=9.3.1")),
        ("6.8", "sourceCompatibility = JavaVersion.VERSION_15", ("openjdk=17", "gradle=7.4.2")),
    ],
)
def test_the_nearest_gradle_gets_a_jdk_that_it_runs_on(version, script, tools):
    environment = environment_of(subject({"build.gradle": script, **wrapper(version)}))
    assert environment.tools == tools
    assert environment.origins == {f"Gradle {tools[1].partition('=')[2]}, for {version}": WRAPPER}


@pytest.mark.parametrize(
    ("more", "recipe"),
    [
        ({}, "java"),
        (workflow("./mvnw verify && ./gradlew build"), "java"),
        (workflow("./gradlew build"), "gradle"),
        ({"core/src/test/kotlin/B.kt": ""}, "gradle"),
        ({"buildSrc/src/test/kotlin/B.kt": "", "core/src/main/kotlin/B.kt": ""}, "java"),
    ],
)
def test_one_tool_builds_a_project_that_has_both(more, recipe):
    assert environment_of(subject({"pom.xml": POM, "build.gradle": "", **more})).recipe == recipe


@pytest.mark.parametrize(("manifest", "recipe"), [("pom.xml", "java"), ("build.gradle.kts", "gradle")])
def test_a_front_end_is_a_companion(manifest, recipe):
    files = {manifest: POM, "frontend/package.json": '{"scripts": {"build": "tsc"}}'}
    parts = ways_to_build(subject(files), [])[0].recipe.parts
    assert [(part.recipe.name, bool(part.covers)) for part in parts] == [
        (recipe, True),
        ("javascript", False),
    ]


def test_cis_java_and_options_reach_every_run_of_gradle():
    ci = workflow("./gradlew check -Pdb=h2 -Dfast=true -Dorg.gradle.jvmargs=-Xmx9g", java=11)
    environment = environment_of(subject({"build.gradle": "", **wrapper("8.9"), **ci}))
    properties = steps_for(environment).install_files["gradle.properties"].decode()
    assert "openjdk=11" in environment.tools
    assert properties.startswith("db=h2\nsystemProp.fast=true\n") and "9g" not in properties


@pytest.mark.parametrize("manifest", ["pom.xml", "build.gradle"])
def test_spring_is_told_not_to_start_its_compose_file(manifest):
    files = {manifest: "<project><artifactId>spring-boot-docker-compose</artifactId></project>"}
    assert steps_for(environment_of(subject(files))).variables["SPRING_DOCKER_COMPOSE_ENABLED"] == "false"


def test_the_online_step_gets_the_build_and_none_of_the_code():
    build = {
        "settings.gradle": "includeBuild('plugins')",
        "build.gradle": "version = file(\"$rootDir/VERSION\").text; file('core/src/main/java/A.java')",
        "VERSION": "1",
        "core/core.gradle": "",
        "gradle/libs.versions.toml": "",
        "buildSrc/src/main/java/Logic.java": "",
        "plugins/src/main/kotlin/Other.kt": "",
    }
    rest = dict.fromkeys((CODE, TEST, "README.md", "core/src/test/resources/sample/build.gradle"), "")
    skeleton = Build(encoded(build | rest), "").skeleton
    assert {path for path in skeleton if not path.endswith(".keep")} == set(build)
    assert "core/.keep" in skeleton


def test_only_a_dependency_outside_the_tests_is_a_hint():
    added = "implementation('a.b:c:1')\napi libs.guava\ntestImplementation 'd.e:f:1'\n// api 'g:h:1'\n"
    environment = environment_of(subject({"build.gradle": ""}, {"build.gradle": added}))
    assert environment.added_dependencies == ("a.b:c", "libs.guava")


def test_a_release_of_a_module_is_masked_and_its_namesake_is_not():
    files = {
        "settings.gradle": "rootProject.name = 'tally'",
        "build.gradle": "allprojects {\n group = 'org.tally'\n}",
    }
    likeness = Likeness.of([], environment_of(subject(files)).project_names)
    own, other = (
        f"/opt/env/gradle/files-2.1/{group}/core/2.0/ab/core-2.0.jar" for group in ("org.tally", "org.x")
    )
    assert likeness.may_be_in(own)
    assert [mask.path for mask in likeness.copies_among([own, other])] == [own]


def test_a_script_that_fails_gets_another_gradle_unless_a_host_is_out_of_reach():
    fix = subject({"build.gradle": "", **wrapper("7.6")})
    log = "* Where:\nBuild file '/tmp/build.gradle' line: 2\n"
    lost = f"{log}The dependency a.b (a plug-in) could not be fetched from plugins.gradle.org.\n"
    assert RECIPE.next_repair(fix, [], BuildProblem("build", log, "install")) == "gradle:8.9.0"
    assert RECIPE.next_repair(fix, [], BuildProblem("build", lost, "install")) is None


@pytest.mark.parametrize(
    ("source", "holds"),
    [
        ("class ATest { @Test fun `a b`() {} }", True),
        ("class ATest : BaseTest()", True),
        ("abstract class ATest { @Test fun a() {} }", False),
        ("abstract class ATest { @Test fun a() {} }\nclass Fast : ATest()", True),
        ("fun helper() = 1", False),
    ],
)
def test_a_kotlin_file_holds_tests(source, holds):
    assert defines_tests("src/test/kotlin/ATest.kt", source.encode()) == holds


def test_a_package_named_build_is_code_and_build_logic_is_not():
    assert is_by_product("core/build/classes/java/main/A.class")
    assert not is_by_product("core/src/main/java/org/build/reports/A.java")
    assert is_manifest("buildSrc/src/main/java/A.java") and is_manifest("core/core.gradle.kts")
