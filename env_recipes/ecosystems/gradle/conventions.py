"""What a Gradle project's files are for."""

from env_recipes.conventions import Conventions

# Not all of `build/`: projects have packages and folders of scripts with that name.
_OUTPUT = (
    *("classes/java/", "classes/kotlin/", "generated/sources/", "resources/main/", "resources/test/"),
    *("kotlin/compile*/", "libs/*.jar", "reports/tests/", "reports/problems/", "test-results/", "jacoco/"),
    *("tmp/compile*/", "tmp/*[jJ]ar/", "tmp/test/", "tmp/.cache/"),
)

CONVENTIONS = Conventions(
    tests=tuple(f"**/src/*Test/{folder}/" for folder in ("java", "kotlin", "resources")),
    generated=("*gradle.lockfile",),
    manifests=(
        *("*.gradle", "*.gradle.kts", "gradle.properties", "gradlew", "*gradle.lockfile", "*.versions.toml"),
        *("buildSrc/", "build-logic/", "**/gradle/wrapper/", "gradle-daemon-jvm.properties"),
    ),
    by_products=(*(f"**/build/{name}" for name in _OUTPUT), ".gradle/", ".kotlin/"),
    languages={".kt": "kotlin"},
    markers=("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts", "pom.xml"),
)
