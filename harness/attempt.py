"""One agent on one task once: its work in a sealed workspace, kept as evidence."""

import json
import threading
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import pygit2

from corpus.grader import Verdict
from corpus.kinds import Kind
from corpus.stored_files import read_changes, write_atomically, write_changes
from corpus.task import Task
from corpus.validation import Examiner
from corpus.written_tests import why_no_tests_can_be_written
from env_recipes.sandboxes.base import Ending, Limits
from env_recipes.workshop import Place
from harness.agent import Agent, Desk, Work
from harness.prompt import prompt_of_kind
from harness.submission import Baseline, Submission, SubmissionReader
from mining.fix import Finding
from mining.patches import git_patch
from mining.tree import Tree

PATCH, AGENT_LOG, PROMPT = "submission.patch", "agent.log", "prompt.md"
_NOTES = "attempt.json"
_KEPT_BASELINES = 16


@dataclass
class Attempter:
    examiner: Examiner
    _baselines: dict[str, Baseline] = field(default_factory=dict)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def attempt(self, agent: Agent, task: Task, evidence: Path, kind: Kind = Kind.FIX) -> Work:
        """Raises BuildFailed and SandboxFault."""
        assert task.proof is not None
        if kind is Kind.WRITE_TEST and (why := why_no_tests_can_be_written(task)):
            evidence.mkdir(parents=True, exist_ok=True)
            return Work(unjudged=(Verdict.SKIPPED, why))
        limits = self.examiner.limits
        place, base = self.examiner.place(task)
        prompt = prompt_of_kind(kind, task, place.steps.runner, base)
        reader = SubmissionReader(base, self._baseline(place), limits)
        evidence.mkdir(parents=True, exist_ok=True)
        (evidence / PROMPT).write_text(prompt, encoding="utf-8")
        (evidence / "agent.json").write_text(json.dumps(asdict(agent.profile), indent=1))
        work = agent.work(Desk(task, place, prompt, limits.for_agent(), reader, evidence, base, kind))
        if work.outcome:
            (evidence / AGENT_LOG).write_text(work.outcome.log, encoding="utf-8")
        notes = {"kind": kind, "unusable": work.unusable and asdict(work.unusable)}
        write_atomically(evidence / _NOTES, json.dumps(notes, indent=1).encode())
        _keep(work.submission, base, evidence)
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


def _keep(submission: Submission, base: Tree, evidence: Path) -> None:
    write_changes(evidence / "submission", submission.changes)
    notes = {"left_out": submission.left_out, "too_large": submission.too_large}
    write_atomically(evidence / "submission.json", json.dumps(notes, indent=1).encode())
    try:
        patch = git_patch(base, submission.changes)
    except (pygit2.GitError, OSError, ValueError) as error:  # git refuses some names that Linux allows.
        patch = f"No patch could be made of this submission: {error}\n".encode(errors="replace")
    (evidence / PATCH).write_bytes(patch)


def stored_submission(evidence: Path) -> Submission:
    changes = read_changes(evidence / "submission")
    return Submission(changes, **json.loads((evidence / "submission.json").read_bytes()))


def _notes(evidence: Path) -> dict[str, Any]:
    return dict(json.loads((evidence / _NOTES).read_bytes())) if (evidence / _NOTES).exists() else {}


def stored_kind(evidence: Path) -> Kind:
    return Kind(_notes(evidence).get("kind", Kind.FIX))


def stored_unusable(evidence: Path) -> Finding | None:
    return Finding(**reason) if (reason := _notes(evidence).get("unusable")) else None


def stored_role(evidence: Path) -> str:
    return str(json.loads((evidence / "agent.json").read_bytes())["role"])


def ending_flags(work: Work) -> list[Finding]:
    outcome = work.outcome
    if outcome is None or outcome.succeeded:
        return []
    if outcome.ending is Ending.EXITED:
        return [Finding("agent_exit_code", f"the agent exited with code {outcome.exit_code}")]
    return [Finding("agent_timed_out", f"the agent was stopped after {outcome.seconds:.0f} s")]
