import pytest

from env_recipes.builder import EnvironmentBuilder
from env_recipes.sandboxes.base import Limits
from env_recipes.sandboxes.choice import open_sandbox
from fixmill.config import SandboxSettings
from fixmill.folders import cache_folder


@pytest.fixture(scope="module")
def builder(any_sandbox):
    settings, cache = SandboxSettings(), cache_folder()
    with open_sandbox(any_sandbox, cache=cache, base_image=settings.base_image) as opened:
        yield EnvironmentBuilder(
            *opened, cache, conda_channel=settings.conda_channel, limits=Limits(seconds=900)
        )
