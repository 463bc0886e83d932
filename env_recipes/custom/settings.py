"""A `[[recipes]]` table of fixmill.toml."""

import re
from datetime import date
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveInt,
    field_validator,
    model_validator,
)

from env_recipes.commands import Command
from env_recipes.custom.service_settings import ServiceSettings
from env_recipes.custom.services import service_for, system_packages_for
from env_recipes.patterns import Patterns
from env_recipes.preparation import Preparation, Server

_VARIABLE = re.compile(r"[A-Za-z_]\w*", re.ASCII)
PACKAGE_NAME = re.compile(r"[a-z0-9][\w.+:=~-]*")
USUAL_MEGABYTES, USUAL_MINUTES = 1000, 5
REPORT_FORMATS = ("junit", "tap", "exit_code")
"""Any other `report` names a reader of console output."""


def _inside_the_repository(path: str) -> str:
    parts = [part for part in path.replace("\\", "/").split("/") if part not in ("", ".")]
    if ".." in parts:
        raise ValueError("name a place inside the repository")
    return "/".join(parts)


def _exact_path(path: str) -> str:
    if "*" in path or not _inside_the_repository(path):
        raise ValueError("name a file or a folder, not a pattern")
    return _inside_the_repository(path)


def _expression(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"it is not a regular expression ({error})") from error
    return pattern


def _one_command(line: str) -> str:
    Command.parse(line)
    return line


def _known_report(name: str) -> str:
    if name not in REPORT_FORMATS:
        from env_recipes.runners.consoles import console_named

        console_named(name)
    return name


def _check_suite(test: str, report: str, test_files: tuple[str, ...]) -> None:
    if not test_files:
        raise ValueError("`test` needs `test_files`, the patterns of the files that it can run")
    if report == "junit" and "{report}" not in test:
        raise ValueError("a JUnit `test` must write its report to {report}")
    if report not in REPORT_FORMATS and "{file}" not in test:
        raise ValueError(f"a `test` that {report} reads must run {{file}}")


_Path = Annotated[str, AfterValidator(_exact_path)]
_Versions = Annotated[
    tuple[str, ...],
    BeforeValidator(lambda given: (given,) if isinstance(given, str) else given, tuple[str, ...] | str),
]
_Report = Annotated[str, AfterValidator(_known_report)]


