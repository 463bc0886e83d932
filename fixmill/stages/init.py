"""Make a folder a bench."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from corpus.errors import BadBench
from env_recipes.activity import Activity
from env_recipes.errors import BadSetup
from env_recipes.sandboxes.choice import open_sandbox
from fixmill.bench import Bench, open_repository
from fixmill.config import Config
from fixmill.config_file import Overrides, movable, remember, write_config
from fixmill.folders import CONFIG_FILE, cache_folder
from fixmill.progress import Progress
from fixmill.stages.recipe_notes import recipe_notes
from mining.errors import BadSource
from mining.remote import has_credentials, is_url, project_path
from mining.repository import Repository
from mining.trackers.registry import open_issue_files

# Stored files are exact bytes, so git must not convert their line ends when a bench is committed.
_GIT_ATTRIBUTES = "tasks/** -text\nsolutions/** -text\nevidence/** -text\n"


def init(
    folder: Path,
    location: str,
    overrides: Overrides,
    progress: Progress,
    *,
    name: str | None = None,
    tries_sandbox: bool = True,
) -> Bench:
    """Safe to repeat: a bench of the same repository only takes in the settings that were given."""
    folder = folder.resolve()
    overrides = movable(overrides, folder)
    with progress.watching(Activity("Fetching the repository" if is_url(location) else "Opening the clone")):
        repository, stored = given_repository(location, folder)
    path = project_path(location) if is_url(location) else repository.path.name
    name = name or path.rpartition("/")[2].removesuffix(".git")
    if (folder / CONFIG_FILE).exists():
        bench = Bench(folder, overrides)
        if bench.config.repository is None:
            remember(folder / CONFIG_FILE, {"": {"repository": stored, "name": name}})
            bench = Bench(folder, overrides)
        if bench.repository.path != repository.path:
            raise BadBench(
                f"{folder} is a bench of {bench.config.repository}. Use another folder: fixmill -C DIR"
            )
        _check_sources(bench.config, repository, folder)
        remember(folder / CONFIG_FILE, overrides)
        return bench

    config = _config(overrides, repository=stored, name=name)
    _check_sources(config, repository, folder)
    notes = recipe_notes(repository.tree(config.mine.branch).without_missing())
    return _create(folder, config, notes, progress, tries_sandbox=tries_sandbox)


def given_repository(location: str, bench: Path) -> tuple[Repository, str]:
    """The repository that the user named, and how fixmill.toml names it."""
    if has_credentials(location):
        raise BadSource(
            "That URL holds a password or token, and would be stored. Use a git credential helper."
        )
    repository = open_repository(location, Path.cwd())
    _check_outside(bench, repository)
    path = repository.path.relative_to(bench) if repository.path.is_relative_to(bench) else repository.path
    return repository, location if is_url(location) else str(path)


def open_or_create(folder: Path, overrides: Overrides, progress: Progress) -> Bench:
    """For imported tasks, which need no repository."""
    if (folder / CONFIG_FILE).exists():
        return Bench(folder, overrides)
    return _create(folder.resolve(), _config(overrides, name=folder.resolve().name), [], progress)


def _config(overrides: Overrides, **values: Any) -> Config:
    try:
        return Config(**values, **overrides)
    except ValidationError as error:
        raise BadBench(f"An option cannot be used: {error.errors()[0]['msg']}.") from error


def _create(
    folder: Path, config: Config, notes: Iterable[str], progress: Progress, *, tries_sandbox: bool = True
) -> Bench:
    _check_free(folder)
    config = _with_sandbox(config, progress) if tries_sandbox else config
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / ".gitattributes").exists():
        (folder / ".gitattributes").write_text(_GIT_ATTRIBUTES)
    write_config(folder / CONFIG_FILE, config, notes)
    return Bench(folder)


def _check_outside(folder: Path, repository: Repository) -> None:
    if any(folder.is_relative_to(part) for part in repository.folders):
        raise BadBench(
            f"{folder} is inside the clone, which fixmill never writes to. Keep the bench elsewhere: "
            f"fixmill -C {repository.path}-bench build {repository.path}"
        )


def _check_free(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise BadBench(f"{folder} is a file. Name a folder with -C.")
    for name in ("tasks", "solutions", "evidence"):
        if (folder / name).is_file() or (
            (folder / name).is_dir() and not any(folder.glob("tasks/*/task.json"))
        ):
            raise BadBench(
                f"{folder} has a {name}/ of its own, where a bench keeps one. Use another: fixmill -C DIR"
            )


def _check_sources(config: Config, repository: Repository, folder: Path) -> None:
    """A mistake is refused before it is stored."""
    repository.commit(config.mine.branch)
    if issues := config.statement.issues_path(folder):
        open_issue_files(issues, config.tracker)


def _with_sandbox(config: Config, progress: Progress) -> Config:
    settings = config.sandbox
    opening = open_sandbox(settings.name, cache=cache_folder(), base_image=settings.base_image)
    try:
        with opening as (sandbox, _):
            return config.model_copy(update={"sandbox": settings.model_copy(update={"name": sandbox.name})})
    except BadSetup:
        if settings.name:
            raise
        progress.note("Mining works, but validation needs a sandbox. `fixmill doctor` says how to get one.")
        return config
