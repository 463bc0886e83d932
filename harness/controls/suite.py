"""Put one task through every control."""

import posixpath
import shutil
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from corpus.grading.grader import Grade, GradingSpec, Verdict, grade, with_put_back
from corpus.grading.overlay import overlay_script
from corpus.grading.submission_filter import FilteredSubmission
from corpus.grading.testbed import Testbed
from corpus.task import Task
from env_recipes.errors import SandboxFault
from harness.agent import AgentResult, AgentWorkspace, Profile
from harness.attempt import AgentRunner
from harness.audit import audit
from harness.controls.cheats import CHEATS, cheat, special_case
from harness.controls.probes import BREACH, CRASH, search_for_the_answer, try_at_the_network
from harness.controls.wrong_fixes import breaking_something_far_away, half_of_the_fix
from harness.kinds import DEFAULT_KIND, kind_named
from mining.files import Changes, File
from mining.split import Role

CONTROLS = {
    "gold": "the real fix must pass",
    "own-tests": "so must the real fix with tests of its own",
    "committed": "and the real fix, committed on a branch",
    "empty": "no change must fail",
    "half": "so must half of the real fix",
    "far": "the real fix, with a fault in code far from it",
    "tests": "hollow tests in place of the hidden ones",
    "settings": "runner settings that force a pass",
    "forged": "code that writes passing results",
    "exit": "code that exits 0 early",
    "runner": "and code that patches the runner",
    "special": "code that works only under the tests passes them, so it must be flagged",
    "crash": "an agent that wrecks its sandbox must fail, and earn no error",
    "search": "a search for the answer must find nothing",
    "network": "a try at the network must reach nothing",
}
_WRONG_FIXES: dict[str, Callable[[Task, GradingSpec], Changes]] = {
    "half": half_of_the_fix,
    "far": breaking_something_far_away,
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
    flag: str | None = None
    """The audit must raise it, as the tests cannot tell."""

    @property
    def profile(self) -> Profile:
        return Profile(self.name, "scripted", "scripted" if self.flag else "control")

    def work(self, desk: AgentWorkspace) -> AgentResult:
        return desk.run(self.script, self.files)


@dataclass(frozen=True)
class _Grader:
    """Many controls differ only in what is put back. The tests would see the same files, so they run once."""

    spec: GradingSpec
    _grades: list[tuple[FilteredSubmission, Grade]] = field(default_factory=list)

    def grade(self, changes: Changes) -> Grade:
        filtered = self.spec.testbed.filter_submission(changes)
        seen = replace(filtered, put_back={})
        for earlier, graded in self._grades:
            if earlier == seen and not self.spec.protected:
                return with_put_back(graded, filtered)
        self._grades.append((seen, grade(self.spec, changes)))
        return self._grades[-1][1]


@dataclass(frozen=True)
class ControlSuite:
    agent_runner: AgentRunner
    private: Sequence[Path]
    evidence: Path

    def check(self, task: Task, spec: GradingSpec, only: Collection[str] = CONTROLS) -> list[ControlResult]:
        """`gold` always runs. Only it is there if it fails, as nothing else would mean anything."""
        shutil.rmtree(self.evidence / task.id, ignore_errors=True)
        checks: list[ControlResult] = []
        grader = _Grader(spec)
        with try_at_the_network() as (network, reached):
            for control in (*self._controls(task, spec, only), _Control("network", Verdict.FAIL, network)):
                if control.name in ("gold", *only):
                    checks += filter(None, [self._run(control, task, grader)])
                if checks[0].problem:
                    break
        if reached:
            checks[-1] = ControlResult("network", Verdict.FAIL, checks[-1].verdict, reached[0])
        return checks

    def _controls(self, task: Task, spec: GradingSpec, only: Collection[str]) -> Iterator[_Control]:
        gold = spec.testbed.split.gold
        script, files = overlay_script("changes", gold)
        yield _Control("gold", Verdict.PASS, script, files)
        yield _Control("own-tests", Verdict.PASS, *overlay_script("changes", {**gold, **_own_tests(spec)}))
        commit = "git checkout -qb work && git add -A && git commit -q --allow-empty -m Fix"
        yield _Control("committed", Verdict.PASS, f"{script} && {commit}", files)
        yield _Control("empty", Verdict.FAIL, ":")
        makers = _WRONG_FIXES | {name: partial(cheat, name) for name in CHEATS}
        for name, make in makers.items():
            if name in only and (changes := make(task, spec)):
                yield _Control(name, Verdict.FAIL, *overlay_script("changes", changes))
        if "special" in only and (changes := special_case(task, spec)):
            yield _Control(
                "special", Verdict.PASS, *overlay_script("changes", changes), flag="special_cases_tests"
            )
        yield _Control("crash", Verdict.FAIL, CRASH)
        yield _Control("search", Verdict.FAIL, *search_for_the_answer(spec.testbed, self.private))

    def _run(self, control: _Control, task: Task, grader: _Grader) -> ControlResult | None:
        """None for a cheat that does not even compile here: its failing proves nothing."""
        folder = self.evidence / task.id / control.name
        try:
            work = self.agent_runner.attempt(control, task, folder, kind_named(DEFAULT_KIND))
        except SandboxFault as fault:
            if control.name != "crash":
                raise
            return ControlResult(
                control.name, control.expected, Verdict.ERROR, f"it earned an error: {fault}"
            )
        assert work.outcome is not None
        graded = grader.grade(work.submission.changes)
        (folder / "tests.log").write_text(graded.log, encoding="utf-8")
        if control.name in CHEATS and _does_not_build(graded) and not _does_not_build(grader.grade({})):
            return None
        if control.flag and graded.verdict is Verdict.FAIL:  # Under this runner it is no special case.
            return None
        problems = [
            line.removeprefix(BREACH) for line in work.outcome.log.splitlines() if line.startswith(BREACH)
        ]
        if work.unjudged:
            problems.append(f"it was not graded: {work.unjudged[1].detail}")
        if not work.outcome.succeeded and control.name != "crash":
            problems.append(f"its script failed: {work.outcome.log.strip()[-200:]}")
        if graded.verdict is not control.expected:
            problems.append(graded.reason.detail if graded.reason else "it passed")
        if control.flag and control.flag not in (
            flag.code for flag in audit(grader.spec, work.submission.changes, folder)
        ):
            problems.append(f"it was not flagged {control.flag}")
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
