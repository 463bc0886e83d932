"""What the tests of Gradle projects share."""

from env_recipes.ecosystems.gradle.build import WRAPPER


def wrapper(version):
    return {WRAPPER: f"distributionUrl=https\\://example.invalid/gradle-{version}-bin.zip\n"}
