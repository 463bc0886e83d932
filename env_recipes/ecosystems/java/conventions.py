"""What a Java project's files are for."""

from collections.abc import Mapping

from env_recipes.conventions import Conventions, Use
from env_recipes.ecosystems.java.pom import Pom

# Not all of `target/`: projects have packages of that name.
_MAVEN_OUTPUT = (
    *("classes/", "test-classes/", "generated-sources/", "generated-test-sources/", "maven-*/"),
    *("surefire*/", "site/", "*.jar", "*.exec"),
)


def _use(path: str, files: Mapping[str, bytes]) -> Use | None:
    """Maven and Gradle build all of `src/main`, whatever a package there is called."""
    return Use.BUILT if "/src/main/" in f"/{path}" and path.endswith((".java", ".kt")) else None


CONVENTIONS = Conventions(
    tests=("**/src/it/", "**/src/testFixtures/", "**/src/integrationTest/"),
    runner_settings=(
        *("**/.mvn/*.config", "**/.mvn/extensions.xml", "junit-platform.properties"),
        *("**/META-INF/services/org.junit.*", "**/META-INF/services/org.testng.*"),
    ),
    manifests=("pom.xml", ".mvn/", "mvnw"),
    by_products=(*(f"**/target/{name}" for name in _MAVEN_OUTPUT), ".flattened-pom.xml"),
    mixed={"pom.xml": Pom()},
    languages={".java": "java"},
    markers=("pom.xml", "build.gradle", "build.gradle.kts", "build.sbt"),
    uses=(_use,),
    test_libraries=(rb"^import (static )?org\.(junit|testng|mockito|assertj)\b",),
)
