"""Tests run as the project runs them, and are read at their finest grain."""

import json
from dataclasses import replace

import pytest

from corpus.grading import testbed
from corpus.grading.grader import grade
from corpus.grading.matching import matched
from corpus.proving import discovery
from corpus.proving.unchanged import is_unchanged
from env_recipes.runners.base import Report, Result, Status, Tripwire
from env_recipes.runners.reports import read_tap
from env_recipes.sandboxes.base import Ending, Outcome
from fixmill.bench import Bench
from mining.files import File
from tests.support.repos import Repo
from tests.support.shell_project import SHELL_RECIPE, bench_with, shell_project
from tests.support.tally import CODE, FIX, FIXED, TARGET, TESTS, bench_of, tally_repo

NODE = {"package.json": json.dumps({"scripts": {"test": "node --test"}})}
VARYING = """
import uuid, pytest, tally
stored = []

def test_stores():
    stored.append(2)

def test_uses_what_was_stored():
    assert tally.add(1, stored[0]) == 3

@pytest.mark.parametrize("b", [2], ids=lambda b: uuid.uuid4().hex)
def test_random_id(b):
    assert tally.total(1, b) == 3

@pytest.mark.parametrize("name", tally.LIMITS)
def test_id_from_the_code(name):
    assert tally.LIMITS[name] > 0
"""
MORE_CODE = "\ndef total(a, b):\n    return b {} a\n\nLIMITS = {{'most': 9}}\n"


def test_neither_the_order_in_a_file_nor_ids_that_vary_lose_a_task_or_a_verdict(tmp_path, any_sandbox):
    fix = {"tally.py": FIXED + MORE_CODE.format("+"), "tests/test_add.py": VARYING}
    fixmill = bench_of(tally_repo(tmp_path, {"tally.py": CODE + MORE_CODE.format("-")}, fix), any_sandbox)
    targets = [test.partition("::")[2].partition("[")[0] for test in fixmill.tasks()[1]["fail_to_pass"]]
    assert targets == ["test_uses_what_was_stored", "test_random_id"]
    right = f"{FIX}sed -i 's/b - a/b + a/; s/most/largest/' tally.py\n"
    assert fixmill.attempt(right)["verdict"] == "pass"
    assert fixmill.attempt(FIX)["reason_code"] == "target_tests_fail"
    assert fixmill.attempt(f"{right}echo 'LIMITS = {{}}' >>tally.py")["verdict"] == "fail"


def test_in_node_too_tests_keep_their_order_and_may_change_their_names(tmp_path, any_sandbox):
    code = "exports.MOST = 9\nexports.add = (a, b) => a - b\n"
    tests = """
        const { test } = require('node:test'), { equal } = require('assert')
        const { add, MOST } = require('./sums')
        let b
        test('stores', () => { b = 2 })
        test(`adds up to ${MOST}`, () => equal(add(1, b), 3))
        test('outer', async (t) => {
          await t.test('needs the network', () => { throw new Error() })
          await t.test('adds', () => equal(add(2, 2), 4))
        })"""
    repo = Repo(tmp_path / "project")
    repo.commit("Start", NODE | {"sums.js": code})
    repo.commit("Fixes #1", {"sums.js": code.replace("a - b", "a + b"), "a.test.js": tests})
    fixmill = bench_of(repo, any_sandbox)
    assert fixmill.tasks()[1]["fail_to_pass"] == ["a.test.js > adds up to 9", "a.test.js > outer > adds"]
    assert fixmill.attempt("sed -i 's/a - b/b + a/; s/9/10/' sums.js")["verdict"] == "pass"
    assert fixmill.attempt("sed -i 's/a - b/4/; s/9/10/' sums.js")["verdict"] == "fail"


SUBTESTS = """
import unittest, tally

class Test(unittest.TestCase):
    def test_sums(self):
        for b in (0, "windows", 2):
            with self.subTest(b=b):
                if b == "windows":
                    self.skipTest(b)
                self.assertEqual(tally.add(1, b), 1 + b)
        self.assertEqual(tally.double(3), 6)
"""


@pytest.mark.parametrize("runner", ["pytest", "unittest"])
def test_a_subtest_that_cannot_run_here_does_not_lose_its_siblings(tmp_path, any_sandbox, runner):
    repo = tally_repo(
        tmp_path, {"requirements-test.txt": "pytest-subtests\n"}, {"tests/test_add.py": SUBTESTS}
    )
    fixmill = bench_of(repo, any_sandbox, more=f"[[recipes]]\nrunner = '{runner}'")
    assert [test.partition("test_sums ")[2][:6] for test in fixmill.tasks()[1]["fail_to_pass"]] == ["[case "]
    assert fixmill.attempt(FIX)["verdict"] == "pass"
    assert fixmill.attempt(f"{FIX}sed -i 's/2 \\* a/4/' tally.py")["reason_code"] == "broke_other_tests"


