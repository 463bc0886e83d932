"""Find a history's fixes, and keep them as tasks with statements."""

from collections.abc import Sequence
from pathlib import Path

from corpus.intake import Intake, StatementWriter
from corpus.rules import split_rules
from corpus.task import Task
from fixmill.bench import Bench, open_repository
from fixmill.progress import Progress
from mining.fix import Finding, Fix
from mining.history import Landing
from mining.miner import Miner, passed_over
from mining.remote import is_url
from mining.trackers.base import Tracker
from mining.trackers.registry import open_issue_files, open_tracker


def _miner(bench: Bench) -> Miner:
    config = bench.config
    return Miner(bench.repository, config.mine, split_rules(config.split), config.tracker.project)


def mine(bench: Bench, commits: Sequence[str], progress: Progress) -> list[Task]:
    """The tasks found this time, new or not. With `commits`, just those are taken."""
    config = bench.config
    if config.repository and is_url(config.repository):
        open_repository(config.repository, bench.folder, refresh=True)
    writer = statement_writer(bench, progress)
    known = {task.fix_commit: task for task in bench.store.all()}
    if commits:
        fixes = list({fix.commit: fix for fix in map(_miner(bench).take, commits)}.values())
    else:
        decisions = list(_miner(bench).mine(known).values())
        fixes = [decision for decision in decisions if isinstance(decision, Fix)]
        bench.record_passed_over(passed_over(decisions))

    intake = Intake(bench.store, bench.repository, config.name, config.split)
    tasks = [intake.take(fix, known.get(fix.commit), chosen=bool(commits)) for fix in fixes]
    if writer.trackers or writer.from_commits:
        with progress.stage("Writing statements", len(tasks)) as advance:
            for index, fix in enumerate(fixes):
                if tasks[index].mining_rejection not in tasks[index].objections:
                    tasks[index] = writer.write(tasks[index], fix.messages())
                advance("")
    return tasks


def statement_writer(bench: Bench, progress: Progress) -> StatementWriter:
    config = bench.config
    trackers: list[Tracker] = []
    if config.statement.issues:
        trackers.append(
            open_issue_files(bench.folder / Path(config.statement.issues).expanduser(), config.tracker)
        )
    if tracker := open_tracker(config.tracker, bench.folder / "issues", progress.note):
        trackers.append(tracker)
    return StatementWriter(
        bench.store,
        bench.repository,
        trackers,
        config.mine.jira_projects,
        from_commits=config.statement.fallback == "commit",
        from_pull_requests=config.mine.pull_requests,
    )


def explain(bench: Bench, revision: str) -> tuple[Landing | None, Task | Fix | Finding]:
    """What becomes of a commit, and the change that it landed in. Nothing is stored."""
    commit = str(bench.repository.commit(revision).id)
    known = {task.fix_commit: task for task in bench.store.all()}
    for landing, decision in _miner(bench).mine(known).items():
        if any(note.id == commit for note in landing.commits):
            return landing, known.get(commit) or known.get(landing.tip.id) or decision
    off_branch = Finding("not_on_branch", f"it is not in the history of {bench.config.mine.branch}")
    return None, known.get(commit) or off_branch
