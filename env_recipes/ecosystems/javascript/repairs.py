"""The repairs for a JavaScript environment, in the order to try them. None is for a particular project."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from env_recipes.causes import unreachable_dependency
from env_recipes.ecosystems.javascript.outside import at
from env_recipes.ecosystems.repairs import first_untried, values
from env_recipes.recipe import BuildProblem

EXACT_DATE = "exact-date"
LATER_DEPENDENCIES = "later-dependencies"
UNDATED = "undated"
REFRESH_LOCK = "refresh-lock"
IGNORE_LOCK = "ignore-lock"
INSTALL_SCRIPTS = "install-scripts"
COMPILER = "compiler"
BUILD = "build"
BUILD_DESPITE_ERRORS = "build-despite-errors"
ADD = "add:"
COMMAND = "command:"
NODE = "node:"
WITHOUT = "without:"

_MOST_REPAIRS = 10
_MISSING = re.compile(
    r"""(?:Cannot find (?:module|package|dependency)"""
    r"""|Failed to (?:resolve (?:import|entry for package)|load url))\s+['"]?([^'"\s]+)"""
)
_PACKAGE_NAME = re.compile(r"(@[a-z0-9][\w.-]*/)?[a-z0-9][\w.-]*")
# Those that gained parts, such as `fs/promises`, which an older Node lacks.
_BUILT_IN = ("assert", "dns", "fs", "path", "readline", "stream", "timers", "util")
_FOR_ONE_PLATFORM = re.compile(r"linux-(x64|arm64)")
_NEEDS_ITS_SCRIPT = re.compile(
    r"bindings file|\.node['\"]|(not|to) install correctly|postinstall|native build"
    r"|spawn\w* \S*node_modules/\S+ ENOENT"
)
_WARNING = re.compile(r"(?i)\W*(npm )?warn")
_NEEDS_COMPILER = re.compile(r"gyp ERR!")
_FROM_NODE = re.compile(
    r"npm (ERR!|error)|ERR_PNPM|YN\d{4}|yarn (install|run) v|gyp ERR!|node_modules/|nodejs=|node:internal"
)
_NEEDS_ANOTHER_NODE = re.compile(r"ERR_OSSL|ERR_REQUIRE_ESM|SyntaxError|is not a function|Node\.js version")
_STALE_LOCK = re.compile(
    r"in sync|OUTDATED_LOCKFILE|LOCKFILE_CONFIG_MISMATCH|needs to be updated|would have been modified"
)


@dataclass(frozen=True)
class Choices:
    """What repairs can vary for one fix."""

    nodes: Sequence[int]
    has_lock: bool
    known_names: Collection[str]
    """Its own packages and folders, and what it already depends on: none is looked for in a registry."""
    outside: Mapping[str, str]
    """The place of each dependency that no registry holds."""
    commands: int = 0
    can_build: bool = False


def next_repair(choices: Choices, repairs: Sequence[str], trouble: BuildProblem) -> str | None:
    if trouble.stage == "no_flip":
        return None
    if trouble.step in ("resolve", "install"):
        if repair := first_untried(_for_outside(choices, trouble), repairs, _MOST_REPAIRS):
            return repair
    elif _needs_what_is_left_out(choices, repairs, trouble.log):
        return None
    is_dated = not choices.has_lock or IGNORE_LOCK in repairs
    candidates = _for_tests(choices, trouble.log, is_dated) if trouble.stage == "tests" else None
    return first_untried(candidates or _for_step(choices, trouble, is_dated), repairs, _MOST_REPAIRS)


def next_companion_repair(choices: Choices, repairs: Sequence[str], trouble: BuildProblem) -> str | None:
    """Most trouble is the other ecosystem's, so only what Node's tools report is taken up."""
    if trouble.stage == "no_flip" or not _FROM_NODE.search(trouble.log):
        return None
    if trouble.stage == "build" and trouble.step != "build":
        return next_repair(choices, repairs, trouble)
    candidates = list(_for_dependencies(choices, trouble.log))
    if trouble.stage == "build" and _NEEDS_ANOTHER_NODE.search(trouble.log):
        candidates += _neighbours(choices)
    return first_untried(candidates, repairs, _MOST_REPAIRS)


def _for_outside(choices: Choices, trouble: BuildProblem) -> Iterator[str]:
    """A whole host that does not answer, or else the one place that the log complains of."""
    no_route = unreachable_dependency(trouble.log, trouble.step)
    complaints = "\n".join(line for line in trouble.log.splitlines() if not _WARNING.match(line))
    for place in choices.outside.values():
        host, _, path = place.partition("/")
        if no_route.endswith((f" {host}", f".{host}")):
            yield WITHOUT + host
        elif host in complaints and path in complaints:
            yield WITHOUT + place


def _needs_what_is_left_out(choices: Choices, repairs: Sequence[str], log: str) -> bool:
    left_out = at(choices.outside, values(repairs, WITHOUT))
    return any(f"{missing}/".startswith(f"{name}/") for missing in _MISSING.findall(log) for name in left_out)


def _neighbours(choices: Choices) -> list[str]:
    return [f"{NODE}{major}" for major in choices.nodes[1:3]]


def _for_step(choices: Choices, trouble: BuildProblem, is_dated: bool) -> Iterator[str]:
    """From the least change to the greatest."""
    if trouble.step == "build":
        yield from _for_dependencies(choices, trouble.log)
        yield BUILD_DESPITE_ERRORS
    elif trouble.step != "toolchain":
        if _NEEDS_COMPILER.search(trouble.log):
            yield COMPILER
        if not is_dated:
            if _STALE_LOCK.search(trouble.log):
                yield REFRESH_LOCK
            yield IGNORE_LOCK
        yield from (EXACT_DATE, LATER_DEPENDENCIES, UNDATED)
    yield from _neighbours(choices)


def _for_tests(choices: Choices, log: str, is_dated: bool) -> Iterator[str]:
    if choices.can_build and _MISSING.search(log):
        yield BUILD
    yield from _for_dependencies(choices, log)
    if choices.can_build and "error TS" in log:  # The base's tests may not compile with the fix.
        yield BUILD_DESPITE_ERRORS
    yield from (f"{COMMAND}{index}" for index in range(1, min(choices.commands, 3)))
    if choices.commands > 1:
        yield f"{COMMAND}0"  # The repairs that follow start again from the likeliest.
    if is_dated:
        yield EXACT_DATE
    yield from _neighbours(choices)
    if choices.can_build:
        yield BUILD


def _for_dependencies(choices: Choices, log: str) -> Iterator[str]:
    if _NEEDS_ITS_SCRIPT.search(log):
        yield INSTALL_SCRIPTS
        if unreachable_dependency(log, ""):  # What could not be downloaded can often be compiled.
            yield COMPILER
    for missing in dict.fromkeys(_MISSING.findall(log)):
        name = _PACKAGE_NAME.match(missing)
        if name and _FOR_ONE_PLATFORM.search(name[0]):  # The lock was made on another system.
            yield IGNORE_LOCK
        elif name and ":" not in missing and name[0] not in (*choices.known_names, *_BUILT_IN):
            yield ADD + name[0]
