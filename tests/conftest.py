import os
from functools import cache

import pytest
from platformdirs import user_cache_path

from env_recipes.errors import BadSetup
from env_recipes.sandboxes.choice import open_sandbox
from fixmill.config import SandboxSettings

pytest.register_assert_rewrite("tests.support", "tests.ecosystems.conformance")


def pytest_configure(config):
    for name in [name for name in os.environ if name.startswith("FIXMILL_") and name != "FIXMILL_TEST_CACHE"]:
        del os.environ[name]
    # Kept between runs, since toolchains are slow to download; apart from the user's own cache.
    os.environ["FIXMILL_CACHE"] = os.environ.get("FIXMILL_TEST_CACHE") or str(
        user_cache_path("fixmill-tests")
    )


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if {"sandbox_name", "any_sandbox"} & set(item.fixturenames) and not item.get_closest_marker("core"):
            item.add_marker(pytest.mark.slow)
        sandbox = item.callspec.params.get("sandbox_name") if hasattr(item, "callspec") else None
        if sandbox == "docker" and item.get_closest_marker("docker_in_matrix"):
            item.add_marker(pytest.mark.matrix)


@cache
def _problem_with(name):
    from fixmill.folders import cache_folder

    try:
        with open_sandbox(name, cache=cache_folder(), base_image=SandboxSettings().base_image):
            return None
    except BadSetup as problem:
        return str(problem)


def _required(name):
    if problem := _problem_with(name):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(problem)
    return name


@pytest.fixture(scope="session", params=["bubblewrap", pytest.param("docker", marks=pytest.mark.slow)])
def sandbox_name(request):
    """Each sandbox in turn. One that is missing is skipped, except in CI."""
    return _required(request.param)


@pytest.fixture(scope="session")
def any_sandbox():
    """The quickest sandbox that works here, for tests of things that do not depend on which."""
    return _required("docker" if _problem_with("bubblewrap") else "bubblewrap")
