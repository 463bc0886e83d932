"""A task is proved, not repaired."""

import json
from dataclasses import replace

import pytest

from corpus.grading import testbed
from corpus.grading.grader import grade
from corpus.proving.prover import Prover
from env_recipes.errors import SandboxFault
from env_recipes.recipe import OnlineJob
from fixmill.bench import Bench
from mining.files import File
from tests.support.cli import Fixmill
from tests.support.repos import Repo
from tests.support.tally import CODE, FIX, FIXED, TARGET, TESTS, bench_of, tally_repo

TROUBLESOME = """

def test_hangs():
    __import__("time").sleep(999)


def test_needs_the_network():
    __import__("socket").getaddrinfo("service.invalid", 80)


def test_ends_the_runner():
    __import__("os")._exit(0)


def test_needs_the_docs():
    assert "adds" in open("README.md").read()
"""


def task_of(tmp_path, sandbox, files=None, fix=None, **settings):
    return bench_of(tally_repo(tmp_path, files, fix), sandbox, **settings).tasks()[1]


@pytest.mark.docker_in_matrix
def test_troublesome_tests_are_set_aside_by_name_and_the_task_survives(tmp_path, sandbox_name):
    fix = {"tests/test_add.py": TESTS + TROUBLESOME + TARGET, "README.md": "It adds."}
    task = task_of(tmp_path, sandbox_name, fix=fix, limits="test_seconds = 6")
    assert (task["status"], task["fail_to_pass"]) == ("validated", ["tests/test_add.py::test_sum"])
    assert task["pass_to_pass"] == ["tests/test_add.py::test_zero", "tests/test_double.py::test_double"]
    names = {test.rpartition("::test_")[2] for test in task["set_aside"]}
    assert names == {"hangs", "needs_the_network", "ends_the_runner", "needs_the_docs"}


@pytest.mark.parametrize(
    ("test", "reason"),
    [("tally.double(1) == 2", "no_flip"), ("tally.add(1, 2) == 4", "fails_with_fix")],
)
def test_a_fix_whose_tests_do_not_flip_is_rejected(tmp_path, any_sandbox, test, reason):
    task = task_of(
        tmp_path, any_sandbox, fix={"tests/test_add.py": f"{TESTS}\ndef test_new():\n    assert {test}\n"}
    )
    assert (task["status"], task["reason"]) == ("rejected", reason)


def test_tests_may_rename_a_folder_of_the_checkout(tmp_path, any_sandbox):
    if any_sandbox == "docker":
        pytest.skip("Docker has only overlays")
    renames = (
        "import os, tally\ndef test_moved():\n    os.rename('data', 'moved')\n    assert tally.add(1, 2) == 3"
    )
    task = task_of(tmp_path, any_sandbox, {"data/one.txt": "1"}, {"tests/test_add.py": renames})
    assert task["fail_to_pass"] == ["tests/test_add.py::test_moved"]


def test_a_timeout_before_the_fix_is_no_flip(tmp_path, any_sandbox):
    hangs = CODE.replace("return a - b", "while b: pass\n    return a")
    task = task_of(tmp_path, any_sandbox, {"tally.py": hangs}, limits="test_seconds = 5")
    assert task["reason"] == "no_flip"
    assert "hangs" in task["detail"]


@pytest.mark.core
@pytest.mark.docker_in_matrix
def test_a_load_error_that_the_fix_cures_counts_and_is_flagged(tmp_path, sandbox_name):
    tests = "from tally import triple\n\n\ndef test_triple():\n    assert triple(1) == 3\n"
    fix = {"tally.py": f"{CODE}def triple(a):\n    return 3 * a\n", "tests/test_add.py": tests}
    task = task_of(tmp_path, sandbox_name, fix=fix)
    assert (task["status"], task["flags"]) == ("validated", ["load_error_before_fix"])
    assert task["statement"].endswith("- `def triple(a)` in `tally.py`")