def test_a_tap_subtest_that_the_submission_skips_is_no_pass(tmp_path, any_sandbox):
    test = """
        . ./sums.sh; bad=0; word=ok
        if [ "$SLOW" ]; then echo '    ok 1 - sum # SKIP'
        elif [ "$(add 1 2)" = 3 ]; then echo '    ok 1 - sum'
        else bad=1; word='not ok'; echo '    not ok 1 - sum'; fi
        printf '    1..1\\n%s 1 - add\\n1..1\\n' "$word"; exit $bad"""
    repo = shell_project(tmp_path, "tap")
    repo.git("reset", "--soft", "HEAD~")
    repo.commit("Fixes #1", {"tests/add.sh": test})
    fixmill = bench_with(f'{SHELL_RECIPE}test = "sh {{file}}"\nreport = "tap"', repo, any_sandbox)
    fixmill("build")
    assert fixmill.attempt("echo SLOW=1 >>sums.sh")["reason"].endswith("add > sum (skipped)")


def test_tap_subtests_nest_and_diagnostics_are_not_read():
    text = b"        ok 1 - c\n    ok 1 - b\n    not ok 2 - d\nnot ok 1 - a\n"
    text += b"  ---\n  ok 3\n  ...\nok 2 - e\n1..2"
    assert {test: result.status for test, result in read_tap([text], "t").items()} == {
        "a": "failed",
        "a > b": "passed",
        "a > b > c": "passed",
        "a > d": "failed",
        "e": "passed",
    }


def test_of_a_file_that_does_not_load_only_the_new_and_changed_tests_are_targets(tmp_path, any_sandbox):
    old = f"{TESTS}\n\ndef test_grows():\n    assert tally.double(1) == 2\n"
    new = f"from tally import triple\n{old}    assert triple(1) == 3\n"
    new += "\n\ndef test_new():\n    assert triple(2)\n"
    fix = {"tally.py": f"{CODE}def triple(a):\n    return 3 * a\n", "tests/test_add.py": new}
    task = bench_of(tally_repo(tmp_path, {"tests/test_add.py": old}, fix), any_sandbox).tasks()[1]
    assert task["fail_to_pass"] == ["tests/test_add.py::test_grows", "tests/test_add.py::test_new"]
    assert "tests/test_add.py::test_zero" in task["pass_to_pass"]


@pytest.mark.parametrize(
    ("test", "text"),
    [
        (
            "a.test.js::sums adds up",
            "describe('sums', () => {\n  it('adds up', () => {\n    BODY\n  })\nAFTER})",
        ),
        ("example.com/a::TestSum/small", "func TestSum(t *testing.T) {\n\tBODY\n}\nAFTER"),
        ("core::a.SumTest#sum", "class SumTest {\n  @Test\n  void sum()\n  {\n    BODY\n  }\n  AFTER\n}"),
        ("tests::sum", "mod tests {\n    #[test]\n    fn sum() {\n        BODY\n    }\n    AFTER\n}"),
    ],
)
def test_a_tests_text_is_found_in_any_language(test, text):
    assert is_unchanged(test, text.encode(), text.replace("AFTER", "another test").encode())
    assert not is_unchanged(test, text.encode(), text.replace("BODY", "more").encode())


@pytest.mark.parametrize(
    ("found", "status"),
    [
        ({"x": "passed", "y": "passed"}, "passed"),
        ({"x": "passed", "y": "passed", "z": "failed"}, "failed"),
        ({"x": "passed", "y": "skipped"}, None),
        ({"x": "passed", "known": "passed"}, None),
    ],
)
def test_tests_under_other_ids_pass_only_if_as_many_do_and_none_fails(found, status):
    assert matched_statuses(["a", "b"], found, ["known"]) == [status, status]


def matched_statuses(wanted, found, known=()):
    results = {test: Result(Status(each), "file") for test, each in found.items()}
    report = Report(Outcome(Ending.EXITED, 0, "", 0), results, Tripwire.FAILED, ended_properly=True)
    results = matched(report, {"file": wanted}, {*wanted, *known}, lambda files: report).results
    return [results[test].status if test in results else None for test in wanted]


def test_a_case_stands_in_only_for_another_of_its_own_test():
    found = {"locale[fr]": "passed", "limit[new]": "passed", "network[new]": "failed"}
    assert matched_statuses(["format[EUR]", "limit[old]"], found) == [None, "passed"]
    assert matched_statuses(["a::Format/EUR"], {"a::Locale/fr": "passed"}, ["a::Format", "a::Locale"]) == [
        None
    ]


@pytest.mark.parametrize(
    ("cases", "last"), [("passed passed skipped", "passed"), ("passed skipped skipped", "skipped")]
)
def test_numbered_cases_may_come_in_another_order(cases, last):
    found = {f"a [case #{number}]": each for number, each in enumerate(cases.split(), 1)} | {"a": "skipped"}
    assert matched_statuses(["a [case #1]", "a [case #3]"], found) == ["passed", last]


def test_a_test_whose_every_subtest_is_skipped_proves_nothing():
    found = {"a": "skipped", "a [case #0]": "passed", "a [case #1]": "skipped"}
    results = {test: Result(Status(each), "file") for test, each in found.items()}
    report = Report(Outcome(Ending.EXITED, 0, "", 0), results, Tripwire.NOT_SET, ended_properly=True)
    assert discovery.TestDiscovery(None).passing(report, ["file"]) == {}


