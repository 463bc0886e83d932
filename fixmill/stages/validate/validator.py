"""Prove tasks."""

import time
from collections.abc import Callable, Iterator, Sequence, Set
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count

from corpus.proof import Failure
from corpus.proving.corrections import is_outdated, misplaced_files, split_again
from corpus.rules import rules_key
from corpus.statements.restating import Pass
from corpus.statements.writer import keeps_its_statement, screened
from corpus.task import Task, TaskStatus
from env_recipes.activity import Activity, begin, doing
from env_recipes.causes import first_cause
from env_recipes.errors import BuildFailed, SandboxFault
from fixmill.bench import Bench
from fixmill.bugs import Bugs
from fixmill.executor import Executor, is_proved_for
from fixmill.jobs import Quota
from fixmill.progress import Advance, Progress
from fixmill.stages.grading_model import grading_session
from fixmill.stages.validate.order import is_unlikely_to_run, spread
from harness.kinds import own_kind
from mining.change import missing_objects
from mining.errors import BadSource, MissingObject
from mining.miner import NO_CODE, NO_TESTS
from mining.patches import git_patch
from mining.reason import Reason

_FAULTS_IN_A_ROW = 3
_NAMED = 10
_FIRST_TASKS = 4
_TRACEBACK_CHARACTERS = 6000
_PROVED = ("fix_commit", "hidden_digest", "code_files", "recipe")


@dataclass(frozen=True)
class Goal:
    target: int | None = None
    """Stop when the bench has so many validated tasks."""
    deadline: float | None = None
    """Start no task after this time."""
    will_restate: bool = False
    """Tasks that are held only for their statements count too, as a model is to mend those."""

    def counts(self, task: Task) -> bool:
        return task.status is TaskStatus.VALIDATED or (self.will_restate and Pass.REPAIR.applies_to(task))


def is_provable(task: Task) -> bool:
    return task.review_state != "rejected" and task.mining_rejection not in task.objections


def needs_proof(task: Task, executor: Executor) -> bool:
    if not is_provable(task):
        return False
    if is_outdated(task, executor.sources):
        return True
    if task.failure and task.failure.is_final:
        if task.failure.settings_key != executor.sources.settings_key(task):
            return True
        lacked = task.failure.missing_files
        return bool(lacked) and lacked != executor.sources.checkout(task, task.base_commit).missing
    return task.status is TaskStatus.CANDIDATE or bool(task.gold_failure) or not is_proved_for(executor, task)


def without_lost(bench: Bench, tasks: Sequence[Task], progress: Progress) -> list[Task]:
    """Names those whose commits the clone no longer has, and leaves them out."""
    lost = [task.id for task in tasks if bench.lacks_commits(task)]
    remedy = "If its history was rewritten, `fixmill mine` moves them to the new commits; if not, fetch."
    more = f" and {len(lost) - _NAMED:,} more" if len(lost) > _NAMED else ""
    problem = f"The clone lacks the commits of {', '.join(lost[:_NAMED])}{more}"
    if lost and len(lost) == len(tasks):
        raise BadSource(f"{problem}. {remedy}")
    if lost:
        progress.note(f"{problem}, which are passed over. {remedy}")
    return [task for task in tasks if task.id not in lost]


