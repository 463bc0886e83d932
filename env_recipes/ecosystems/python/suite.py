"""Decide how a project's tests are run: by which runner, from which folder and with which options."""

import posixpath
import re
import shlex
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from pydantic import TypeAdapter

from env_recipes.commands import Command
from env_recipes.ecosystems.files import folders_above, join
from env_recipes.ecosystems.python import django_layout
from env_recipes.ecosystems.python.command_lines import arguments, tox_commands, without_interpreter
from env_recipes.ecosystems.python.manifests import Manifests
from env_recipes.recipe import BuildRequest

# The rest choose tests, run them in parallel, measure them or shape the output.
_PYTEST_VALUES = ("-c", "--config-file", "-o", "--override-ini", "-p", "--ds", "--dc", "--import-mode")
_PYTEST_KEPT = (*_PYTEST_VALUES, "--asyncio-mode", "--nomigrations", "--no-migrations")
_PYTEST_DROPPED = ("-k", "-m", "-n", "-W", "--cov", "--cov-config", "--ignore", "--deselect", "--rootdir")
_DJANGO_KEPT = ("--settings", "--configuration", "--pythonpath", "--testrunner", "-p", "--pattern")
_DJANGO_DROPPED = ("-k", "-v", "--verbosity", "--tag", "--exclude-tag", "-t", "--top-level-directory")
_MEASURES = re.compile(r"addopts=.*|(pytest_)?(cov|xdist|randomly)(\..*)?")
_MIXED_FILES = ("pyproject.toml", "setup.cfg")


@dataclass(frozen=True)
class Suite:
    framework: str
    """pytest, unittest or django."""
    folder: str
    """Where it runs, from the top of the repository."""
    program: tuple[str, ...] = ()
    """For Django: what follows `python`, such as `manage.py test` or `-m django test`."""
    options: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    """What the project gives its runner to find the tests by. Only agents are told."""
    settings: str = ""
    """Django's settings module, where a variable must name it."""
    settings_file: tuple[str, str] | None = None
    """The path and text of a file that pytest is pointed to. No submission may change it."""
    passed_over: tuple[str, ...] = ()
    """Test files that this environment cannot run."""

    @property
    def command(self) -> str:
        default = ("manage.py", "test") if self.framework == "django" else ("-m", self.framework)
        return shlex.join(["python", *(self.program or default), *self.labels, *self.options])


STORED = TypeAdapter(Suite)


def suite_for(subject: BuildRequest, fix: Manifests, locked: Collection[str], wanted: str | None) -> Suite:
    """`wanted` is a framework that a repair asks for."""
    tests = [path for path in subject.tests if path.endswith(".py")]
    named = _named(subject.commands, fix, tests)
    in_tox = [each for each in _named(list(tox_commands(fix)), fix, tests) if each.framework == "django"]
    settings = subject.variables.get(django_layout.SETTINGS) or django_layout.settings_in_tox(fix)
    django = [*in_tox, *_by_layout(fix, tests, settings)]
    pytest = Suite("pytest", fix.root)
    prefers_pytest = "pytest-django" in locked or _conftest_sets_up_django(fix.top, tests)
    ranked = [*named, *([pytest, *django] if prefers_pytest else [*django, pytest])]
    ranked.append(Suite("unittest", fix.root))
    chosen = next((each for each in ranked if each.framework == wanted), ranked[0])
    return replace(chosen, settings=settings)


def _conftest_sets_up_django(top: Manifests, tests: Sequence[str]) -> bool:
    folders = {folder for path in tests for folder in folders_above(path)}
    return any("django.setup()" in top.text(join(folder, "conftest.py")) for folder in folders)


def _by_layout(fix: Manifests, tests: Sequence[str], settings: str) -> list[Suite]:
    if script := django_layout.script_for(fix, tests):
        folder, name = posixpath.split(join(fix.root, script))
        if name != "manage.py":
            return [Suite("django", fix.root, (script,))]
        if fix.top.has(join(folder, "__init__.py")) or not all(
            path.startswith(f"{folder}/") for path in tests
        ):
            return [Suite("django", fix.root, (script, "test"))]
        return [Suite("django", folder, (name, "test"))]
    uses_pytest = any("pytest" in line for line in map(str, tox_commands(fix)))
    return [Suite("django", fix.root, ("-m", "django", "test"))] if settings and not uses_pytest else []


