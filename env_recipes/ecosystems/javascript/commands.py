"""Find how a package runs its tests, from its CI and its scripts, none of which is run for grading."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from env_recipes.commands import Command as CiCommand
from env_recipes.ecosystems.javascript.packages import Package

_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=([^$`]*)")
_PROGRAM = re.compile(r"(?:.*/)?_?(jest|vitest|mocha|ts-mocha)(?:\.[cm]?js)?")
_TEST_SCRIPT = re.compile(r"(tests?|unit|spec|jest|mocha|vitest|e2e|playwright)([:_-].*)?")
_NOT_UNIT_TESTS = re.compile(r"watch|e2e|browser|integration|debug|update|bench|cov|types?\b")
BUILD_SCRIPT = re.compile(r"(build|compile|bundle|generate)([:_-].*)?")
_COMPILERS = ("tsc", "babel", "rollup", "tsup", "unbuild", "swc", "esbuild")
_IMPORTS = {"node": rb"node:test", "vitest": rb"vitest", "jest": rb"@jest/globals"}

# These runners keep only these options; True where a value follows.
_KEPT = {
    "jest": {
        **dict.fromkeys(("-c", "--config", "--env", "--testEnvironment", "--rootDir", "--testTimeout"), True),
        **dict.fromkeys(
            ("--setupFiles", "--setupFilesAfterEnv", "--preset", "--testMatch", "--testRegex"), True
        ),
    },
    "vitest": {
        **dict.fromkeys(("-c", "--config", "--environment", "--pool", "--project", "--mode"), True),
        **dict.fromkeys(("--testTimeout", "--test-timeout", "--workspace"), True),
        **dict.fromkeys(("--globals", "--dom", "--no-threads"), False),
    },
    "playwright": dict.fromkeys(("-c", "--config"), True),
}
# Mocha and Node keep all but these.
_DROPPED = re.compile(
    r"-[RObwpjgfiG]|--(reporter.*|bail|watch.*|parallel|jobs|f?grep|invert|growl|inspect.*|forbid-.*|colors?)"
    r"|--test(-(reporter.*|concurrency|coverage.*|name-pattern|skip-pattern|update-snapshots|only|shard))?"
    r"|--(experimental-)?test-(isolation|coverage)"
)
_TAKES_A_VALUE = re.compile(
    r"-[ROjgfrtsunC]|--(reporter.*|jobs|f?grep|watch-.*|require|import|(experimental-)?loader|timeouts?|slow|ui"
    r"|config|package|opts|file|extension|ignore|exclude|retries|compilers|globals?|node-option|conditions"
    r"|env-file.*|test-(reporter.*|concurrency|timeout|.*-pattern|coverage-.*|shard|isolation))"
)


@dataclass(frozen=True)
class Command:
    runner: str
    arguments: tuple[str, ...] = ()
    node_flags: tuple[str, ...] = ()
    variables: dict[str, str] = field(default_factory=dict)
    targets: tuple[str, ...] = ()
    """The files, folders and patterns that it names."""
    builds: tuple[str, ...] = ()
    """The commands that build before it."""
    wrapper: str = ""


def commands(
    package: Package, test_sources: Sequence[bytes], in_ci: Sequence[CiCommand] = ()
) -> list[Command]:
    """The likeliest to run these tests first."""
    names = sorted(
        filter(_TEST_SCRIPT.fullmatch, package.scripts),
        key=lambda name: (name != "test", bool(_NOT_UNIT_TESTS.search(name)), name),
    )
    # A script comes before its expansion, which lacks its variables and builds.
    lines = sorted(
        (each.words for each in in_ci if each.folder == package.folder),
        key=lambda words: not _called_scripts(list(words), package.scripts),
    )
    found: list[Command] = []
    for script in (*map(shlex.join, lines), *(shlex.join(["npm", "run", name]) for name in names)):
        # Of several runs in one script, the one that names the least is the whole suite.
        found += sorted(
            _in_script(package, script), key=lambda each: (len(each.targets), len(each.variables))
        )
    declared = package.dependencies()
    found += [Command(runner) for runner in ("vitest", "jest", "mocha") if runner in declared]
    if "react-scripts" in declared:
        found.append(Command("jest", wrapper="react-scripts"))
    if "@playwright/test" in declared:
        found.append(Command("playwright"))
    imported = [
        runner
        for runner, module in _IMPORTS.items()
        if any(re.search(rb"""(from|require\()\s*['"]%s['"]""" % module, text) for text in test_sources)
    ]
    if "node" in imported:
        found.append(Command("node"))
    distinct: dict[object, Command] = {}
    for command in found:
        if not imported or command.runner in (*imported, "playwright"):
            distinct.setdefault(
                (command.runner, command.wrapper, command.arguments, command.node_flags), command
            )
    return list(distinct.values())