def test_a_fix_that_changes_only_a_fixture_flips_the_test_that_reads_it(tmp_path, any_sandbox):
    reads = (
        "import tally\n\n\ndef test_table():\n    a, b, total = map(int, open('tests/sums.txt'))\n"
        "    assert tally.add(a, b) == total\n"
    )
    files = {"tests/sums.txt": "1\n0\n1", "tests/test_table.py": reads}
    task = task_of(tmp_path, any_sandbox, files, {"tests/test_add.py": TESTS, "tests/sums.txt": "1\n2\n3"})
    assert task["fail_to_pass"] == ["tests/test_table.py::test_table"]


def test_a_fix_that_changes_only_a_snapshot_is_first_tried_on_that_snapshots_file(tmp_path, any_sandbox):
    snapshot = "tests/__snapshots__/test_table.py.snap"
    reads = f"import tally\ndef test_table():\n    assert tally.add(1, 2) == int(open('{snapshot}').read())"
    files = {snapshot: "-1", "tests/test_table.py": reads}
    fixmill = bench_of(tally_repo(tmp_path, files, {"tests/test_add.py": TESTS, snapshot: "3"}), any_sandbox)
    task = fixmill.tasks()[1]
    assert (task["fail_to_pass"], bool(task["pass_to_pass"])) == (["tests/test_table.py::test_table"], True)
    log = (fixmill.bench / "logs" / f"{task['id']}.log").read_text()
    assert log.index("tests without the fix") < log.index("the whole suite")


READS_TOTAL = (
    "import tally\ndef test_total():\n    assert tally.total(1, 2) == int(open('tests/total').read())"
)
TOTAL = "\n\ndef total(a, b):\n    return a {} b\n"
SHARED = "import tally\nclass Shared:\n    def test_shared(self):\n        assert self.add(1, {}) == {}\n"
INHERITS = "from test_shared import *\nclass TestTotal(Shared):\n    add = staticmethod(tally.total)"


@pytest.mark.parametrize(
    ("files", "fix", "far"),
    [
        ({"tests/total": "-1", "tests/test_total.py": READS_TOTAL}, {"tests/total": "3"}, "test_total"),
        (
            {"tests/test_shared.py": SHARED.format(0, 1), "tests/test_total.py": INHERITS},
            {"tests/test_shared.py": SHARED.format(2, 3)},
            "TestTotal::test_shared",
        ),
    ],
    ids=["expected file", "base class"],
)
def test_a_test_that_flips_in_an_unchanged_file_is_a_target(tmp_path, any_sandbox, files, fix, far):
    files, fix = files | {"tally.py": CODE + TOTAL.format("-")}, fix | {"tally.py": FIXED + TOTAL.format("+")}
    fixmill = bench_of(tally_repo(tmp_path, files, fix), any_sandbox)
    assert fixmill.tasks()[1]["fail_to_pass"] == [
        "tests/test_add.py::test_sum",
        f"tests/test_total.py::{far}",
    ]
    assert fixmill.attempt("sed -i '2s/-/+/' tally.py")["reason_code"] == "target_tests_fail"
    assert fixmill.attempt(FIX)["verdict"] == "pass"


def test_a_fix_whose_only_flip_is_in_an_unchanged_file_is_a_task(tmp_path, any_sandbox):
    files = {"tally.py": CODE + TOTAL.format("-"), "tests/total": "-1", "tests/test_total.py": READS_TOTAL}
    fix = {"tally.py": CODE + TOTAL.format("+"), "tests/total": "3", "tests/test_add.py": f"{TESTS}# Tidied."}
    assert task_of(tmp_path, any_sandbox, files, fix)["fail_to_pass"] == ["tests/test_total.py::test_total"]


def test_tests_that_only_a_hidden_helper_keeps_from_loading_are_regression_tests(tmp_path, any_sandbox):
    double = "import tally, helpers\ndef test_double():\n    assert tally.double(2) == 4\n"
    files = {"tests/helpers.py": "", "tests/test_double.py": double}
    fix = {"tally.py": f"{FIXED}\nZERO = 0\n", "tests/helpers.py": "from tally import ZERO\n"}
    task = task_of(tmp_path, any_sandbox, files, fix)
    assert task["pass_to_pass"] == ["tests/test_add.py::test_zero", "tests/test_double.py::test_double"]


