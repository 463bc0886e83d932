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


class ServiceSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str = Field(pattern=r"^[\w-]+$", description="Its data folder is $DATA, under this name.")
    tools: tuple[str, ...] = Field(default=(), description="conda-forge packages that it needs.")
    create: str = Field(default="", description="A command that fills the empty $DATA.")
    start: str = Field(description="A command that runs it in the foreground.")
    ready: str = Field(description="A command that succeeds once it answers.")
    stop: str = Field(default="", description="A command that ends it cleanly; by default, SIGTERM.")
    variables: dict[str, str] = Field(default={}, description="How tests and agents find it.")
    hosts: tuple[Annotated[str, Field(pattern=r"^[\w.-]+$")], ...] = Field(
        default=(), description="Host names that lead to it, beside localhost."
    )


class LayerSettings(BaseModel):
    """Commits share a layer for as long as all of this stays the same."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    files: tuple[_Path, ...] = Field(default=(), description="Files and folders, by path.")
    lines: dict[_Path, Annotated[str, AfterValidator(_expression)]] = Field(
        default={}, description="By path, a regular expression: only what it matches, or its groups, counts."
    )
    megabytes: PositiveInt = Field(
        default=USUAL_MEGABYTES, description="Its expected size, for `validate --plan`."
    )
    minutes: PositiveInt = Field(default=USUAL_MINUTES, description="Its expected time, likewise.")

    @model_validator(mode="after")
    def _depends_on_something(self) -> Self:
        if not (self.files or self.lines):
            raise ValueError("a layer needs `files` or `lines`")
        return self


class ProvisionSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    online: str = Field(description="With sudo, on the host's network: it must start no server.")
    offline: str = Field(default="", description="Then with sudo and the services, and no network.")
    layers: tuple[LayerSettings, ...] = Field(
        default=(), max_length=8, description="What to share it by; each is provisioned on the one before."
    )


class SuiteSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    test: str
    report: _Report = "exit_code"
    test_files: Patterns = ()

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        _check_suite(self.test, self.report, self.test_files)
        return self


class RecipeSettings(BaseModel):
    """It adds to the recipe that fixmill detects or, with `install` or `provision`, replaces it."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    paths: Patterns = Field(default=(), description="It builds fixes whose tests match these patterns.")
    since: date | str | None = Field(default=None, description="The first day or commit that it is for.")
    until: date | str | None = Field(default=None, description="The last day or commit that it is for.")
    root: str = Field(default="", description="The folder in which its commands run.")
    image: str | None = Field(default=None, description="A Docker image to start from.")
    dockerfile: str | None = Field(
        default=None, description="A Dockerfile to start from, by its path in the bench."
    )
    system_packages: tuple[str, ...] = Field(default=(), description="Debian packages; they need Docker.")
    optional_packages: tuple[str, ...] = Field(
        default=(),
        description="Debian packages that Docker installs if they exist. bubblewrap shows the host's.",
    )
    tools: tuple[str, ...] = Field(default=(), description='conda-forge packages, such as "python=3.12".')
    read_ci: bool = Field(default=True, description="Whether it adds to what each commit's CI files say.")
    versions: dict[Literal["python", "node", "go", "java", "rust"], _Versions] = Field(
        default={}, description='Those to prefer, such as { node = ["20", "22"] }.'
    )
    commands: tuple[Annotated[str, AfterValidator(_one_command)], ...] = Field(
        default=(), description="The project's install and test commands. They are read for their options."
    )
    companions: tuple[_Path, ...] = Field(
        default=(), description='Manifests of other ecosystems to install too, such as "web/package.json".'
    )
    repairs: tuple[str, ...] = Field(default=(), description='Rungs to start from, such as "add:requests".')
    skip_repairs: tuple[str, ...] = Field(default=(), description='Rungs never to try, such as "add".')
    environment_files: Patterns = Field(default=(), description="Patterns of the files that `install` reads.")
    install: str | None = Field(
        default=None, description="Online, with only those files: installs dependencies."
    )
    install_secrets: tuple[str, ...] = Field(
        default=(), description="Host variables that only `install` gets."
    )
    provision: ProvisionSettings | None = Field(
        default=None, description="Sets up the system from a checkout, with sudo; it needs Docker."
    )
    build: str = Field(default="", description="Offline, in the checkout, with the services running.")
    build_inputs: Patterns = Field(default=(), description="A change to these files runs `build` again.")
    prepare: tuple[Preparation, ...] = Field(
        default=(), description="Commands, or tables, that follow `build`. If one fails, the tests decide."
    )
    servers: tuple[Server, ...] = Field(
        default=(), description="Tables for the project's own servers, started before each run of the tests."
    )
    runner: Literal["pytest", "unittest", "django"] | None = Field(
        default=None, description="A built-in runner, in place of `test`."
    )
    test: str | None = Field(default=None, description="Runs the tests in {file}, and writes {report}.")
    report: _Report = Field(
        default="exit_code",
        description='What `test` gives: "junit", "tap", "exit_code", or a named reader\'s.',
    )
    test_files: Patterns = Field(default=(), description="Patterns of the files that `test` can run.")
    suites: tuple[SuiteSettings, ...] = Field(
        default=(), description="For several runners: tables with `test`, `report` and `test_files`."
    )
    variables: dict[str, str] = Field(default={}, description="For every step. Agents see them: no secrets.")
    test_variables: dict[str, str] = Field(default={}, description="Likewise, but not for installing.")
    services: tuple[str | ServiceSettings, ...] = Field(
        default=(),
        description='"postgresql", "mysql", "redis", "smtp" or "memcached" (Docker); an address; or a table.',
    )
    published_as: tuple[str, ...] = Field(
        default=(), description="The project's package names, to hide copies."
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
        from env_recipes.own.services import system_packages_for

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
        from env_recipes.own.services import service_for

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