def _named(commands: Sequence[Command], fix: Manifests, tests: Sequence[str]) -> list[Suite]:
    """Those that reach the most of these tests come first."""
    found = list(filter(None, (_read(without_interpreter(each), fix, tests) for each in commands)))

    def reach(suite: Suite) -> int:
        places = [
            join(suite.folder, label.replace(".", "/") if "/" not in label else label)
            for label in suite.labels
        ]
        places = places or [suite.folder]
        depths = (
            max(
                (len(place) + 1 for place in places if f"{path}/".startswith(f"{place}/".lstrip("/"))),
                default=0,
            )
            for path in tests
        )
        return sum(depths)

    return sorted(found, key=reach, reverse=True)


def _read(command: Command, fix: Manifests, tests: Sequence[str]) -> Suite | None:
    top = fix.top
    if command.program in ("pytest", "py.test"):
        return _pytest(command, fix, tests)
    script = top.text(command.path(command.words[0])) if command.program.endswith(".py") else ""
    is_test = "test" in command.words[1:]
    if is_test and command.program in ("django", "django-admin", "django-admin.py"):
        program: tuple[str, ...] = ("-m", "django", "test")
    elif is_test and django_layout.manages(script):
        program = (posixpath.normpath(command.words[0]), "test")
    elif command.program != "manage.py" and django_layout.runs_tests(script):
        program = (posixpath.normpath(command.words[0]),)
    else:
        return None
    given = list(arguments(command.words[1:], (*_DJANGO_KEPT, *_DJANGO_DROPPED)))
    if is_test:
        given = [pair for index, pair in enumerate(given) if index != given.index(("", "test"))]
    options = [_spelt(option, value) for option, value in given if option in _DJANGO_KEPT]
    labels = [value for option, value in given if not option and re.fullmatch(r"[A-Za-z_][\w./]*", value)]
    return Suite(
        "django", command.folder, program, tuple(options), tuple(each for each in labels if each != "auto")
    )


def _pytest(command: Command, fix: Manifests, tests: Sequence[str]) -> Suite:
    top = fix.top
    holds_tests = all(path.startswith(f"{command.folder}/") for path in tests)
    folder = command.folder if holds_tests and len(command.folder) > len(fix.root) else fix.root
    conftests = "".join(top.text(path) for path in top.paths if posixpath.basename(path) == "conftest.py")
    own_flags = _own_options(conftests, with_values=False)
    own_values = _own_options(conftests, with_values=True)

    def from_folder(word: str) -> str:
        return posixpath.relpath(f"/{command.path(word)}", f"/{folder}")

    options, labels, settings_file = [], [], None
    with_values = (*_PYTEST_VALUES, "--asyncio-mode", *_PYTEST_DROPPED, *own_values)
    for option, value in arguments(command.words[1:], with_values):
        if option in ("-c", "--config-file"):
            if top.has(path := command.path(value)):
                options += ["-c", from_folder(value)]
                settings_file = None if posixpath.basename(path) in _MIXED_FILES else (path, top.text(path))
        elif option in (*_PYTEST_KEPT, *own_flags, *own_values) and not _MEASURES.fullmatch(value):
            options += [option, value] if option == "-p" else [_spelt(option, value)]
        elif not option and any(path.startswith(f"{command.path(value)}/") for path in top.paths):
            labels.append(from_folder(value))
    return Suite("pytest", folder, (), tuple(options), tuple(labels), settings_file=settings_file)


def _own_options(conftests: str, *, with_values: bool) -> list[str]:
    """Those that the project adds to pytest, such as `--run-slow`."""
    calls = re.findall(
        r"""addoption\(\s*["'](--[\w-]+)["']((?:(?!addoption\().){0,300})""", conftests, re.DOTALL
    )
    return [name for name, rest in calls if with_values != bool(re.search("store_(true|false|const)", rest))]


def _spelt(option: str, value: str) -> str:
    option = {"-p": "--pattern", "-o": "--override-ini"}.get(option, option)
    return f"{option}={value}" if value else option
