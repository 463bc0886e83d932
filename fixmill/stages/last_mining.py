"""Know when mining again would change nothing. Without its notes in the cache, mining just runs."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from stat import S_ISREG
from typing import TYPE_CHECKING

from corpus.errors import BadBench
from corpus.stored_files import read_text, write_atomically
from env_recipes.ecosystems import ecosystem_packages
from env_recipes.keys import digest
from fixmill.folders import CONFIG_FILE, bench_cache
from mining.errors import BadSource
from mining.missing import MISSING_OBJECTS, how_to_complete
from mining.repository import Repository
from results.store.passed_over import passed_over_file

if TYPE_CHECKING:  # `LastSummary.text` is quick because it does without them.
    from corpus.task import Task
    from fixmill.bench import Bench

_SETTINGS = {"name", "mine", "split", "statement", "tracker"}
# What is found, and how it is worded, is decided in these.
_PACKAGES = ("mining", "corpus", "env_recipes", "fixmill")
_UNREADABLE = (OSError, ValueError, KeyError, TypeError, BadBench, BadSource)

Stamp = tuple[str, int, int, int]
"""A file's path, size, time of change and inode."""


class LastMining:
    def __init__(self, bench: "Bench") -> None:
        """The sources are read here, before mining, so that one which changes meanwhile counts as new."""
        self._bench, self._path = bench, bench.store.private / "mined.json"
        config = bench.config
        paths = config.statement.issues_path(bench.folder), config.statement.pull_requests_path(bench.folder)
        self.exports = [str(path) for path in paths if path]
        self.sources = (
            None if config.tracker.kind else _sources(bench.repository, config.mine.branch, self.exports)
        )

    def found(self, tasks: Sequence["Task"]) -> list["Task"] | None:
        """What it found, if neither the sources nor what it made of `tasks` has changed since."""
        try:
            note, by_id = json.loads(self._path.read_bytes()), {task.id: task for task in tasks}
            # What the clone lacked may have been fetched since.
            is_current = self.sources and MISSING_OBJECTS not in self._bench.passed_over
            is_current = is_current and passed_over_file(self._bench.folder).exists()
            is_current = is_current and note["key"] == self._key(tasks)
            return [by_id[name] for name in note["found"]] if is_current else None
        except _UNREADABLE:
            return None

    def record(self, tasks: Sequence["Task"], found: Sequence["Task"]) -> None:
        _write(self._path, {"key": self._key(tasks), "found": [task.id for task in found]})

    def _key(self, tasks: Sequence["Task"]) -> str:
        bench, config = self._bench, self._bench.config
        settings = config.model_dump(mode="json", include=_SETTINGS), config.uses_commit_messages
        lost = sorted(task.id for task in tasks if bench.lacks_commits(task))
        return digest(self.sources, settings, bench.passed_over, lost, sorted(map(_what_mining_reads, tasks)))


class LastSummary:
    """What `fixmill mine` printed. It holds until a task or a source changes in any way."""

    def __init__(self, folder: Path, request: object) -> None:
        """Make it before the settings are loaded. `request` is all else that decides what is printed."""
        self._folder, self._request = folder.resolve(), repr(request)
        self._settings = self._read_settings()

    def text(self) -> str | None:
        if self._settings is None:
            return None
        try:
            note = json.loads(self._path.read_bytes())
            repository = Repository(self._folder / Path(note["repository"]).expanduser())
            sources = _sources(repository, note["branch"], note["exports"])
            is_current = note["key"] == self._key(repository, sources, self._stored())
            return (
                str(note["text"]) if is_current and all(map(repository.has_object, note["commits"])) else None
            )
        except _UNREADABLE:
            return None

    def renew(self, bench: "Bench", summarize: Callable[[Sequence["Task"]], str]) -> str:
        """Gives the summary of the bench's tasks, and keeps it if mining has nothing to do."""
        from mining.remote import is_url

        stored = self._stored()  # First, so that a task which changes meanwhile counts as new.
        tasks, last, location = bench.store.all(), LastMining(bench), bench.config.repository
        text, mined = summarize(tasks), [task for task in tasks if task.mined_commit]
        is_local = location and not is_url(location)  # A URL must be fetched each time.
        commits = [commit for task in mined for commit in (task.base_commit, task.last_commit)]
        is_current = is_local and self._read_settings() == self._settings and last.found(mined) is not None
        if is_current and all(map(bench.repository.has_object, commits)):
            note = {"key": self._key(bench.repository, last.sources, stored), "text": text}
            places = {"repository": location, "branch": bench.config.mine.branch, "exports": last.exports}
            with suppress(OSError):  # It only saves time.
                _write(self._path, note | places | {"commits": commits})
        return text

    @property
    def _path(self) -> Path:
        return bench_cache(self._folder) / "summary.json"

    def _read_settings(self) -> str | None:
        path = self._folder / CONFIG_FILE
        with suppress(*_UNREADABLE):  # Opening the bench says what is wrong.
            return read_text(path) if path.is_file() else None
        return None

    def _stored(self) -> list[Stamp | None]:
        tasks = self._folder / "tasks"
        files = [
            f"{tasks}/{name}/task.json" for name in (sorted(os.listdir(tasks)) if tasks.is_dir() else ())
        ]
        return list(map(_stamp, (*files, f"{self._folder}/mining.json", str(passed_over_file(self._folder)))))

    def _key(self, repository: Repository, sources: str | None, stored: object) -> str:
        settings = self._settings, os.path.expanduser("~")
        return digest(self._request, settings, sources, stored, how_to_complete(repository.git))


def _write(path: Path, note: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, json.dumps(note).encode(), sync=False)


def _sources(repository: Repository, branch: str, exports: Sequence[str]) -> str | None:
    """None if one is a pipe. Like a tracker's API, that can answer differently at any time."""
    if not all(os.path.isfile(path) or os.path.isdir(path) for path in exports):
        return None
    clone = str(repository.commit(branch).id), str(repository.path), repository.remote_urls
    return digest(clone, [sorted(_stamps(path)) for path in exports], _code_key())


def _what_mining_reads(task: "Task") -> str:
    """Not its proof, so that validating does not make the next mining start over."""
    verdict = (task.chosen, task.mining_rejection, task.mining_holds, task.mining_flags, len(task.reviews))
    statement = task.statement and (task.statement.origin, task.statement.text)
    return repr(
        (task.id, task.base_commit, task.hidden_digest, vars(task.split_settings), verdict, statement)
    )


@cache
def _code_key() -> str:
    specs = filter(None, map(find_spec, _PACKAGES))
    folders = [folder for spec in specs for folder in spec.submodule_search_locations or ()]
    return digest(ecosystem_packages(), sorted(stamp for folder in folders for stamp in _stamps(folder)))


def _stamps(path: str) -> Iterator[Stamp]:
    """For each file at or under the path."""
    files = [path]
    for folder, inner, names in os.walk(path):
        inner[:] = (name for name in inner if name not in ("__pycache__", ".git"))
        files += (f"{folder}/{name}" for name in names)
    return filter(None, map(_stamp, files))


def _stamp(path: str) -> Stamp | None:
    """Unlike its mtime, a file's ctime cannot be set back."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return (path, status.st_size, status.st_ctime_ns, status.st_ino) if S_ISREG(status.st_mode) else None
