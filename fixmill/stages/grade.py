"""Grade a stored submission, and record the grade."""

import secrets
from dataclasses import dataclass, field

from corpus.grader import Grade, Verdict
from corpus.task import Task
from corpus.validation import Examiner
from env_recipes.errors import BuildFailed, SandboxFault
from fixmill.bench import Bench
from harness.blame import GOLD_FAILS
from harness.marking import Marker
from mining.fix import Finding
from results.ledger import Ledger


def machine_error(fault: BuildFailed | SandboxFault) -> Grade:
    if isinstance(fault, BuildFailed):
        last_line = fault.log.strip().rpartition("\n")[2][:200]
        return Grade(
            Verdict.ERROR,
            Finding("build_failed", f"the task's environment: {fault}: {last_line}"),
            log=fault.log,
        )
    return Grade(Verdict.ERROR, Finding("sandbox_fault", str(fault)))


@dataclass
class Grading:
    bench: Bench
    examiner: Examiner
    ledger: Ledger
    marker: Marker = field(default_factory=Marker)

    def grade(self, task: Task, attempt: int, evidence: str) -> Grade:
        store, folder = self.bench.store, self.bench.folder
        try:
            grade = self.marker.mark(task, self.examiner.exam(task, store.split(task)), folder / evidence)
        except (BuildFailed, SandboxFault) as fault:
            grade = machine_error(fault)
        log = f"{evidence}/tests-{secrets.token_hex(3)}.log"
        (folder / log).write_text(grade.log, encoding="utf-8")
        self.ledger.add_grade(attempt, grade, task.grading_hash, log)
        if grade.reason and grade.reason.code == GOLD_FAILS:
            store.update(task.id, lambda task: task.but(set_aside=grade.reason))
        return grade