def test_a_proof_that_set_a_flip_aside_is_corrected_by_the_next_validate(tmp_path, any_sandbox):
    files = {"tally.py": CODE + TOTAL.format("-"), "tests/total": "-1", "tests/test_total.py": READS_TOTAL}
    fix = {"tally.py": FIXED + TOTAL.format("+"), "tests/total": "3"}
    fixmill = bench_of(tally_repo(tmp_path, files, fix), any_sandbox)
    (path,) = fixmill.bench.glob("tasks/*/task.json")
    stored = json.loads(path.read_text())
    (far,) = stored["proof"]["fail_to_pass"].pop("tests/test_total.py")
    stored["proof"]["set_aside"] = {far: "it does not pass without the fix"}
    del stored["proof"]["rules_key"]
    path.write_text(json.dumps(stored))
    assert fixmill.attempt("sed -i '2s/-/+/' tally.py")["verdict"] == "pass"
    assert "`fixmill regrade` updates its attempts" in fixmill("validate").stderr
    assert [(row["was"], row["verdict"]) for row in fixmill.json("regrade")] == [("pass", "fail")]


def test_a_fixture_that_counts_as_part_of_the_fix_holds_the_task_until_it_is_named(tmp_path, any_sandbox):
    reads = TARGET.replace("3", "int(open('samples/sum.txt').read())")
    fix = {"tests/test_add.py": TESTS + reads, "samples/sum.txt": "3"}
    fixmill = bench_of(tally_repo(tmp_path, fix=fix), any_sandbox)
    assert (fixmill.tasks()[1]["status"], fixmill.tasks()[1]["reason"]) == ("held", "fixture_in_gold")
    with (fixmill.bench / "fixmill.toml").open("a") as settings:
        settings.write('[split]\ntest = ["samples/"]\n')
    fixmill("build")
    assert fixmill.attempt(FIX)["verdict"] == "pass"


def test_a_test_that_only_the_runners_settings_name_is_a_regression_test(tmp_path, any_sandbox):
    files = {"pytest.ini": "[pytest]\npython_files = test_*.py check_*.py\n", "check_zero.py": TESTS}
    assert "check_zero.py::test_zero" in task_of(tmp_path, any_sandbox, files)["pass_to_pass"]


@pytest.mark.parametrize(("needs", "reason"), [("tally.py", None), ("theme/logo.svg", "submodules")])
@pytest.mark.docker_in_matrix
def test_a_submodule_refuses_a_task_only_if_its_tests_fail(tmp_path, sandbox_name, needs, reason):
    repo = Repo(tmp_path / "tally")
    Repo(repo.path / "theme").commit("Draw", {"logo.svg": ""})
    repo.commit("Start", {"tally.py": CODE})
    test = f"import tally\n{TARGET}    open('{needs}')\n"
    repo.commit("Mend the sum\n\nFixes #1", {"tally.py": FIXED, "tests/test_add.py": test})
    assert bench_of(repo, sandbox_name).tasks()[1]["reason"] == reason


def test_nothing_is_built_on_a_disk_that_is_nearly_full(tmp_path, sandbox_name, monkeypatch):
    monkeypatch.setattr("env_recipes.builder._FEWEST_FREE_BYTES", 10**18)
    fixmill = Fixmill(tmp_path / "bench")
    fixmill("init", tally_repo(tmp_path).path, "--sandbox", sandbox_name)
    refusal = pytest.raises(SandboxFault, match=r"MB are free .* `fixmill prune`")
    with Bench(fixmill.bench).task_validator() as task_validator, refusal:
        task_validator.builder.ask(OnlineJob("resolve", (), f"echo {tmp_path}"))


def test_the_projects_own_settings_cannot_make_a_right_fix_fail(tmp_path, any_sandbox):
    settings = "[pytest]\naddopts = -x --cov=tally --cov-fail-under=100 -n 2\nfilterwarnings = error\n"
    files = {"pytest.ini": settings, "requirements-test.txt": "pytest-cov\npytest-xdist\n"}
    assert task_of(tmp_path, any_sandbox, files)["status"] == "validated"


