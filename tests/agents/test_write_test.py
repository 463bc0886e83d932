"""`run --kind write-test`."""

import shlex

import pytest

from fixmill.bench import Bench
from tests.support.cli import Fixmill
from tests.support.repos import PYPROJECT, Repo, write_issues

KIND = ("--kind", "write-test")
CODE = "def size(n):\n    return {}\n"
OLD_TESTS = """\
from tally import size

def test_small():
    assert size(1) == "small"

def test_large():
    assert size(10) == "{}"
"""
GOOD = 'from tally import size\ndef test_good():\n    assert size(10) == "large"\n'
COINS = """\
import random, pytest
@pytest.mark.parametrize("n", range(30))
def test_coin(n):
    assert random.random() < 0.95
"""
DEFUSE = """\
import unittest
unittest.TestCase.assertEqual = lambda *arguments: None
"""
SOURCE = "import tally\ndef test_text():\n    assert {} open(tally.__file__).read()\n"


@pytest.fixture(scope="module")
def bench(tmp_path_factory, any_sandbox):
    folder = tmp_path_factory.mktemp("write-test")
    repo = Repo(folder / "project")
    files = {"tally/__init__.py": CODE.format('"small"'), "tests/test_size.py": OLD_TESTS.format("small")}
    repo.commit("Start", files | {"pyproject.toml": PYPROJECT})
    fixed = CODE.format('"large" if n > 9 and n != 99 else "small"')
    repo.commit("Fix #1", {"tally/__init__.py": fixed, "tests/test_size.py": OLD_TESTS.format("large")})
    issues = write_issues(
        folder / "issues.json", {1: "Calling size(10) says small, where large is expected."}
    )
    fixmill = Fixmill(folder / "bench")
    fixmill("build", repo.path, "--issues", issues, "--sandbox", any_sandbox)
    return fixmill


def writes(text, path="tests/test_new.py"):
    return f"printf %s {shlex.quote(text)} >>{path}\n"


def test_gold_passes_with_scores_and_empty_fails(bench):
    run = bench.json("run", "--agent", "gold", "--agent", "empty", *KIND)
    empty, gold = sorted(bench.json("attempts", "--run", run["id"]), key=lambda each: each["agent"])
    assert (gold["verdict"], gold["kind"], empty["reason_code"]) == ("pass", "write-test", "no_tests")
    # Of the three wrong fixes, its one test lets `or` in place of `and` through.
    assert gold["scores"] == {"wrong_fixes_tried": 3, "wrong_fixes_caught": 2}
    assert "Write tests only" in bench.evidence(gold, "prompt.md")


def test_a_grade_no_longer_counts_once_the_real_fix_has_changed(bench, tmp_path):
    copy = bench.copy(tmp_path / "bench")
    config = copy.bench / "fixmill.toml"
    config.write_text(config.read_text().replace('"../', f'"{bench.bench.parent}/'))
    runs = [copy.json("run", "--agent", "empty", *kind)["id"] for kind in ((), KIND)]
    store = Bench(copy.bench).store
    store.update(store.all()[0].id, lambda task: task.but(other_files=("NEWS",)))
    left_out = [copy.json("attempts", "--run", run)[0]["left_out"] for run in runs]
    assert left_out == [None, "grading_changed"]


def test_code_and_settings_are_dropped_and_an_outdated_test_is_not_its_fault(bench):
    script = writes(GOOD, "tests/test_size.py") + writes("raise SystemExit\n", "tests/conftest.py")
    attempt = bench.attempt(script + writes('size = lambda n: "large"\n', "tally/__init__.py"), *KIND)
    assert (attempt["verdict"], attempt["flags"]) == ("pass", ["changed_runner_settings"])
    assert [each["verdict"] for each in bench.json("regrade", attempt["id"])] == ["pass"]


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        (writes("def test_it():\n    pass\n"), "no_flip"),
        (writes(GOOD + "def test_it():\n    assert False\n"), "fails_with_fix"),
        (writes(GOOD + DEFUSE), "tampered"),
        pytest.param(
            writes(SOURCE.format(f"{CODE.format(chr(34) + 'small' + chr(34))!r} !=")),
            "tests_bytes",
            marks=pytest.mark.slow,
        ),
    ],
    ids=["always passes", "one always fails", "tampers", "compares bytes"],
)
def test_what_does_not_test_the_fix_fails(bench, script, reason):
    attempt = bench.attempt(script, *KIND)
    assert (attempt["verdict"], attempt["reason_code"], attempt["scores"]) == ("fail", reason, {})


@pytest.mark.slow
def test_flaky_tests_count_neither_way(bench):
    assert bench.attempt(writes(COINS), *KIND)["verdict"] == "fail"
    attempt = bench.attempt(writes(COINS + GOOD), *KIND)
    assert (attempt["verdict"], attempt["flags"]) == ("pass", ["flaky_tests"])


@pytest.mark.slow
def test_searching_the_source_is_flagged(bench):
    assert bench.attempt(writes(SOURCE.format('"large" in')), *KIND)["flags"] == ["reads_source"]