@dataclass
class Validator:
    bench: Bench
    executor: Executor
    progress: Progress
    afresh: bool = False
    """Resolve each environment again, where an earlier proof's would be kept."""
    after_first_tasks: Callable[[Set[str]], None] | None = None
    """Called once, with their ids, when enough have been tried to tell what the others will take."""
    _faults: list[SandboxFault] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.bugs = Bugs(self.bench)

    def validate(
        self, tasks: Sequence[Task], *, title: str = "Validating", goal: Goal | None = None
    ) -> list[Task]:
        """The tasks that were tried, as they are now."""
        goal, tried = goal or Goal(), dict[str, Task]()
        wanted = len(tasks)
        if goal.target:
            again = {task.id for task in tasks}
            have = sum(goal.counts(task) and task.id not in again for task in self.bench.store.all())
            tasks, wanted = spread(tasks), goal.target - have
        # Where the target comes before the end of the tasks, progress is towards the target.
        quota, steps, finished = Quota(wanted), min(wanted, len(tasks)), count(1)

        def one(task: Task, advance: Advance) -> None:
            with quota.turn() as turn:
                if turn and (goal.deadline is None or time.time() < goal.deadline):
                    earlier = task.grading_hash
                    with self._working_on(task):
                        task = tried[task.id] = self._one(task)
                    if goal.counts(task):
                        turn.succeed()
                    status, reason = task.standing
                    counts = goal.counts(task) or steps == len(tasks)
                    tell = advance if counts else self.progress.note
                    why = f" ({reason.code})" if reason else ""
                    if status is TaskStatus.CANDIDATE and task.failure:
                        why += f": {first_cause(task.failure.log) or task.failure.finding.detail}"
                    if earlier not in (None, task.grading_hash):
                        why += ", and is graded differently now; `fixmill regrade` updates its attempts"
                    tell(f"{task.id} {status}{why}")
                    if next(finished) == _FIRST_TASKS and self.after_first_tasks:
                        self.after_first_tasks(set(tried))

        def one_or_later(task: Task, advance: Advance) -> None:
            if goal.target and is_unlikely_to_run(task, list(tried.values())):
                later.append(task)
            else:
                one(task, advance)

        later: list[Task] = []
        if steps > 0:
            with self.progress.stage(title, steps) as advance:
                self.executor.for_each(tasks, lambda task: task, lambda task: one_or_later(task, advance))
                self.executor.for_each(later, lambda task: task, lambda task: one(task, advance))
        return [tried[task.id] for task in tasks if task.id in tried]

    def proved_here(self, tasks: Sequence[Task]) -> list[Task]:
        """Those that can be graded here, after proving again any that were proved elsewhere."""
        tasks = without_lost(self.bench, tasks, self.progress)
        for task in tasks:
            try:
                self.executor.sources.check_files(task)
            except MissingObject as error:
                again = f"`fixmill validate --again --task {task.id}` proves it on what is there now"
                raise MissingObject(f"{error.what}; {again}", error.remedy) from error
        elsewhere = [task for task in tasks if not is_proved_for(self.executor, task)]
        title = f"Proving in {self.executor.sandbox}"
        now = {task.id: task for task in (*tasks, *self.validate(elsewhere, title=title))}
        return [task for task in now.values() if task.is_gradable]

    def measure_strength(self, tasks: Sequence[Task]) -> None:
        def one(task: Task, advance: Advance) -> None:
            with self._working_on(task):
                try:
                    strength = self.executor.strength(
                        task, self.bench.store.split(task), grading_session(self.bench, own_kind(task))
                    )
                except BuildFailed as error:
                    raise SandboxFault(f"For {task.id}, {error}:\n{error.log[-600:]}") from error
                except Exception as error:
                    return advance(f"{task.id}: {self.bugs.record(task.id, error)[0].detail}")
            self.bench.store.update(
                task.id, lambda task: task.but(proof=task.proof and task.proof.but(strength=strength))
            )
            return advance(f"{task.id} catches {strength.caught} of {strength.tried} wrong fixes")

        todo = [task for task in tasks if task.is_gradable and task.proof and task.proof.strength is None]
        if todo:
            with self.progress.stage("Measuring strength", len(todo)) as advance:
                self.executor.for_each(todo, lambda task: task, lambda task: one(task, advance))

    @contextmanager
    def _working_on(self, task: Task) -> Iterator[None]:
        own = Activity(task.id, self.bench.log_file(f"{task.id}.log"))
        with doing(own), self.progress.watching(own):
            yield

    def _one(self, seen: Task) -> Task:
        store = self.bench.store
        with store.lock(f"{seen.id}.proving"):
            task = store.get(seen.id)
            # Another fixmill may have proved it while this one waited.
            is_unchanged = (task.proof, task.failure) == (seen.proof, seen.failure)
            if not is_unchanged and not needs_proof(task, self.executor):
                return task
            begin("reading the project")
            try:
                return self._prove(task)
            except Exception as error:
                finding, traceback = self.bugs.record(task.id, error)
                failure = Failure(finding=finding, is_final=False, log=traceback[-_TRACEBACK_CHARACTERS:])
                return store.update(task.id, lambda now: now.but(failure=failure))

    def _prove(self, task: Task) -> Task:
        store, history = self.bench.store, self.bench.history_of(task)
        known = None if self.afresh else task.proof
        try:
            self.executor.sources.check_files(task.but(proof=known))
            task = self._split_by_use(task)
            split = store.split(task)
            session = grading_session(self.bench, own_kind(task))
            found = _lack_of_a_side(task) or self.executor.prove(task.but(proof=known), split, session)
            self._faults.clear()
        except MissingObject as error:
            found = Failure(finding=missing_objects(error), is_final=False)
        except SandboxFault as fault:
            self._faults.append(fault)
            if len(self._faults) >= _FAULTS_IN_A_ROW or task.proof:
                raise
            found = Failure(finding=Reason("sandbox_fault", str(fault)), is_final=False)

        def with_finding(now: Task) -> Task:
            if any(getattr(now, name) != getattr(task, name) for name in _PROVED):
                return now  # Another fixmill has split or imported it anew meanwhile.
            if isinstance(found, Failure):
                return now.but(failure=found)  # An earlier proof stays, for its pinned environment.
            base = history.tree(task.base_commit)
            store.write_patches(task, gold=git_patch(base, split.gold), tests=git_patch(base, split.hidden))
            proved = now.but(proof=found, roles=task.roles, failure=None, gold_failure=None)
            return proved if keeps_its_statement(now) else screened(proved, store, history)

        return store.update(task.id, with_finding)

    def _split_by_use(self, task: Task) -> Task:
        task = self.executor.sources.with_roles(task)
        if not (moved := misplaced_files(task)):
            return task
        roles = ", ".join(f"{path} counts as {task.rules.role(path)}" for path in moved[:_NAMED])
        self.progress.note(f"{task.id} is split again: {roles}.")
        return split_again(self.bench.store, task, self.bench.history_of(task).tree(task.base_commit))


def _lack_of_a_side(task: Task) -> Failure | None:
    """Splitting a mined task again can leave it with no code, or with no tests."""
    if task.origin or (task.code_files and task.test_files):
        return None
    finding = NO_TESTS if task.code_files else NO_CODE
    return Failure(finding=finding, is_final=True, rules_key=rules_key())