# No state outlasts a sandbox, so these tests get a count of their runs from outside.
WAVERING = """

import os
RUN = int(open("run-number").read()) if os.path.exists("run-number") else 0


def test_fails_on_alternate_runs():
    assert RUN % 2 == 0


def test_flips_by_chance():
    assert tally.add(1, 2) == 3 and RUN < 4
"""


class Counting(testbed.Testbed):
    runs = 0

    def run(self, filtered, selection, limits):
        numbered = replace(filtered, tests={**filtered.tests, "run-number": File(b"%d" % Counting.runs)})
        Counting.runs += 1
        return super().run(numbered, selection, limits)


@pytest.fixture(scope="module")
def spec(tmp_path_factory, sandbox_name):
    fix = {"tests/test_add.py": TESTS + TARGET + WAVERING}
    bench = Bench(bench_of(tally_repo(tmp_path_factory.mktemp("wavering"), fix=fix), sandbox_name).bench)
    (task,) = bench.store.all()
    with bench.task_validator() as task_validator:
        spec = task_validator.grading_spec(task, bench.store.split(task))
        yield replace(spec, testbed=Counting(**vars(spec.testbed))), task_validator.limits


@pytest.mark.docker_in_matrix
def test_tests_that_waver_are_set_aside(spec):
    Counting.runs = 0
    flip = Prover(spec[0].testbed, spec[1], is_in_doubt=True).prove()
    assert flip.spec.fail_to_pass == {"tests/test_add.py": ["tests/test_add.py::test_sum"]}
    assert not any("alternate" in test for tests in flip.spec.pass_to_pass.values() for test in tests)
    assert {test.rpartition("::")[2] for test in flip.set_aside} == {
        "test_flips_by_chance",
        "test_fails_on_alternate_runs",
    }


@pytest.mark.docker_in_matrix
def test_a_regression_test_that_fails_once_runs_again(spec):
    Counting.runs = 0
    graded = grade(spec[0], {"tally.py": File(FIXED.encode())})
    assert (graded.verdict, graded.unsteady) == ("pass", ("tests/test_add.py::test_fails_on_alternate_runs",))


@pytest.mark.parametrize(
    "there", ["__import__('pytest').skip('one core')", "assert __import__('time').time() < 1, 'expired'"]
)
@pytest.mark.docker_in_matrix
def test_a_task_whose_gold_fails_here_is_set_aside_and_no_agent_is_blamed(tmp_path, sandbox_name, there):
    target = TARGET.replace(
        "assert", f"if __import__('os').environ.get('ELSEWHERE'):\n        {there}\n    assert"
    )
    repo = tally_repo(tmp_path, fix={"tests/test_add.py": TESTS + target})
    fixmill = bench_of(repo, sandbox_name, more="[[recipes]]\nvariables = { ELSEWHERE = '' }")
    (stored,) = fixmill.bench.glob("tasks/*/task.json")
    stored.write_text(stored.read_text().replace('"ELSEWHERE": ""', '"ELSEWHERE": "yes"'))
    attempt = fixmill.attempt(FIX, code=3)
    assert (attempt["verdict"], attempt["reason_code"]) == ("error", "gold_fails_here")
    assert (fixmill.tasks()[1]["status"], fixmill.tasks()[1]["reason"]) == ("held", "gold_fails_here")
    assert fixmill.json("report")[0]["rate"] is None


def test_strength_names_the_wrong_fixes_that_survive(tmp_path, any_sandbox):
    fix = {"tally.py": f"{FIXED}\n\nLIMIT = 9\n"}
    fixmill = bench_of(tally_repo(tmp_path, fix=fix), any_sandbox)
    assert "caught 2 of 3 wrong fixes" in fixmill("validate", "--strength").stdout
    assert [each["change"] for each in fixmill.tasks()[1]["strength"]["survivors"]] == [
        "without the hunk at `LIMIT = 9`"
    ]
    assert "No task matches --strong" in fixmill.refusal("tasks", "--strong")
