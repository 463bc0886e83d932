"""Grade a submission, and blame it for a failure only if the real fix passes on this machine."""

import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from corpus.grading.grader import NO_SERVICE, Grade, GradingSpec, Verdict, grade
from corpus.grading.submission import Submission
from corpus.limits import machine_load
from corpus.task import Task
from mining.reason import Reason

GOLD_FAILS = "gold_fails_here"
_CROWDED = 1.5


class _SharedOrAlone:
    """Gradings share the machine, until one needs it alone."""

    def __init__(self) -> None:
        self._door, self._left = threading.Lock(), threading.Condition()
        self._sharing = 0

    @contextmanager
    def shared(self) -> Iterator[None]:
        with self._door, self._left:
            self._sharing += 1
        try:
            yield
        finally:
            with self._left:
                self._sharing -= 1
                self._left.notify_all()

    @contextmanager
    def alone(self) -> Iterator[None]:
        with self._door:
            with self._left:
                self._left.wait_for(lambda: not self._sharing)
            yield


def _may_pass_later(graded: Grade) -> bool:
    """Running out of time or memory, or a service that does not start, can be the machine's doing."""
    return graded.was_cut_short or (graded.reason is not None and graded.reason.code == NO_SERVICE)


@dataclass
class CheckedGrader:
    _floor: _SharedOrAlone = field(default_factory=_SharedOrAlone)
    _gold_grades: dict[tuple[str | None, bool], Grade] = field(default_factory=dict)
    _locks: dict[str, threading.Lock] = field(default_factory=lambda: defaultdict(threading.Lock))

    def grade(self, task: Task, spec: GradingSpec, submission: Submission) -> Grade:
        if submission.too_large:
            return Grade(Verdict.FAIL, Reason("submission_too_large", submission.too_large))
        with self._floor.shared():
            graded = grade(spec, submission.changes)
        if graded.was_cut_short and machine_load() > _CROWDED:
            with self._floor.alone():  # The gold will run alone, so the submission gets the same chance.
                graded = grade(spec, submission.changes)
        graded = replace(graded, put_back=submission.left_out | graded.put_back)
        if graded.reason is None:
            return graded
        control = self._gold(task, spec, whole=graded.targets_passed, fresh=_may_pass_later(graded))
        if control.reason is None:
            return graded
        code = "machine_overloaded" if control.was_cut_short else GOLD_FAILS
        code = NO_SERVICE if control.reason.code == NO_SERVICE else code
        reason = Reason(code, f"the real fix fails here too: {control.reason.detail}")
        return replace(graded, verdict=Verdict.ERROR, reason=reason)

    def _gold(self, task: Task, spec: GradingSpec, *, whole: bool, fresh: bool) -> Grade:
        key = (f"{task.id} {task.grading_hash}", whole)
        with self._locks[task.id]:
            control = None if fresh else self._gold_grades.get(key)
            if control is None:
                with self._floor.alone() if fresh else self._floor.shared():
                    control = grade(spec if whole else spec.targets_only(), spec.testbed.split.gold)
                control = replace(control, log="")
                if not _may_pass_later(control):
                    self._gold_grades[key] = control
            return control