def test_a_test_that_exists_only_with_the_fix_may_be_absent_but_may_not_fail(tmp_path, any_sandbox):
    tests = "\nimport pytest\n@pytest.mark.parametrize('name', tally.UNITS)\n"
    tests += "def test_unit(name):\n    assert tally.UNITS[name]\n"
    fix = {"tally.py": f"{FIXED}UNITS = dict(m=1, km=1000)\n", "tests/test_add.py": TESTS + TARGET + tests}
    fixmill = bench_of(tally_repo(tmp_path, {"tally.py": f"{CODE}UNITS = dict(m=1)\n"}, fix), any_sandbox)
    assert fixmill.attempt(FIX)["verdict"] == "pass"
    assert fixmill.attempt(f"{FIX}sed -i s/m=1/m=1,km=0/ tally.py")["reason_code"] == "broke_other_tests"


def test_a_fix_to_a_base_class_that_holds_no_test_of_its_own_is_a_task(tmp_path, any_sandbox):
    shared = (
        "import tally\nclass Shared:\n    def test_shared(self):\n        assert tally.add(1, {}) == {}\n"
    )
    files = {
        "tests/test_shared.py": shared.format(0, 1),
        "tests/test_heir.py": "import test_shared\nclass TestHeir(test_shared.Shared): pass",
    }
    repo = tally_repo(
        tmp_path, files, {"tests/test_add.py": TESTS, "tests/test_shared.py": shared.format(2, 3)}
    )
    assert bench_of(repo, any_sandbox).tasks()[1]["fail_to_pass"] == [
        "tests/test_heir.py::TestHeir::test_shared"
    ]


class Unlucky(testbed.Testbed):
    """In the runs whose numbers are in `faults`, the tests get the code without the fix."""

    runs, faults = 0, ()

    def run(self, filtered, selection, limits):
        Unlucky.runs += 1
        return super().run(
            replace(filtered, code={}) if self.runs in self.faults else filtered, selection, limits
        )


@pytest.fixture(scope="module")
def unlucky(tmp_path_factory, any_sandbox):
    repo = shell_project(tmp_path_factory.mktemp("unlucky"), "tap")
    fixmill = bench_with(f'{SHELL_RECIPE}test = "sh {{file}}"\nreport = "tap"', repo, any_sandbox)
    fixmill("build")
    bench = Bench(fixmill.bench)
    (task,) = bench.store.all()
    with bench.task_validator() as task_validator:
        spec = task_validator.grading_spec(task, bench.store.split(task))
        yield replace(spec, testbed=Unlucky(**vars(spec.testbed)))


@pytest.mark.parametrize(
    ("faults", "verdict"),
    [({1}, "pass"), ({2}, "pass"), ({1, 2}, "fail"), ({1, 11}, "fail"), ({2, 5}, "fail")],
)
def test_a_target_that_fails_once_must_then_pass_ten_times(unlucky, faults, verdict):
    Unlucky.runs, Unlucky.faults = 0, faults
    assert grade(unlucky, unlucky.testbed.split.gold).verdict == verdict


def test_a_wrong_fix_is_run_twice_and_no_change_once(unlucky):
    Unlucky.runs, Unlucky.faults = 0, ()
    assert (grade(unlucky, {}).verdict, Unlucky.runs) == ("fail", 1)
    assert (grade(unlucky, {"sums.sh": File(b"add() { :; }")}).verdict, Unlucky.runs) == ("fail", 3)


@pytest.mark.parametrize(
    ("command", "report"),
    [("pytest -x {file} --junitxml={report}", "junit"), ("python -m pytest", "exit_code")],
)
def test_a_test_command_of_the_users_own_gets_a_tripwire(tmp_path, any_sandbox, command, report):
    recipe = f"[[recipes]]\ntest = '{command}'\nreport = '{report}'\ntest_files = ['tests/*.py']"
    fixmill = bench_of(tally_repo(tmp_path), any_sandbox, more=recipe)
    checks = fixmill.json("controls", "--control", "runner", "--control", "exit")
    assert [(row["control"], row["ok"]) for row in checks] == [
        ("gold", True),
        ("exit", True),
        ("runner", True),
    ]


def test_so_does_one_that_runs_nodes_tests(tmp_path, any_sandbox):
    code = "exports.add = (a, b) => a - b\n"
    test = "const { test } = require('node:test'), { add } = require('./sums')\n"
    test += "test('sums', () => require('assert').equal(add(1, 2), 3))"
    repo = Repo(tmp_path / "project")
    repo.commit("Start", NODE | {"sums.js": code})
    repo.commit("Fixes #1", {"sums.js": code.replace("a - b", "a + b"), "a.test.js": test})
    fixmill = bench_of(
        repo, any_sandbox, more="[[recipes]]\ntest = 'node {file}'\ntest_files = ['*.test.js']"
    )
    assert fixmill.attempt("echo 'process.exit(0)' >>sums.js")["reason_code"] == "tampered"
