"""A bug that one task meets stops no other."""

import errno
import json

import pytest
from click.testing import CliRunner

from corpus.grading.grader import Verdict
from corpus.proving.sources import Sources
from fixmill.bench import Bench
from fixmill.bugs import Bugs
from fixmill.cli.main import cli
from fixmill.worker import Worker
from harness.attempt import AgentRunner
from harness.controls.suite import ControlResult, ControlSuite
from tests.support.cli import Fixmill
from tests.support.shell_project import SHELL_RECIPE, bench_with, shell_project, shell_test


def here(fixmill, *arguments, code):
    """In this process, where a bug can be planted."""
    done = CliRunner().invoke(cli, ["-C", str(fixmill.bench), *arguments], catch_exceptions=False)
    assert done.exit_code == code, done.output
    return done


def plant(monkeypatch, owner, method, task_id, real=None):
    real = real or getattr(owner, method)

    def faulty(*arguments, **more):
        if any(getattr(each, "id", None) == task_id for each in arguments):
            raise TypeError("unhashable type: 'list'")
        return real(*arguments, **more)

    monkeypatch.setattr(owner, method, faulty)


@pytest.fixture(scope="module")
def built(tmp_path_factory, any_sandbox):
    """The newer of its two tasks met a bug, in planning and in proving, and was then tried again."""
    repo = shell_project(tmp_path_factory.mktemp("bugs"))
    code = f"{repo.read('sums.sh')}half() {{ echo $(($1 / 2)); }}\n"
    fix = repo.commit(
        "Numbers can be halved", {"sums.sh": code, "tests/half.sh": shell_test("check half `half 4` 2")}
    )
    fixmill, unlucky = (
        bench_with(f'{SHELL_RECIPE}test = "sh {{file}}"', repo, any_sandbox),
        f"project-{fix[:10]}",
    )
    with pytest.MonkeyPatch.context() as monkeypatch:
        plant(monkeypatch, Sources, "ways_to_build", unlucky)
        first = here(fixmill, "build", "--all-changes", "--jobs", "1", "--json", code=3)
    here(fixmill, "validate", code=0)
    return fixmill, unlucky, first


def test_in_validation_the_task_keeps_a_reason_and_can_be_tried_again(built):
    fixmill, unlucky, first = built
    funnel = json.loads(first.stdout)
    assert (funnel["validated"], funnel["candidate"]) == (1, {"internal_error": 1})
    (saved,) = fixmill.bench.glob(f"logs/{unlucky}-*.traceback")
    assert "in faulty" in saved.read_text()
    assert "A bug in fixmill stopped 1 of the tasks" in first.stderr and saved.name in first.stderr
    assert Bench(fixmill.bench).store.get(unlucky).status == "validated"


@pytest.mark.parametrize("owner, method", [(AgentRunner, "attempt"), (Worker, "grade_attempt")])
def test_in_a_run_no_agent_is_blamed_and_the_same_command_finishes(built, tmp_path, owner, method):
    fixmill, unlucky = built[0].copy(tmp_path / "bench"), built[1]
    command = ("run", "--agent", "gold", "--jobs", "1", "--json")
    with pytest.MonkeyPatch.context() as monkeypatch:
        plant(monkeypatch, owner, method, unlucky)
        first = here(fixmill, *command, code=3)
    assert json.loads(first.stdout)["agents"]["gold"] == {"pass": 1, "fail": 0, "error": 1, "skipped": 0}
    assert "fixmill met a bug (TypeError" in first.stderr
    second = json.loads(here(fixmill, *command, code=0).stdout)
    assert (second["id"], second["agents"]["gold"]["pass"]) == (1, 2)


def test_in_the_controls_the_other_tasks_are_checked(built, monkeypatch):
    fixmill, unlucky, _ = built
    passed = ControlResult("gold", Verdict.PASS, Verdict.PASS, None)
    plant(monkeypatch, ControlSuite, "check", unlucky, real=lambda *_: [passed])
    done = here(fixmill, "controls", "--jobs", "1", "--json", code=3)
    (checked,) = json.loads(done.stdout)
    assert checked["task"] != unlucky and f"  {unlucky}: fixmill met a bug" in done.stderr


def test_a_fault_of_the_machine_is_no_bug_and_a_traceback_holds_no_secret(tmp_path, monkeypatch):
    Fixmill(tmp_path / "bench")("init", shell_project(tmp_path).path)
    bugs = Bugs(Bench(tmp_path / "bench"))
    for fault in (OSError(errno.EMFILE, "Too many open files"), RuntimeError("No space left on device")):
        with pytest.raises(type(fault)):
            bugs.record("task", fault)
    monkeypatch.setenv("NPM_TOKEN", "hunter2")
    finding, traceback = bugs.record("task", FileNotFoundError(errno.ENOENT, "no hunter2"))
    assert "no ***" in finding.detail and "no ***" in traceback
