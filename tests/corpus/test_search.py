from types import SimpleNamespace

import pytest

from corpus.proving.search import EnvironmentSearch
from env_recipes.causes import shows_skipped_tests
from env_recipes.combined import Part
from env_recipes.errors import BuildFailed


@pytest.mark.parametrize(
    ("steps", "reported"), [(["resolve", "build", "install", "build"], "rung 1"), (["resolve"] * 4, "rung 3")]
)
def test_of_the_rungs_that_do_not_build_the_one_that_got_furthest_is_reported(steps, reported):
    def resolve(subject, repairs, ask):
        raise BuildFailed(steps[len(repairs)], f"rung {len(repairs)}")

    recipe = SimpleNamespace(
        resolve=resolve, next_repair=lambda subject, repairs, trouble: "next" if len(repairs) < 3 else None
    )
    failure = EnvironmentSearch(None, None, None).run([Part(recipe, None, ("*",))], None)
    assert failure.log == reported


@pytest.mark.parametrize(
    ("log", "shows"),
    [
        ("Tests run: 2, Failures: 0, Errors: 0, Skipped: 0\n[INFO] Tests are skipped.", False),
        ("> Task :jacocoTestReport SKIPPED", False),
        ("# skipped 0", False),
        ("Tests run: 2, Failures: 0, Errors: 0, Skipped: 2", True),
        ("3 passed, 10 skipped", True),
        ("--- SKIP: TestStore", True),
    ],
)
def test_only_a_skipped_test_calls_for_another_set_up(log, shows):
    assert shows_skipped_tests(log) == shows
