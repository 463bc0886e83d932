"""The jobs that need a sandbox. This machine and a cluster's workers run this same code."""

import platform
from collections.abc import Callable
from dataclasses import asdict, replace
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from corpus.grading.blame import Referee
from corpus.grading.grader import Grade, Verdict
from corpus.grading.submission import Submission
from corpus.proving.examiner import Examiner
from corpus.proving.strength import measure_strength
from corpus.task import Failure, Proof, Strength, Task
from env_recipes.errors import BuildFailed, SandboxFault
from harness.agent import Agent, Work
from harness.agents.setup import SetUpAgent
from harness.attempt import Attempter
from harness.channel import RELAY_KIT
from harness.evidence import stored_kind, stored_submission, stored_unusable
from harness.kinds import kind_named
from harness.kinds.base import Kind
from harness.kits import Kit, KitRecipe, install
from mining.fix import Finding
from mining.split import Split

if TYPE_CHECKING:  # The gateway is slow to import, and a run without a model does not need it.
    from harness.metering import OpenSession


def machine_fault(fault: BuildFailed | SandboxFault) -> Finding:
    if isinstance(fault, BuildFailed):
        last_line = fault.log.strip().rpartition("\n")[2][:200]
        return Finding("build_failed", f"the task's environment: {fault}: {last_line}")
    return Finding("sandbox_fault", str(fault))


class Station:
    def __init__(self, examiner: Examiner, cache: Path, note: Callable[[str], None]) -> None:
        self.examiner, self._cache, self._note = examiner, cache, note
        self._attempter, self._referee = Attempter(examiner), Referee()
        self._kits: dict[KitRecipe, Kit] = {}

    def prove(self, task: Task, split: Split) -> Proof | Failure:
        """Raises SandboxFault."""
        return self.examiner.validate(task, split)

    def strength(self, task: Task, split: Split) -> Strength:
        """Raises BuildFailed and SandboxFault."""
        return measure_strength(task, self.examiner.exam(task, split))

    def kits(self, agent: SetUpAgent, kind: Kind) -> list[Kit]:
        """Installs what an agent with a model needs in its sandbox. Raises SandboxFault."""
        recipes = list(filter(None, [RELAY_KIT, agent.kit] if kind.uses_tools else []))
        for recipe in recipes:
            if recipe not in self._kits:
                self._kits[recipe] = install(recipe, self.examiner.workshop, self._cache, self._note)
        return [self._kits[recipe] for recipe in recipes]

    def attempt(
        self, task: Task, agent: Agent, kind: Kind, evidence: Path, open_session: "OpenSession | None"
    ) -> Work:
        """The submission is left in `evidence`. Raises AccessDenied and BudgetSpent."""
        evidence.mkdir(parents=True, exist_ok=True)
        try:
            if lacking := self.examiner.missing_tool(task):
                return Work(unjudged=(Verdict.SKIPPED, lacking))
            if open_session and isinstance(agent, SetUpAgent):
                from harness.metering import Metered

                agent = Metered(agent, self.kits(agent, kind), open_session)
            work = self._attempter.attempt(agent, task, evidence, kind)
        except (BuildFailed, SandboxFault) as fault:
            work = Work(unjudged=(Verdict.ERROR, machine_fault(fault)))
        return replace(work, submission=Submission(), provenance={**work.provenance, **self._facts(task)})

    def mark(self, task: Task, split: Split, evidence: Path) -> Grade:
        """Grade an attempt of any kind, from its evidence alone."""
        if unusable := stored_unusable(evidence):
            return Grade(Verdict.FAIL, unusable)
        kind, submission = kind_named(stored_kind(evidence)), stored_submission(evidence)
        try:
            exam = self.examiner.exam(task, split)
            grade = kind.grade(self._referee, task, exam, submission)
        except (BuildFailed, SandboxFault) as fault:
            return Grade(Verdict.ERROR, machine_fault(fault), log=getattr(fault, "log", ""))
        return replace(grade, flags=(*grade.flags, *kind.audit(exam, submission.changes, evidence)))

    def _facts(self, task: Task) -> dict[str, Any]:
        if task.proof is None:  # The fault came while its missing tool was looked for.
            return {}
        toolchains, sandbox = self.examiner.workshop.toolchains, self.examiner.workshop.sandbox
        tools = task.proof.environment.tools
        return {
            "fixmill": version("fixmill"),
            "host": platform.platform(),
            "sandbox": sandbox.name,
            "sandbox_identity": sandbox.identity,
            "architecture": sandbox.architecture,
            "tools": toolchains.versions(tools) if toolchains.folder(tools).exists() else {},
            "limits": self.examiner.limits.model_dump(),
            "grading_limits": asdict(task.proof.limits),
            "limits_enforced": sorted(sandbox.enforces),
            "prompt_hash": task.prompt_hash,
            "grading_hash": task.grading_hash,
            "statement_origin": task.statement and task.statement.origin,
        }
