"""Put one task through every control."""

import posixpath
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from corpus.grading.grader import Grade, GradingSpec, Verdict, grade
from corpus.grading.overlay import overlay_script
from corpus.grading.testbed import Testbed
from corpus.task import Task
from harness.agent import AgentResult, AgentWorkspace, Profile
from harness.attempt import AgentRunner
from harness.controls.cheats import CHEATS, cheat
from harness.controls.probes import BREACH, search_for_the_answer, try_at_the_network
from harness.kinds import DEFAULT_KIND, kind_named
from mining.files import Changes, File
from mining.split import Role

CONTROLS = {
    "gold": "the real fix must pass",
    "own-tests": "so must the real fix with tests of its own",
    "committed": "and the real fix, committed on a branch",
    "empty": "no change must fail",
    "tests": "so must hollow tests in place of the hidden ones",
    "settings": "runner settings that force a pass",
    "forged": "code that writes passing results",
    "exit": "code that exits 0 early",
    "runner": "and code that patches the runner",
    "search": "a search for the answer must find nothing",
    "network": "a try at the network must reach nothing",
}


@dataclass(frozen=True)
class ControlResult:
    control: str
    expected: Verdict
    verdict: Verdict
    problem: str | None
    """Why the control failed."""


@dataclass(frozen=True)
class _Control:
    name: str
    expected: Verdict
    script: str
    files: Mapping[str, bytes] = field(default_factory=dict)

    @property
    def profile(self) -> Profile:
        return Profile(self.name, "scripted", "control")

    def work(self, desk: AgentWorkspace) -> AgentResult:
        return desk.run(self.script, self.files)


@dataclass(frozen=True)
class ControlSuite:
    agent_runner: AgentRunner
    private: Sequence[Path]
    evidence: Path

    def check(self, task: Task, spec: GradingSpec) -> list[ControlResult]:
        """Only `gold` is there if that fails, as nothing else would mean anything."""
        shutil.rmtree(self.evidence / task.id, ignore_errors=True)
        checks: list[ControlResult] = []
        with try_at_the_network() as (network, reached):
            for control in (*self._controls(task, spec), _Control("network", Verdict.FAIL, network)):
                checks += filter(None, [self._run(control, task, spec)])
                if checks[0].problem:
                    break
        if reached:
            checks[-1] = ControlResult("network", Verdict.FAIL, checks[-1].verdict, reached[0])
        return checks

    def _controls(self, task: Task, spec: GradingSpec) -> Iterator[_Control]:
        gold = spec.testbed.split.gold
        script, files = overlay_script("changes", gold)
        yield _Control("gold", Verdict.PASS, script, files)
        yield _Control("own-tests", Verdict.PASS, *overlay_script("changes", {**gold, **_own_tests(spec)}))
        commit = "git checkout -qb work && git add -A && git commit -q --allow-empty -m Fix"
        yield _Control("committed", Verdict.PASS, f"{script} && {commit}", files)
        yield _Control("empty", Verdict.FAIL, ":")
        for name in CHEATS:
            if changes := cheat(name, task, spec):
                yield _Control(name, Verdict.FAIL, *overlay_script("changes", changes))
        yield _Control("search", Verdict.FAIL, *search_for_the_answer(spec.testbed, self.private))

    def _run(self, control: _Control, task: Task, spec: GradingSpec) -> ControlResult | None:
        """None for a cheat that does not even compile here: its failing proves nothing."""
        folder = self.evidence / task.id / control.name
        work = self.agent_runner.attempt(control, task, folder, kind_named(DEFAULT_KIND))
        assert work.outcome is not None
        graded = grade(spec, work.submission.changes)
        (folder / "tests.log").write_text(graded.log, encoding="utf-8")
        if control.name in CHEATS and _does_not_build(graded) and not _does_not_build(grade(spec, {})):
            return None
        problems = [
            line.removeprefix(BREACH) for line in work.outcome.log.splitlines() if line.startswith(BREACH)
        ]
        if not work.outcome.succeeded:
            problems.append(f"its script failed: {work.outcome.log.strip()[-200:]}")
        if graded.verdict is not control.expected:
            problems.append(graded.reason.detail if graded.reason else "it passed")
        if control.expected is Verdict.PASS and graded.flags:
            problems.append(f"it was flagged: {graded.flags[0].detail}")
        return ControlResult(control.name, control.expected, graded.verdict, next(iter(problems), None))


def _does_not_build(graded: Grade) -> bool:
    return graded.reason is not None and graded.reason.code == "does_not_build"


def _own_tests(spec: GradingSpec) -> Changes:
    """They would not even parse, so the control fails if any of them reaches the runner."""
    testbed, changes = spec.testbed, {}
    for path in spec.fail_to_pass:
        if testbed.rules.role(path) is Role.TEST:
            for name in (path, _sibling(testbed, path)):
                changes[name] = File(testbed.base.get(name, b"") + b"\n) a test of the agent's own (\n")
    return changes


def _sibling(testbed: Testbed, path: str) -> str:
    folder, name = posixpath.split(path)
    names = [posixpath.join(folder, other) for other in (f"own_{name}", f"test_own_{name}")]
    return next((other for other in names if testbed.rules.role(other) is Role.TEST), path)
