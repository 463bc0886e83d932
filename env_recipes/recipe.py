"""What every ecosystem's recipe provides."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import IntEnum
from pathlib import Path
from typing import Literal, Protocol, runtime_checkable

from pydantic import BaseModel, ConfigDict

from env_recipes.commands import Command
from env_recipes.custom.settings import RecipeSettings
from env_recipes.patterns import matches
from env_recipes.preparation import Preparation, prepare_base
from env_recipes.runners.base import Runner
from env_recipes.sandboxes.base import System


class Checkout(Protocol):
    """One commit's files."""

    @property
    def files(self) -> Mapping[str, bytes]: ...

    @property
    def key(self) -> str: ...

    def write_archive(self, destination: Path) -> None: ...


class Past(Protocol):
    """A commit, and those before it."""

    @property
    def commit(self) -> str: ...

    def first_parents(self, commit: str) -> Iterator[str]: ...

    def objects(self, commit: str, paths: Sequence[str]) -> list[str | None]:
        """The id of the file or folder at each path."""

    def read(self, found: str) -> bytes: ...

    def checkout(self, commit: str) -> Checkout:
        """Raises BuildFailed for a commit that does not come before this one."""


@runtime_checkable
class _HasPast(Protocol):
    past: Past


def past_of(checkout: Checkout) -> Past | None:
    """None where its files are in no clone's history."""
    return checkout.past if isinstance(checkout, _HasPast) else None


@dataclass(frozen=True)
class BuildRequest:
    """The fix that needs an environment."""

    base: Checkout
    fix: Checkout
    date: datetime
    code: Sequence[str]
    tests: Sequence[str]
    """Empty where only the toolchain and dependencies are wanted; `code` then holds the manifest."""
    commands: Sequence[Command] = ()
    """How the project itself installs dependencies and runs these tests. They are read, and never run."""
    versions: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Those that the project tests with, such as "3.12" or "20.x": by python, node, go, java or rust."""
    variables: Mapping[str, str] = field(default_factory=dict)
    """Those that the tests will run with."""

    @property
    def changed(self) -> list[str]:
        return [*self.code, *self.tests]


class Fit(IntEnum):
    """How well a recipe suits a fix. The best one builds it."""

    NONE = 0
    PROJECT = 1
    """The repository is one of this ecosystem's."""
    CODE = 2
    """The fix changes code of this ecosystem."""
    TESTS = 3
    """The fix changes tests of this ecosystem."""


class Environment(BaseModel):
    """A recipe's decisions, stored with the task so that it is built the same way later."""

    model_config = ConfigDict(frozen=True)

    recipe: str
    root: str = ""
    """The project's folder in the repository."""
    tools: tuple[str, ...]
    """conda-forge packages."""
    locks: dict[str, str] = {}
    """Pinned dependencies, in the ecosystem's own format, by file name."""
    options: dict[str, str] = {}
    project_names: tuple[str, ...] = ()
    """The names under which the project itself is published."""
    resolved_as_of: str | None = None
    repairs: tuple[str, ...] = ()
    added_dependencies: tuple[str, ...] = ()
    """Those that the fix adds outside its tests."""
    own: RecipeSettings | None = None
    provisioned_from: tuple[str, ...] = ()
    """Commits, oldest first; an empty one stands for the base."""
    parts: tuple["Environment", ...] = ()
    """What a recipe of the user's adds to, or what a combined one is made of."""
    covers: tuple[str, ...] = ()
    """For a part: patterns of the test files that it runs; none for a companion."""
    origins: dict[str, str] = {}
    """By each choice that was read from the commit's CI, in words: the file that it came from."""


def choices_by_origin(origins: Mapping[str, str]) -> dict[str, list[str]]:
    return {place: [choice for choice in origins if origins[choice] == place] for place in origins.values()}


@dataclass(frozen=True)
class Provisioning:
    """A script that changes the system, run with sudo in a checkout."""

    script: str
    online: bool
    commit: str