def _in_script(package: Package, script: str) -> Iterator[Command]:
    builds: list[str] = []
    for variables, words in _steps(package.scripts, script, {}, ()):
        if command := _parse(words):
            yield replace(command, variables=variables, builds=tuple(builds))
        elif words[:2] == ["npm", "run"] or (words[0] in _COMPILERS and "--noEmit" not in words):
            builds.append(shlex.join(words))


def _steps(
    scripts: dict[str, str], script: str, inherited: dict[str, str], callers: tuple[str, ...]
) -> Iterator[tuple[dict[str, str], list[str]]]:
    """Each simple command, with the scripts that it calls written out, except those that build."""
    for words in _simple_commands(script):
        variables = dict(inherited)
        while words and (words[0] in ("cross-env", "env", "npx") or re.match(r"\w+=", words[0])):
            if assignment := _ASSIGNMENT.fullmatch(words.pop(0)):
                variables[assignment[1]] = assignment[2]
        called = _called_scripts(words, scripts)
        for other in called:
            if BUILD_SCRIPT.fullmatch(other):
                yield variables, ["npm", "run", other]
            elif other not in callers:
                passed = shlex.join(word for word in words[words.index(other) + 1 :] if word != "--")
                arguments = passed if len(called) == 1 else ""
                text = f"{scripts.get(f'pre{other}', '')} ; {scripts[other]} {arguments}"
                yield from _steps(scripts, text, variables, (*callers, other))
        if words and not called and words[:2] != ["npm", "run"]:
            yield variables, words


def _simple_commands(script: str) -> Iterator[list[str]]:
    lexer = shlex.shlex(script, posix=True, punctuation_chars=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    words: list[str] = []
    try:
        for word in lexer:
            if word.strip("&|;()<>"):
                words.append(word)
            else:
                yield words
                words = []
    except ValueError:  # An open quote.
        return
    yield words


def _called_scripts(words: list[str], scripts: dict[str, str]) -> list[str]:
    names = [word for word in words[1:] if word not in ("run", "run-script") and not word.startswith("-")]
    if words[:1] in (["run-s"], ["run-p"], ["npm-run-all"]):
        return [name for name in names if name in scripts]
    for at, word in enumerate(words):  # After a wrapper such as `nyc`, too.
        if word in ("npm", "pnpm", "yarn") or words[at : at + 2] == ["node", "--run"]:
            return [name for name in names[at : at + 1] if name in scripts]
    return []


def _parse(words: list[str]) -> Command | None:
    for at, word in enumerate(words):
        program = posixpath.basename(word)
        if program in ("node", "tsx") and "--test" in words[at:]:
            flags, targets = _all_but_dropped(words[at + 1 :])
            loader = ("--import", "tsx") if program == "tsx" else ()
            return Command("node", node_flags=(*loader, *flags), targets=targets)
        if program in ("playwright", "react-scripts") and "test" in words[at + 1 :]:
            rest = words[words.index("test", at) + 1 :]
            if program == "react-scripts":
                return replace(_runner_command("jest", rest), wrapper=program)
            # Its launcher reads the path from the second word.
            kept = CiCommand(_runner_command(program, rest).arguments or ("",)).values("-c", "--config")
            return Command(program, ("--config", kept[-1]) if kept else ())
        if match := _PROGRAM.fullmatch(word):
            is_installed = not {"install", "i", "add"}.isdisjoint(words[:at])
            if is_installed or words[0] in ("eslint", "prettier", "rimraf", "rm", "echo", "mkdir", "cp"):
                return None
            node_flags = (
                _all_but_dropped(words[words.index("node") + 1 : at])[0] if "node" in words[:at] else ()
            )
            return replace(_runner_command(match[1], words[at + 1 :]), node_flags=node_flags)
    return None


def _runner_command(program: str, words: list[str]) -> Command:
    if program.endswith("mocha"):
        flags, targets = _all_but_dropped(words)
        loader = ("--require", "ts-node/register/transpile-only") if program == "ts-mocha" else ()
        return Command("mocha", (*loader, *flags, *targets), targets=targets)
    kept, named, rest = [], [], iter(words)
    for word in rest:
        option, has_value, _ = word.partition("=")
        if option in _KEPT[program]:
            kept += [word, next(rest, "")] if _KEPT[program][option] and not has_value else [word]
        elif not word.startswith("-") and word != "run":
            named.append(word)
    return Command(program, tuple(kept), targets=tuple(named))


def _all_but_dropped(words: list[str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The options to keep, and the words that are not options."""
    flags, targets, rest = [], [], iter(words)
    for word in rest:
        option, has_value, _ = word.partition("=")
        if not word.startswith("-"):
            targets.append(word)
            continue
        value = [next(rest, "")] if _TAKES_A_VALUE.fullmatch(option) and not has_value else []
        if not _DROPPED.fullmatch(option) and word != "--":
            flags += [word, *value]
    return tuple(flags), tuple(targets)
