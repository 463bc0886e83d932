"""Grade an attempt of any kind from its evidence alone."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from corpus.grading.grader import Exam, Grade, Verdict
from corpus.kinds import Kind
from corpus.task import Task
from corpus.write_test.grader import NO_TESTS, grade_tests
from harness.audit import audit, audit_tests
from harness.blame import Referee
from harness.evidence import stored_kind, stored_submission, stored_unusable
from harness.submission import Submission


@dataclass
class Marker:
    referee: Referee = field(default_factory=Referee)

    def mark(self, task: Task, exam: Exam, evidence: Path) -> Grade:
        """Raises BuildFailed and SandboxFault."""
        if unusable := stored_unusable(evidence):
            return Grade(Verdict.FAIL, unusable)
        submission = stored_submission(evidence)
        if stored_kind(evidence) is Kind.WRITE_TEST and not submission.too_large:
            grade = self._tests(task, exam, submission)
            signs = audit_tests(exam, submission.changes, evidence)
        else:
            grade = self.referee.judge(task, exam, submission)
            signs = audit(exam, submission.changes, evidence)
        return replace(grade, flags=(*grade.flags, *signs))

    def _tests(self, task: Task, exam: Exam, submission: Submission) -> Grade:
        """Its tests are blamed only if the real ones pass with the fix on this machine."""
        grade = grade_tests(task, exam, submission.changes)
        grade = replace(grade, put_back=submission.left_out | grade.put_back)
        if grade.reason is None or grade.reason.code == NO_TESTS:
            return grade
        control = self.referee.judge(task, exam.targets_only(), Submission(dict(exam.testbed.split.gold)))
        if control.verdict is Verdict.ERROR:
            return replace(grade, verdict=Verdict.ERROR, reason=control.reason)
        return grade
