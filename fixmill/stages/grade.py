"""Grade a stored submission, and record the grade."""

import secrets
from dataclasses import dataclass

from corpus.grading.checked_grader import GOLD_FAILS
from corpus.grading.grader import Grade, Verdict
from corpus.task import Task
from fixmill.bench import Bench
from fixmill.bugs import Bugs
from fixmill.executor import Executor
from harness.evidence import stored_kind
from harness.kinds import kind_named
from results.store.writer import ResultWriter


@dataclass
class Grading:
    bench: Bench
    executor: Executor
    result_writer: ResultWriter

    def grade(self, task: Task, attempt: int, evidence: str) -> Grade:
        store, folder = self.bench.store, self.bench.folder
        reference = None
        try:
            if kind_named(stored_kind(folder / evidence)).grades_with_reference:
                reference = task.reference_hash
            grade = self.executor.grade_attempt(task, store.split(task), folder / evidence)
        except Exception as error:
            finding, traceback = Bugs(self.bench).record(task.id, error)
            grade = Grade(Verdict.ERROR, finding, log=traceback)
        log = f"{evidence}/tests-{secrets.token_hex(3)}.log"
        (folder / log).write_text(grade.log, encoding="utf-8")
        self.result_writer.add_grade(attempt, grade, task.grading_hash, log, reference)
        if grade.reason and grade.reason.code == GOLD_FAILS:
            store.update(task.id, lambda task: task.but(gold_failure=grade.reason))
        return grade
