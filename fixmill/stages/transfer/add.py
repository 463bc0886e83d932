"""Make a manifest's entries into candidates, from the user's own clone and tracker."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from corpus.errors import BadBench
from corpus.intake import TaskFactory
from corpus.manifests.cross_check import keep_entries
from corpus.manifests.fixes import check_order, fix_of, missing_commits
from corpus.manifests.manifest import MOST_BYTES, Entry, Manifest, parse_manifest
from corpus.rules import split_rules
from corpus.statements.writer import screened
from corpus.stored_files import read_text
from corpus.task import Statement, Task
from corpus.zulip import zulip_manifest
from fixmill.bench import Bench, open_repository
from fixmill.config_file import Overrides
from fixmill.progress import Progress
from fixmill.stages.init import given_repository, init
from fixmill.stages.mine import mined_tasks, roles_at, statement_sources, with_statements
from fixmill.stages.transfer.add_settings import add_recipes
from mining.errors import BadSource
from mining.fix import Fix
from mining.links import LinkReader
from mining.miner import own_projects
from mining.remote import is_url
from mining.trackers.api.credentials import Credentials

BUNDLED = {"zulip": zulip_manifest}
FILE_NAME = "corpus.json"
_ISSUES_AN_HOUR_WITHOUT_A_TOKEN = 30


@dataclass(frozen=True)
class Added:
    bench: Bench
    tasks: list[Task]
    fixes: list[Fix]
    new: int
    missing: dict[str, list[str]]
    """The commits that the clone lacks, by the fix that needs them."""


def load_manifest(source: str) -> Manifest:
    if source.lower() in BUNDLED:
        return BUNDLED[source.lower()]()
    path = Path(source).expanduser()
    path = path / FILE_NAME if path.is_dir() else path
    if not path.is_file():
        raise BadBench(
            f"There is no manifest at {path}. Name a file that `fixmill export corpus` wrote, or a bundled "
            f"corpus: {', '.join(BUNDLED)}."
        )
    return parse_manifest(read_text(path, MOST_BYTES), str(path))


def add(
    folder: Path,
    manifest: Manifest,
    entries: Sequence[Entry],
    location: str,
    settings: dict[str, Any],
    given: Overrides,
    progress: Progress,
) -> Added:
    """Nothing is written until the clone is known to hold at least one of the fixes."""
    if is_url(location):
        progress.note(f"Fetching {location} into the cache. The first time, a large history takes minutes.")
    repository, _ = given_repository(location, folder.resolve())
    if is_url(location) and any(missing_commits(repository, entry) for entry in entries):
        repository = open_repository(location, folder, refresh=True)
    missing = {each.fix_commit: lacked for each in entries if (lacked := missing_commits(repository, each))}
    if len(missing) == len(entries):
        raise BadSource(described_missing(location, missing))
    entries = [entry for entry in entries if entry.fix_commit not in missing]
    for entry in entries:
        check_order(repository, entry)

    tables = (settings.keys() | given.keys()) - {"recipes"}
    overrides = {name: {**settings.get(name, {}), **given.get(name, {})} for name in tables}
    # Looking for Docker would pull the base image, which adding has no use for.
    needs_docker = overrides.get("sandbox", {}).get("name") == "docker"
    init(folder, location, overrides, progress, name=manifest.name, tries_sandbox=not needs_docker)
    if "recipes" in settings:
        add_recipes(folder, settings["recipes"])
    bench = Bench(folder, given)

    config, tasks, fixes = bench.config, [], []
    projects = own_projects(bench.repository, config.tracker.project)
    links = LinkReader(projects, config.mine.jira_projects, config.mine.link_patterns)
    intake = TaskFactory(bench.store, bench.repository, config.name, config.split)
    rules = split_rules(config.split).with_findings(roles_at(bench, entries[0].fix_commit) if entries else {})
    with bench.store.adding, progress.stage("Adding", len(entries)) as advance:
        keep_entries(bench.folder, entries)
        known = mined_tasks(bench)
        for entry in entries:
            fixes.append(fix_of(bench.repository, entry, links, rules))
            task = intake.take(fixes[-1], known.get(entry.fix_commit), chosen=True)
            tasks.append(bench.store.update(task.id, partial(_with_what_is_listed, bench, entry)))
            advance("")
    return Added(bench, tasks, fixes, sum(entry.fix_commit not in known for entry in entries), missing)


def _with_what_is_listed(bench: Bench, entry: Entry, task: Task) -> Task:
    """A statement that was rewritten here stays."""
    reviews = [review for review in entry.reviews if review not in task.reviews]
    if task.statement and task.statement.is_rewritten:
        reviews = [review for review in reviews if review.decision != "edit"]
    elif entry.statement:
        statement = Statement(text=entry.statement, origin=entry.statement_origin)
        task = screened(task.but(statement=statement), bench.store, bench.repository)
    return task.but(
        tags=tuple(dict.fromkeys([*task.tags, *entry.tags])),
        reviews=tuple(sorted((*task.reviews, *reviews), key=lambda review: review.at.timestamp())),
    )


def described_missing(location: str, missing: dict[str, list[str]]) -> str:
    lines = [
        f"  {commit}" + (f", the base of {fix}" if commit != fix else "")
        for fix, commits in missing.items()
        for commit in commits[:1]
    ]
    remedy = "Check that it is a clone of the right project, `git fetch` it, and run the same command again."
    return "\n".join([f"{location} lacks these commits, so their tasks were not added:", *lines, remedy])


def write_statements(added: Added, progress: Progress) -> list[Task]:
    """The tasks are stored by now, so a tracker that is slow or down loses none of them."""
    sources = statement_sources(added.bench, progress)
    if sources.has_any:
        _explain_rate_limit(added, progress)
    return with_statements(added.bench, sources, added.tasks, added.fixes, progress)


def _explain_rate_limit(added: Added, progress: Progress) -> None:
    config = added.bench.config
    credentials = Credentials.from_environment(config.tracker.token_env, ("GITHUB_TOKEN", "GH_TOKEN"))
    issues = {issue for task in added.tasks if task.statement is None for issue in task.issues}
    waits = math.ceil(len(issues) / _ISSUES_AN_HOUR_WITHOUT_A_TOKEN) - 1
    if config.tracker.kind == "github" and waits > 0 and not (credentials.token or config.statement.issues):
        progress.note(
            f"The statements come from GitHub. Without a token, its rate limit makes {len(issues)} issues "
            f"take {waits} to {waits + 1} hours, which fixmill waits out. With a token in "
            f"{credentials.variable} they take minutes. It is safe to stop and start again, and "
            "`fixmill validate` need not wait."
        )
