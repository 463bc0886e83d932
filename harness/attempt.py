"""One agent on one task once: its work in a sealed workspace, kept as evidence."""

import threading
from dataclasses import dataclass, field
from pathlib import Path

from corpus.grading.grader import Verdict
from corpus.proving.examiner import Examiner
from corpus.task import Task
from env_recipes.sandboxes.base import Ending, Limits
from env_recipes.workshop import Place
from harness.agent import Agent, Desk, Work
from harness.evidence import keep_opening, keep_work
from harness.kinds.base import Kind
from harness.submission import Baseline, SubmissionReader
from mining.fix import Finding

_KEPT_BASELINES = 16


@dataclass
class Attempter:
    examiner: Examiner
    _baselines: dict[str, Baseline] = field(default_factory=dict)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def attempt(self, agent: Agent, task: Task, evidence: Path, kind: Kind) -> Work:
        """Raises BuildFailed and SandboxFault."""
        assert task.proof is not None
        if why := kind.why_skipped(task):
            evidence.mkdir(parents=True, exist_ok=True)
            return Work(unjudged=(Verdict.SKIPPED, why))
        limits = self.examiner.limits
        place, base = self.examiner.place(task)
        prompt = kind.prompt(task, place.steps.runner, base)
        reader = SubmissionReader(base, self._baseline(place), limits)
        keep_opening(evidence, prompt, agent.profile)
        work = agent.work(Desk(task, place, prompt, limits.for_agent(), reader, evidence, base, kind))
        keep_work(evidence, work, kind, base)
        return work

    def _baseline(self, place: Place) -> Baseline:
        baseline = self._baselines.get(place.layer.key)
        if baseline is None:
            with place.run(":", Limits(seconds=600), {}, services=False) as finished:
                baseline = Baseline.of(finished)
            with self._lock:
                self._baselines[place.layer.key] = baseline
                if len(self._baselines) > _KEPT_BASELINES:
                    del self._baselines[next(iter(self._baselines))]
        return baseline


def ending_flags(work: Work) -> list[Finding]:
    outcome = work.outcome
    if outcome is None or outcome.succeeded:
        return []
    if outcome.ending is Ending.EXITED:
        return [Finding("agent_exit_code", f"the agent exited with code {outcome.exit_code}")]
    return [Finding("agent_timed_out", f"the agent was stopped after {outcome.seconds:.0f} s")]
