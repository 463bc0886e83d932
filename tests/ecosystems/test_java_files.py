"""Splitting a pom.xml, and reading what a commit asks for."""

from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from corpus.rules import is_by_product
from env_recipes.commands import Command
from env_recipes.ecosystems.java.ci import MAVEN
from env_recipes.ecosystems.java.habits import ci_options
from env_recipes.ecosystems.java.jdks import ranked_jdks
from env_recipes.ecosystems.java.pom import Pom
from env_recipes.ecosystems.java.reactor import Reactor
from mining.files import File
from mining.split import merge

SKIPS = """<build><plugins><plugin><artifactId>maven-surefire-plugin</artifactId>
<configuration><skip>true</skip></configuration></plugin></plugins></build>"""


def pom(body):
    return f'<project xmlns="http://maven.apache.org/POM/4.0.0">{body}</project>'.encode()


def subject_of(files, year, **versions):
    date = datetime(year, 6, 1, tzinfo=UTC)
    return SimpleNamespace(base=SimpleNamespace(files=files), date=date, versions=versions)


def merged(code, tests):
    return merge(Pom(), code_from=File(code), tests_from=File(tests)).data


@pytest.mark.parametrize(
    "skipping",
    [
        SKIPS,
        "<properties><skipTests>true</skipTests></properties>",
        f"<profiles><profile>{SKIPS}</profile></profiles>",
    ],
)
def test_a_submission_keeps_its_build_and_loses_its_test_settings(skipping):
    graded = merged(pom(f"<name>own</name>{skipping}"), pom("<name>fix</name>"))
    assert b"own" in graded and b"skip" not in graded and b"fix" not in graded


def test_a_test_dependency_goes_with_the_tests_and_brings_its_version():
    base = pom("<name>base</name>")
    fix = pom(
        "<name>fix</name><properties><quick.version>7.7</quick.version></properties><dependencies><dependency>"
        "<version>${quick.version}</version><scope>test</scope></dependency></dependencies>"
    )
    gold = merged(fix, base)
    assert b"quick" not in gold and merged(gold, fix) == fix
    assert b"7.7" in merged(base, fix) and b"fix" not in merged(base, fix)


def test_a_pom_that_is_not_xml_is_refused():
    with pytest.raises(ValueError):
        Pom().parts(b"<project>")


def test_a_package_named_target_is_code():
    assert is_by_product("core/target/classes/A.class")
    assert not is_by_product("core/src/main/java/org/target/A.java")


def test_a_release_of_the_project_changes_no_dependency():
    def skeleton(version, library="1.0"):
        own = f"<artifactId>top</artifactId><version>{version}</version>"
        uses = f"<dependencies><dependency><version>{library}</version></dependency></dependencies>"
        files = {
            "pom.xml": pom(f"{own}<scm>{version}</scm><modules><module>a</module></modules>"),
            "a/pom.xml": pom(f"<parent>{own}</parent><artifactId>a</artifactId>{uses}"),
        }
        return Reactor.around(files, "a").skeleton()

    assert skeleton("1.0") == skeleton("1.1-SNAPSHOT") != skeleton("1.0", library="2.0")


@pytest.mark.parametrize(
    ("level", "year", "workflow", "jdk"),
    [
        ("1.8", 2021, "", 11),
        ("8", 2025, "", 21),
        ("8", 2025, "java: [8, 17]", 17),
        ("1.6", 2025, "", 11),
        ("21", 2024, "", 21),
    ],
)
def test_the_jdk_is_one_that_compiles_it_and_was_in_use(level, year, workflow, jdk):
    files = {
        "pom.xml": pom(f"<properties><maven.compiler.source>{level}</maven.compiler.source></properties>"),
        ".github/workflows/test.yml": workflow.encode(),
    }
    assert ranked_jdks(subject_of(files, year), Reactor(files, "").language_levels)[0] == jdk


@pytest.mark.parametrize(
    ("told", "level", "jdk"),
    [
        (["21"], 17, 21),
        (["1.8"], 8, 8),
        (["temurin-11.0.2"], 8, 11),
        (["8", "17", "22-ea"], 8, 17),
        (["19"], 11, 21),
        (["11"], 17, 17),
    ],
)
def test_the_jdk_is_the_one_that_ci_tests_with(told, level, jdk):
    assert ranked_jdks(subject_of({}, 2024, java=told), [level])[0] == jdk


@pytest.mark.parametrize(
    ("line", "options"),
    [
        ("./mvnw -B verify -Pfast,!slow -Ddb=h2", ["-Pfast,!slow", "-Ddb=h2"]),
        ("mvn -P it --define a=b --activate-profiles=c test", ["-Pit", "-Da=b", "-Pc"]),
        ("mvn -P verify -D -B", []),
        ("mvn test -Dtest=One -Dmaven.repo.local=.m2 -Dapi.token=x '-Da=b c' '-Db=$(id)'", []),
        ("mvn install -DskipTests -Pquick", []),
    ],
)
def test_options_come_from_the_command_that_tests(line, options):
    assert ci_options([Command.parse(line)], MAVEN) == options
