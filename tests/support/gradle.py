"""What the tests of Gradle projects share."""

import os

import pytest

from env_recipes.ecosystems.gradle.build import WRAPPER

thorough = pytest.mark.skipif(
    not os.environ.get("THOROUGH"), reason="Gradle takes seconds to start each time. Set THOROUGH=1."
)


def wrapper(version):
    return {WRAPPER: f"distributionUrl=https\\://example.invalid/gradle-{version}-bin.zip\n"}
