from types import SimpleNamespace

import pytest

from corpus.proving.prover import Unproved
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


@pytest.mark.parametrize(("log", "tries"), [("Could not find a valid Docker environment.", 1), ("Odd.", 4)])
def test_no_repair_is_tried_for_tests_that_only_lack_docker(log, tries):
    def prove():
        raise Unproved("tests_do_not_run", "none runs", log)

    def set_up(environment):
        built.append(environment)
        layer, steps = SimpleNamespace(key=len(built)), SimpleNamespace(before_tests="")
        return SimpleNamespace(built=SimpleNamespace(layer=layer, steps=steps, masks=()))

    built, environment = [], SimpleNamespace(options={}, parts=())
    way = SimpleNamespace(is_fallback=False, subject=None, resolve=lambda repairs, ask: environment)
    way.recipe = SimpleNamespace(next_repair=lambda subject, repairs, _: "next" if len(repairs) < 3 else None)
    failure = EnvironmentSearch(None, set_up, lambda testbed: SimpleNamespace(prove=prove)).run([way], None)
    assert (failure.finding.code, len(built)) == ("tests_do_not_run", tries)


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
