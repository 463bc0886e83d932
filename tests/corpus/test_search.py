from types import SimpleNamespace

import pytest

from corpus.proving.search import EnvironmentSearch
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
    failure = EnvironmentSearch(None, None, None).run([SimpleNamespace(recipe=recipe, subject=None)], None)
    assert failure.log == reported