@dataclass(frozen=True)
class Steps:
    """How to make an environment, in any sandbox."""

    install: str
    """Online, without the project's files; writes third-party dependencies to SHARED."""
    install_files: Mapping[str, bytes]
    build: str
    """Offline, in the workspace; writes the project's own build there and to PROJECT."""
    build_files: Mapping[str, bytes]
    build_inputs: Sequence[str]
    """Patterns of the files that take effect only through `build`."""
    variables: Mapping[str, str]
    runner: Runner
    install_variables: Mapping[str, str] = field(default_factory=dict)
    """They bear on how dependencies are fetched and not on which, so they set no two environments apart."""
    install_secrets: Sequence[str] = ()
    """Variables of the host's that `install` gets."""
    start: str = ""
    """Starts the services, before any tests or agent."""
    system: System | None = None
    provisioning: Sequence[Provisioning] = ()
    """Each makes a layer, before `install`."""
    stop: str = ""
    """Ends the services cleanly, so that their data can be kept."""
    hosts: tuple[str, ...] = ()
    """The names by which tests find the services."""
    preparations: Sequence[Preparation] = ()
    """They follow `build`."""
    warm_up: str = ""
    """Last, for the base alone: does once what each run of the tests would do again, such as migrating."""
    before_tests: str = ""
    """Runs before each run of the tests, but not for an agent: it starts the application, for example."""
    partial_builds: Sequence[tuple[Sequence[str], str]] = ()
    """Where `build` is made of several, each with its inputs. Only those whose inputs change run again."""

    @property
    def build_base(self) -> str:
        """All that makes a base commit's layer."""
        later = list(filter(None, [prepare_base(self.preparations), self.warm_up]))
        return "\n".join([f"(\n{self.build}\n)", self.start, *later, self.stop]) if later else self.build

    @property
    def builds(self) -> Sequence[tuple[Sequence[str], str]]:
        return self.partial_builds or [(self.build_inputs, self.build)]

    def build_submission(self, changed: Collection[str]) -> str:
        """Empty where none of these files takes effect through a build."""
        affected = (
            script for inputs, script in self.builds if any(matches(inputs, path) for path in changed)
        )
        return "\n".join(affected)


@dataclass(frozen=True)
class BuildProblem:
    """Why an environment proved nothing."""

    stage: Literal["build", "tests", "no_flip"]
    """`tests`: the changed tests do not pass with the fix. `no_flip`: they also pass without it."""
    log: str
    step: str = ""


@dataclass(frozen=True)
class OnlineJob:
    """An online job whose outputs depend only on what is given here, so that they can be cached."""

    step: str
    tools: Sequence[str]
    script: str
    files: Mapping[str, bytes] = field(default_factory=dict)
    variables: Mapping[str, str] = field(default_factory=dict)
    checkout: Checkout | None = None
    """Unpacked in the workspace first."""
    checkout_key: str = ""
    """Stands for the part of the checkout that matters to the answer."""
    system: System | None = None
    secrets: Sequence[str] = ()
    """Variables of the host's that it gets."""


RunOnline = Callable[[OnlineJob], Mapping[str, bytes]]
"""Runs a question in a sandbox and gives the files that it wrote to OUTPUTS. Raises BuildFailed."""


class Resolver(Protocol):
    def resolve(self, subject: BuildRequest, repairs: Sequence[str], ask: RunOnline) -> Environment:
        """Choose tools and pin dependencies. Raises BuildFailed."""

    def next_repair(self, subject: BuildRequest, repairs: Sequence[str], trouble: BuildProblem) -> str | None:
        """The next repair to try, together with `repairs`; None when there is no other."""


class Recipe(Resolver, Protocol):
    name: str

    def fit(self, subject: BuildRequest) -> Fit: ...

    def steps(self, environment: Environment) -> Steps: ...
