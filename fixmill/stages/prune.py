"""Free the cached environments that no task needs."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from corpus.limits import LimitSettings
from corpus.proving.sources import Sources
from corpus.proving.task_validator import TaskValidator
from env_recipes.builder import EnvironmentBuilder
from env_recipes.sandboxes.bubblewrap.watcher import folder_bytes
from env_recipes.scratch import remove_tree
from fixmill.bench import Bench, open_builder
from fixmill.config import SandboxSettings
from fixmill.errors import BAD_INPUT, WorkLeftOver
from fixmill.folders import cache_folder

_ROOM_TO_WORK = 1_000_000


@dataclass(frozen=True)
class Pruned:
    layers: int
    megabytes: int
    kept_layers: int


def prune(settings: SandboxSettings, bench: Bench | None, *, everything: bool, dry_run: bool) -> Pruned:
    """The cache is shared, so what any bench on this machine needs is kept. All of it can be built again."""
    cache = cache_folder()
    if not dry_run and shutil.disk_usage(cache).free < _ROOM_TO_WORK:
        # Opening the sandbox writes a little, and a conda index is only ever fetched again.
        remove_tree(cache / "toolchains" / "index")
    with open_builder(settings, LimitSettings(), ()) as (builder, _):
        sandbox = builder.sandbox
        if builder.is_shared():
            raise WorkLeftOver("Another fixmill is using the cache. Prune it when that one has ended.")
        benches = [] if everything else _benches(cache, bench)
        needed = {key for each in benches for key in _needs(each, builder)}
        stored = sandbox.stored()
        spare = {key: size for key, size in stored.items() if key not in needed}
        freed = sum(spare.values()) + folder_bytes(cache / "downloads")
        if not dry_run:
            for key in spare:
                sandbox.discard(key)
            sandbox.discard_downloads()
            remove_tree(cache / "toolchains" / "packages")
            remove_tree(cache / "packages")
    return Pruned(len(spare), round(freed / 1e6), len(stored) - len(spare))


def _benches(cache: Path, current: Bench | None) -> Iterator[Bench]:
    """The current one may have been moved here, and have left no note yet."""
    if current:
        yield current
    for note in cache.glob("benches/*/path"):
        folder = Path(os.fsdecode(note.read_bytes()))
        if current is None or folder != current.folder:
            with suppress(*BAD_INPUT):  # It was moved or deleted.
                yield Bench(folder)


def _needs(bench: Bench, builder: EnvironmentBuilder) -> Iterator[str]:
    with suppress(*BAD_INPUT):
        # A proof names its own environment, so a recipe that needs mending costs the bench no layer.
        sources = Sources(bench.history_of, hide=bench.config.secrets.hide)
        own = TaskValidator(sources, builder, bench.config.limits)
        for task in bench.store.all():
            if task.is_gradable and task.proof and task.proof.sandbox == builder.sandbox.name:
                yield from own.layer_keys(task)