class LayerSettings(BaseModel):
    """Commits share a layer for as long as all of this stays the same."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    files: tuple[_Path, ...] = Field(
        default=(), description="The paths of the files and folders that the layer depends on."
    )
    lines: dict[_Path, Annotated[str, AfterValidator(_expression)]] = Field(
        default={},
        description="For a path, a regular expression. The layer depends only on the text that it, or "
        "its groups, match in that file.",
    )
    megabytes: PositiveInt = Field(
        default=USUAL_MEGABYTES, description="The layer's expected size, which `validate --plan` uses."
    )
    minutes: PositiveInt = Field(
        default=USUAL_MINUTES, description="The layer's expected build time, which `validate --plan` uses."
    )

    @model_validator(mode="after")
    def _depends_on_something(self) -> Self:
        if not (self.files or self.lines):
            raise ValueError("a layer needs `files` or `lines`")
        return self


class ProvisionSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    online: str = Field(
        description="A script that runs with sudo on your machine's network. It must start no server."
    )
    offline: str = Field(
        default="", description="A script that runs next, with sudo and the services but no network."
    )
    layers: tuple[LayerSettings, ...] = Field(
        default=(),
        max_length=8,
        description="What the scripts depend on, so that commits can share their result. Each layer is "
        "built on the one before.",
    )


class SuiteSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    test: str = Field(description="A command that runs the tests in {file}, as in a recipe.")
    report: _Report = Field(default="exit_code", description="How that command reports its results.")
    test_files: Patterns = Field(default=(), description="Patterns of the files that it can run.")

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        _check_suite(self.test, self.report, self.test_files)
        return self


class RecipeSettings(BaseModel):
    """It adds to the recipe that fixmill detects or, with `install` or `provision`, replaces it."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    paths: Patterns = Field(
        default=(),
        description="The recipe is for fixes whose tests match these patterns. By default it is for all.",
    )
    since: date | str | None = Field(
        default=None, description="The first day or commit that the recipe is for."
    )
    until: date | str | None = Field(
        default=None, description="The last day or commit that the recipe is for."
    )
    root: str = Field(
        default="", description="The folder of the repository in which the recipe's commands run."
    )
    image: str | None = Field(default=None, description="A Docker image to start from.")
    dockerfile: str | None = Field(
        default=None, description="A Dockerfile to start from, by its path in the bench."
    )
    system_packages: tuple[str, ...] = Field(
        default=(), description="Debian packages to install. This needs Docker."
    )
    optional_packages: tuple[str, ...] = Field(
        default=(),
        description="Debian packages that Docker installs if they exist. bubblewrap shows the host's.",
    )
    tools: tuple[str, ...] = Field(
        default=(), description='conda-forge packages to install, such as "python=3.12".'
    )
    read_ci: bool = Field(
        default=True,
        description="Whether to read each commit's CI files as well. If false, the recipe takes their place.",
    )
    versions: dict[Literal["python", "node", "go", "java", "rust"], _Versions] = Field(
        default={}, description='The language versions to prefer, such as { node = ["20", "22"] }.'
    )
    commands: tuple[Annotated[str, AfterValidator(_one_command)], ...] = Field(
        default=(), description="The project's install and test commands. They are read for their options."
    )
    companions: tuple[_Path, ...] = Field(
        default=(), description='Manifests of other ecosystems to install too, such as "web/package.json".'
    )
    repairs: tuple[str, ...] = Field(
        default=(),
        description='Repairs to apply from the start. For example, "add:requests" installs a missing '
        "package.",
    )
    skip_repairs: tuple[str, ...] = Field(
        default=(), description='Repairs that fixmill must never try, such as "add".'
    )
    environment_files: Patterns = Field(default=(), description="Patterns of the files that `install` reads.")
    install: str | None = Field(
        default=None,
        description="A command that installs the dependencies. It has the network, and sees only the "
        "`environment_files`.",
    )
    install_secrets: tuple[str, ...] = Field(
        default=(),
        description="The names of environment variables on your machine that `install`, and nothing "
        "else, gets.",
    )
    provision: ProvisionSettings | None = Field(
        default=None,
        description="Scripts that set up the whole system from a checkout, with sudo. This needs Docker.",
    )
    build: str = Field(
        default="",
        description="A command that builds the project. It runs offline in the checkout, with the "
        "services running.",
    )
    build_inputs: Patterns = Field(default=(), description="A change to these files runs `build` again.")
    prepare: tuple[Preparation, ...] = Field(
        default=(),
        description="Commands that run after `build`, such as migrations. One that fails matters only "
        "if the tests then fail.",
    )
    servers: tuple[Server, ...] = Field(
        default=(), description="Tables for the project's own servers, started before each run of the tests."
    )
    runner: Literal["pytest", "unittest", "django"] | None = Field(
        default=None, description="A built-in runner, in place of `test`."
    )
    test: str | None = Field(
        default=None,
        description="A command that runs the tests in {file}, and writes their results to {report}.",
    )
    report: _Report = Field(
        default="exit_code",
        description='How `test` reports its results: "junit", "tap", "exit_code", or the name of a '
        "reader of its output.",
    )
    test_files: Patterns = Field(default=(), description="Patterns of the files that `test` can run.")
    suites: tuple[SuiteSettings, ...] = Field(
        default=(), description="For several runners: tables with `test`, `report` and `test_files`."
    )
    variables: dict[str, str] = Field(
        default={},
        description="Environment variables for every step. Agents see them, so put no secrets here.",
    )
    test_variables: dict[str, str] = Field(
        default={},
        description="Environment variables for the tests and agents, but not for installing dependencies.",
    )
    services: tuple[str | ServiceSettings, ...] = Field(
        default=(),
        description='Servers to start in the sandbox. Each is "postgresql", "mysql", "redis", "smtp" or'
        ' "memcached" (which needs Docker), an address such as '
        '"postgresql://user:password@db/name", or a table.',
    )
    published_as: tuple[str, ...] = Field(
        default=(),
        description="The names under which the project is published. Installed copies of it are hidden "
        "from agents.",
    )

    @property
    def replaces_detection(self) -> bool:
        return self.install is not None or self.provision is not None

    @property
    def has_runner(self) -> bool:
        """With one, it needs nothing to be detected."""
        return bool(self.runner or self.test or self.suites)

    @property
    def only_informs(self) -> bool:
        """It leaves every step to the recipes that are detected."""
        return self.model_dump(exclude_defaults=True).keys() <= {"versions", "commands", "companions"}

    @property
    def all_system_packages(self) -> tuple[str, ...]:
        return (*self.system_packages, *system_packages_for(self.services))

    @property
    def needs_docker(self) -> bool:
        return bool(self.image or self.dockerfile or self.all_system_packages or self.provision)

    @property
    def all_suites(self) -> tuple[SuiteSettings, ...]:
        if self.test:
            return (SuiteSettings(test=self.test, report=self.report, test_files=self.test_files),)
        return self.suites

    @field_validator("root")
    @classmethod
    def _plain_root(cls, root: str) -> str:
        return _inside_the_repository(root)

    @field_validator("since", "until")
    @classmethod
    def _quoted_date(cls, bound: date | str | None) -> date | str | None:
        is_date = isinstance(bound, str) and re.fullmatch(r"\d{4}-\d\d-\d\d", bound)
        return date.fromisoformat(str(bound)) if is_date else bound

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        names = [*self.variables, *self.test_variables, *self.install_secrets]
        names += [name for service in self.services for name in service_for(service).variables]
        runners = sum(map(bool, (self.runner, self.test, self.suites)))
        problems = {
            "give `image` or `dockerfile`, not both": self.image and self.dockerfile,
            "give only one of `runner`, `test` and `suites`": runners > 1,
            "`install` and `provision` replace what is detected, so give `test` or `runner` too": (
                self.replaces_detection and not self.has_runner
            ),
            "`report` goes with `test`": self.report != "exit_code" and not self.test,
            "`environment_files` go with `install`": self.environment_files and self.install is None,
            "a variable's name is letters, digits and _": not all(map(_VARIABLE.fullmatch, names)),
            "a system package's name has no spaces, and starts with a letter or digit": not all(
                map(PACKAGE_NAME.fullmatch, (*self.system_packages, *self.optional_packages))
            ),
        }
        for problem, applies in problems.items():
            if applies:
                raise ValueError(problem)
        if self.test:
            _check_suite(self.test, self.report, self.test_files)
        return self
