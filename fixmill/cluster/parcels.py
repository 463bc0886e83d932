"""What travels between the bench's machine and a worker."""

import io
import pickle
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cloudpickle
import pygit2

from corpus.limits import LimitSettings
from corpus.sources import Sources
from corpus.task import Task
from env_recipes.own.settings import RecipeSettings
from fixmill.config import SandboxSettings
from harness.gateway.routes import Route
from harness.gateway.settings import ProviderSettings
from mining.files import SUBMODULE, is_safe_path
from mining.tree import Tree


class WorkerLost(Exception):
    """It died, or no longer knows of this command. Its job says nothing of the task or the agent."""


@dataclass(frozen=True)
class Orders:
    """All that a worker learns of fixmill.toml."""

    version: str
    sandbox: SandboxSettings
    limits: LimitSettings
    recipes: tuple[RecipeSettings, ...]
    hide: tuple[str, ...]


@dataclass(frozen=True)
class Excerpt:
    """The two trees of a task, and the few answers that would otherwise need the whole history."""

    trees: Mapping[str, str]
    release: str | None
    ancestry: Mapping[tuple[str, str], bool]

    @classmethod
    def of(cls, task: Task, sources: Sources) -> "Excerpt":
        history, fix = sources.history_of(task), task.fix_commit
        bounds = [pair for each in sources.recipes for pair in ((each.since, fix), (fix, each.until))]
        ranges = [(first, last) for first, last in bounds if isinstance(first, str) and isinstance(last, str)]
        return cls(
            {commit: history.tree(commit).id for commit in (task.base_commit, fix)},
            history.last_release(task.base_commit),
            {pair: history.is_ancestor(*pair) for pair in ranges if task.starts_in_own_repository},
        )


def objects_of(tree: Tree, known: set[str]) -> Iterator[tuple[int, bytes]]:
    """Those that are not yet `known`, which then are. The content of a hidden file is never among them."""
    names = [entry.blob for entry in tree.entries.values() if entry.mode != SUBMODULE]
    folders = [tree.git[tree.id.partition(" ")[0]].peel(pygit2.Tree)]
    while folders:
        names.append(str((folder := folders.pop()).id))
        folders += [item for item in folder if isinstance(item, pygit2.Tree) and str(item.id) not in known]
    for name in names:
        if name not in known:
            known.add(name)
            yield int(tree.git[name].type), tree.git[name].read_raw()


def read_folder(folder: Path) -> dict[str, bytes]:
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def write_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name in filter(is_safe_path, files):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(files[name])


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: object) -> Any:
        if isinstance(value, Route):  # A provider's address and headers are the gateway's business.
            settings = ProviderSettings(dialects=value.dialects, aliases={value.name: value.model_id})
            return Route, (value.provider, value.name, settings)
        return super().reducer_override(value)


def packed(value: object) -> bytes:
    _Packer(stream := io.BytesIO()).dump(value)
    return stream.getvalue()


def unpacked(data: bytes) -> Any:
    return pickle.loads(data)
