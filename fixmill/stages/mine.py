"""Find a history's fixes, and keep them as tasks with statements."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from datetime import UTC, datetime
from functools import cache, partial
from itertools import chain
from typing import TYPE_CHECKING

from filelock import Timeout

from corpus.rules import split_rules
from corpus.task import Task
from env_recipes.activity import Activity
from fixmill.bench import Bench, open_repository
from fixmill.progress import Progress
from fixmill.stages.last_mining import LastMining
from mining.errors import MissingObject
from mining.fix import Fix
from mining.history import Landing
from mining.miner import Decision, Miner, link_reader, passed_over
from mining.reason import Reason
from mining.remote import is_url
from results.store.passed_over import PassedOver, write_passed_over

if TYPE_CHECKING:  # Mining with nothing new to do does without it.
    from corpus.statements.sources import StatementSources

_DAY = 24 * 3600


def roles_at(bench: Bench, revision: str) -> dict[str, str]:
    """One commit's use of its files stands for all. Validation looks at each task's own."""
    from corpus.roles import roles_in

    try:
        return roles_in(bench.repository.tree(str(bench.repository.commit(revision).id)))
    except MissingObject:
        return {}


def _miner(bench: Bench) -> Miner:
    config = bench.config
    roles = partial(roles_at, bench)
    return Miner(bench.repository, config.mine, split_rules(config.split), config.tracker.project, roles)


def mine(bench: Bench, commits: Sequence[str], progress: Progress) -> list[Task]:
    """The tasks found this time, new or not. With `commits`, just those are taken."""
    config = bench.config
    if config.repository and is_url(config.repository):
        with progress.watching(Activity("Fetching the repository")):
            open_repository(config.repository, bench.folder, refresh=True)
    with _alone(bench, progress):
        known = mined_tasks(bench)
        if commits:
            return _take(bench, commits, known, progress)
        last = LastMining(bench)
        tasks = last.found(list(known.values()))
        if tasks is None:
            tasks = _take(bench, (), known, progress)
            last.record(list({task.id: task for task in (*known.values(), *tasks)}.values()), tasks)
        return tasks


@contextmanager
def _alone(bench: Bench, progress: Progress) -> Iterator[None]:
    try:
        held = bench.store.adding.acquire(timeout=0)
    except Timeout:
        progress.note("Another fixmill is adding tasks to this bench. Waiting for it to finish.")
        held = bench.store.adding.acquire()
    with held:
        yield


def mined_tasks(bench: Bench) -> dict[str, Task]:
    """By fix commit. Imported tasks are none of mining's business."""
    return {task.mined_commit: task for task in bench.store.all() if task.mined_commit}


def _take(bench: Bench, commits: Sequence[str], known: dict[str, Task], progress: Progress) -> list[Task]:
    from corpus.intake import TaskFactory
    from corpus.rewritten import earlier_tasks

    config, sources, miner = bench.config, statement_sources(bench, progress), _miner(bench)
    intake = TaskFactory(bench.store, bench.repository, config.name, config.split)
    bench.store.remove_leftovers()
    with nullcontext() if commits else miner.workers:
        fixes = miner.take_all(commits) if commits else _fixes_in_history(bench, miner, known, progress)
        if not commits and (moved := earlier_tasks(fixes, known, bench.repository)):
            known = known | {
                fix.commit: intake.follow(fix, moved[fix.commit]) for fix in fixes if fix.commit in moved
            }
        with progress.watching(Activity(f"Listing {len(fixes):,} fixes")):
            to_split = {fix: None for fix in fixes if fix.commit not in known and intake.needs_split(fix)}
            splits = zip(to_split, miner.splits(to_split), strict=True)
            miner.workers.close()
            others = ((fix, None) for fix in fixes if fix not in to_split)
            tasks = {
                fix: intake.take(fix, known.get(fix.commit), chosen=bool(commits), split=split)
                for fix, split in chain(others, splits)  # The workers split meanwhile.
            }
    return with_statements(bench, sources, [tasks[fix] for fix in fixes], fixes, progress)


def _fixes_in_history(bench: Bench, miner: Miner, known: dict[str, Task], progress: Progress) -> list[Fix]:
    since = bench.config.mine.since
    with progress.watching(Activity("Reading the history")):
        # A new fix may be a copy of any that is a task already.
        days = (task.fix_date.date() for task in known.values() if not task.chosen)
        decisions = miner.mine(known, since and min([since, *days]))
    _record_passed_over(bench, decisions, known)
    return [decision for decision in decisions.values() if isinstance(decision, Fix)]


def _record_passed_over(bench: Bench, decisions: dict[Landing, Decision], known: dict[str, Task]) -> None:
    """One that `--commit` took is counted among the tasks."""
    changes = (
        PassedOver(tip.id, _day(tip.time // _DAY), tip.subject, why.code, why.detail)
        for landing, why in reversed(decisions.items())
        if isinstance(why, Reason) and (tip := landing.tip).id not in known
    )
    write_passed_over(bench.folder, changes)
    bench.record_passed_over(
        passed_over([why for each, why in decisions.items() if each.tip.id not in known])
    )


@cache
def _day(since_1970: int) -> str:
    try:
        return datetime.fromtimestamp(since_1970 * _DAY, UTC).date().isoformat()
    except (ValueError, OverflowError, OSError):  # git takes any number for a date.
        return ""


def with_statements(
    bench: Bench, sources: "StatementSources", tasks: Sequence[Task], fixes: Sequence[Fix], progress: Progress
) -> list[Task]:
    stated = list(tasks)
    if sources.has_any:
        from corpus.statements.writer import StatementWriter

        writer = StatementWriter(bench.store, bench.repository, sources, bench.config.mine.jira_projects)
        with progress.stage("Writing statements", len(tasks)) as advance:
            for index, (task, fix) in enumerate(zip(tasks, fixes, strict=True)):
                if task.mining_rejection not in task.objections:
                    stated[index] = writer.write(task, fix)
                advance("")
    return stated


def statement_sources(bench: Bench, progress: Progress) -> "StatementSources":
    from corpus.statements.sources import StatementSources
    from mining.trackers.base import Tracker
    from mining.trackers.registry import open_issue_files, open_tracker

    config = bench.config
    trackers: list[Tracker] = []
    merged_as: dict[str, str] = {}
    if requests := config.statement.pull_requests_path(bench.folder):
        trackers.append(files := open_issue_files(requests, config.tracker, of_pull_requests=True))
        merged_as |= files.merged_as
    if issues := config.statement.issues_path(bench.folder):
        trackers.append(files := open_issue_files(issues, config.tracker))
        merged_as |= files.merged_as
        if files.is_empty:
            progress.note(f"{issues} holds no issues, so it gives no task a statement. Export them again.")
    if tracker := open_tracker(config.tracker, bench.folder / "issues", progress.note):
        trackers.append(tracker)
    links = link_reader(bench.repository, config.mine, config.tracker.project)
    return StatementSources(trackers, links, config.statement_origins, merged_as.get)


def explain(bench: Bench, revision: str) -> tuple[Landing | None, Task | Fix | Reason]:
    """What becomes of a commit, and the change that it landed in. Nothing is stored."""
    commit = str(bench.repository.commit(revision).id)
    known = mined_tasks(bench)
    with (miner := _miner(bench)).workers:
        decisions = miner.mine(known)
    for landing, decision in decisions.items():
        if any(note.id == commit for note in landing.commits):
            return landing, known.get(commit) or known.get(landing.tip.id) or decision
    off_branch = Reason("not_on_branch", f"it is not in the history of {bench.config.mine.branch}")
    return None, known.get(commit) or off_branch
