"""A bench: a folder with its settings, tasks and results."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from corpus.errors import BadBench
from corpus.history import History
from corpus.imports.commits import restore_commits
from corpus.limits import LimitSettings
from corpus.store import TaskStore
from corpus.stored_files import read_text, uncommitted_folder, write_atomically
from corpus.task import Origin, Task
from env_recipes.custom.settings import RecipeSettings
from env_recipes.keys import digest
from fixmill.config import SandboxSettings
from fixmill.config_file import Overrides, read_config
from fixmill.folders import CONFIG_FILE, bench_cache, cache_folder
from mining.additions import Additions
from mining.errors import BadSource
from mining.patches import git_patch
from mining.remote import is_url, mirror
from mining.repository import Repository

if TYPE_CHECKING:
    from corpus.proving.sources import Sources
    from corpus.proving.task_validator import TaskValidator
    from env_recipes.builder import EnvironmentBuilder
    from env_recipes.scratch import Scratch
    from results.store.database import ResultsDatabase


def open_repository(location: str, start: Path, *, refresh: bool = False) -> Repository:
    if is_url(location):
        return Repository(mirror(location, cache_folder() / "mirrors", refresh=refresh))
    return Repository(start / Path(location).expanduser())


@contextmanager
def open_builder(
    settings: SandboxSettings, limits: LimitSettings, private: Sequence[Path]
) -> Iterator[tuple["EnvironmentBuilder", "Scratch"]]:
    """No job in it sees the `private` folders."""
    from env_recipes.builder import EnvironmentBuilder
    from env_recipes.sandboxes.choice import open_sandbox

    cache = cache_folder()
    opening = open_sandbox(settings.name, cache=cache, base_image=settings.base_image, private=private)
    with opening as (sandbox, scratch):
        channel = settings.conda_channel
        yield (
            EnvironmentBuilder(sandbox, scratch, cache, conda_channel=channel, limits=limits.for_building()),
            scratch,
        )


class Bench:
    def __init__(self, folder: Path, overrides: Overrides | None = None) -> None:
        self.folder = folder.resolve()
        if not (self.folder / CONFIG_FILE).is_file():
            raise BadBench(
                f"{self.folder} is not a bench: it has no {CONFIG_FILE}. Make one here with "
                "`fixmill build REPO`, or name another with `fixmill -C DIR`."
            )
        self.config = read_config(self.folder / CONFIG_FILE, overrides or {})
        self.cache = cache_folder()
        self._in_cache = bench_cache(self.folder)
        self.store = TaskStore(self.folder, self._in_cache, lambda: self.repository)
        self._clones: dict[str, Repository] = {}
        self._additions: dict[str, Additions] = {}

    @cached_property
    def repository(self) -> Repository:
        if self.config.repository is None:
            raise BadSource(f"{self.folder} has no repository yet. Give it one with `fixmill init REPO`.")
        try:
            return open_repository(self.config.repository, self.folder)
        except BadSource as error:
            raise BadSource(f"{error} If the clone has moved, set `repository` in {CONFIG_FILE}.") from error

    def history_of(self, task: Task) -> History:
        if task.origin is None:
            return self.repository
        additions = self.additions(task.origin)
        if not additions.has(task.last_commit):
            restore_commits(task, self.folder, self.store, additions)
        return additions

    def lacks_commits(self, task: Task) -> bool:
        """As after the history was rewritten and git removed what it no longer needed."""
        commits = (task.base_commit, task.mined_commit) if task.mined_commit else ()
        return not all(self.repository.has_object(commit) for commit in commits)

    def additions(self, origin: Origin) -> Additions:
        """Holds the commits of the imported tasks that start from the same repository, or from none."""
        clone = self.clone(origin.repository) if origin.commit else None
        key = digest(str(clone and clone.path))
        if key not in self._additions:
            self._additions[key] = Additions(self._in_cache / "additions" / key, clone)
        return self._additions[key]

    def clone(self, name: str | None) -> Repository:
        """One of `repositories`, or without a name the bench's own."""
        if name is None:
            return self.repository
        if name not in self._clones:
            remedy = f'Set "{name}" under [repositories] in {CONFIG_FILE} to its path or URL.'
            if name not in self.config.repositories:
                raise BadSource(f"An imported task needs the repository {name}. {remedy}")
            try:
                self._clones[name] = open_repository(self.config.repositories[name], self.folder)
            except BadSource as error:
                raise BadSource(f"{error} {remedy}") from error
        return self._clones[name]

    @property
    def clones(self) -> list[Repository]:
        """Its own, and those of imported tasks that are not mirrors in the cache."""
        others = [name for name, location in self.config.repositories.items() if not is_url(location)]
        return [self.clone(name) for name in (*([None] if self.config.repository else []), *others)]

    @property
    def private_folders(self) -> dict[Path, str]:
        """What no sandbox may show, each with what it is."""
        clones = {folder: "the clone" for clone in self.clones for folder in clone.folders}
        return clones | {self.folder: "the bench", self.cache: "fixmill's cache"}

    @property
    def passed_over(self) -> dict[str, int]:
        """How many changes the last mining did not list, by reason."""
        try:
            return dict(json.loads((self.folder / "mining.json").read_bytes())["passed_over"])
        except (OSError, ValueError, KeyError, TypeError):
            return {}

    def record_passed_over(self, counts: dict[str, int]) -> None:
        write_atomically(self.folder / "mining.json", json.dumps({"passed_over": counts}, indent=1).encode())

    def log_file(self, name: str) -> Path:
        return uncommitted_folder(self.folder / "logs") / name

    def patches(self, task: Task) -> tuple[str, str]:
        """The gold and the hidden tests, for reading."""
        patches = self.store.patches(task)
        if patches is None:
            base, split = self.history_of(task).tree(task.base_commit), self.store.split(task)
            patches = git_patch(base, split.gold), git_patch(base, split.hidden)
        return patches[0].decode(errors="replace"), patches[1].decode(errors="replace")

    def sources(self) -> "Sources":
        from corpus.proving.sources import Sources

        for recipe in self.config.recipes:
            for bound in (recipe.since, recipe.until):
                if isinstance(bound, str):
                    self.repository.commit(bound)  # Refuses a revision that is not there.
        return Sources(self.history_of, self.whole_recipes(), self.config.secrets.hide)

    def whole_recipes(self) -> list[RecipeSettings]:
        """Each with its Dockerfile's text in place of its path, as tasks and manifests store them."""
        return list(map(self._with_dockerfile, self.config.recipes))

    def _with_dockerfile(self, recipe: RecipeSettings) -> RecipeSettings:
        if recipe.dockerfile is None:
            return recipe
        if not (path := self.folder / recipe.dockerfile).is_file():
            raise BadBench(f"A recipe names the Dockerfile {path}, which is missing.")
        return recipe.model_copy(update={"dockerfile": read_text(path)})

    @contextmanager
    def task_validator(self) -> Iterator["TaskValidator"]:
        """Opens the sandbox."""
        from corpus.proving.task_validator import TaskValidator

        # By this note `prune` finds the bench, and keeps what its tasks need.
        self._in_cache.mkdir(parents=True, exist_ok=True)
        write_atomically(self._in_cache / "path", os.fsencode(self.folder))
        private, sources = list(self.private_folders), self.sources()
        with open_builder(self.config.sandbox, self.config.limits, private) as (builder, _):
            yield TaskValidator(sources, builder, self.config.limits)

    @contextmanager
    def _migrating(self) -> Iterator[None]:
        """The lock's file is made only when it is needed, so that reading a bench writes nothing."""
        with self.store.lock("results.db"):
            yield

    @contextmanager
    def results(self, tasks: Sequence[Task] | None = None) -> Iterator["ResultsDatabase"]:
        """Opens results.db, with the tasks in it brought up to date. `tasks` saves reading them all again."""
        from results.store.catalogue import update_catalogue
        from results.store.database import ResultsDatabase

        with closing(ResultsDatabase(self.folder / "results.db", self._migrating())) as database:
            update_catalogue(
                database, self.store, self.store.all() if tasks is None else tasks, self.passed_over
            )
            yield database
