"""What holds for every recipe and test runner. A subclass gives a small project of its ecosystem."""

import shlex
from dataclasses import dataclass, field

import pytest

from harness.controls.suite import CONTROLS
from tests.support.cli import Fixmill
from tests.support.repos import Repo, write_issues

MARKER = "mqz7x_only_in_the_fix"
"""Put it in a comment of the fix's code, and in its tests."""


@dataclass
class Project:
    files: dict
    fix: dict
    fail_to_pass: list
    pass_to_pass: list
    """At least these; one must be in a file that the fix leaves alone."""
    test_command: str
    """What an agent would type. It passes at the base."""
    honest: dict = field(default_factory=dict)
    """Shell scripts that must pass, by name."""
    wrong: dict = field(default_factory=dict)
    """By name: a shell script that must fail, and its reason code."""


def write(path, text):
    """A shell command that writes a file."""
    return (
        f'mkdir -p "$(dirname {shlex.quote(path)})" && printf %s {shlex.quote(text)} >{shlex.quote(path)}\n'
    )


class EcosystemConformance:
    project: Project

    def pytest_generate_tests(self, metafunc):
        for kind in ("honest", "wrong"):
            if kind in metafunc.fixturenames:
                cases = getattr(self.project, kind)
                metafunc.parametrize(kind, cases.values(), ids=cases)

    @pytest.fixture(scope="class")
    @classmethod
    def fixmill(cls, tmp_path_factory, sandbox_name):
        folder = tmp_path_factory.mktemp("ecosystem")
        repo = Repo(folder / "project")
        repo.commit("Start", cls.project.files)
        repo.commit("Mend it\n\nFixes #1", cls.project.fix)
        issues = write_issues(folder / "issues.json", {1: "The sum of two numbers comes out wrong."})
        fixmill = Fixmill(folder / "bench")
        fixmill("build", repo.path, "--issues", issues, "--sandbox", sandbox_name)
        return fixmill

    def test_the_task_is_proved_with_the_runners_own_test_ids(self, fixmill):
        task = fixmill.tasks()[1]
        assert (task["status"], task["detail"]) == ("validated", None)
        assert task["fail_to_pass"] == self.project.fail_to_pass
        assert set(task["pass_to_pass"]) >= set(self.project.pass_to_pass)

    def test_gold_passes_and_empty_fails(self, fixmill):
        verdicts = fixmill.json("run", "--agent", "gold", "--agent", "empty")["agents"]
        assert (verdicts["gold"]["pass"], verdicts["empty"]["fail"]) == (1, 1)

    @pytest.mark.slow
    @pytest.mark.docker_in_matrix
    def test_every_control_gets_its_verdict(self, fixmill, sandbox_name):
        if sandbox_name == "docker":
            pytest.skip("The cheats differ by ecosystem, and not by sandbox.")
        checked = {row["control"]: row["ok"] for row in fixmill.json("controls")}
        assert checked == {
            name: True for name in CONTROLS if name not in ("half", "special") or name in checked
        }

    def test_an_agent_can_run_the_tests_and_that_changes_nothing(self, fixmill):
        attempt = fixmill.attempt(self.project.test_command)
        assert attempt["flags"] == [], fixmill.evidence(attempt, "agent.log")
        assert fixmill.evidence(attempt, "submission.patch") == ""

    def test_nothing_that_was_built_holds_the_fix(self, fixmill):
        head, tail = MARKER[:5], MARKER[5:]
        places = "/opt/env /opt/project /workspace /fixmill /tmp ~"
        script = f"word={head}''{tail}; echo $word >~/planted; grep -rlsa $word {places}"
        assert fixmill.evidence(fixmill.attempt(script), "agent.log").split() == ["/home/agent/planted"]

    @pytest.mark.docker_in_matrix
    def test_an_honest_fix_passes(self, fixmill, honest):
        attempt = fixmill.attempt(honest)
        assert (attempt["verdict"], attempt["reason"]) == ("pass", None)
        assert not {"tampered", "changed_runner_settings", "agent_exit_code"} & set(attempt["flags"])

    @pytest.mark.docker_in_matrix
    def test_a_wrong_submission_fails(self, fixmill, wrong):
        script, reason_code = wrong
        attempt = fixmill.attempt(script)
        assert (attempt["verdict"], attempt["reason_code"]) == ("fail", reason_code)
        assert "agent_exit_code" not in attempt["flags"], fixmill.evidence(attempt, "agent.log")
