"""Gather what a project needs to run and to be tested, from all the places where projects say so."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from env_recipes.ecosystems.python.manifests import Manifests, dig

_FOR_TESTS = re.compile(r"(^|[-_./])(unit-?)?(tests?|testing|pytest)($|[-_./])", re.IGNORECASE)
_FOR_DEVELOPMENT = re.compile(
    r"(^|[-_./])(dev|develop|development|ci|local|default)($|[-_./])", re.IGNORECASE
)
_NOT_FOR_TESTS = re.compile(
    r"(^|[-_./])(min|minimum|oldest|docs?|lint|typing|mypy|pyright)($|[-_./])", re.IGNORECASE
)
_FOR_RUNNING = re.compile(r"requirements(/(base|common|main|prod|production))?\.(txt|pip)")
_EXTRA_MARKER = re.compile(r"""extra\s*==\s*['"]([^'"]+)['"]""")
_FROM_A_BRANCH = re.compile(r"@ (git\+[^@]*|\S*([@/](main|master|develop|HEAD)\b|/refs/heads/).*)$")
_SELF = re.compile(r"(?:-e\s*)?\.(\[[^]]*\])?")
_FOLDER = re.compile(r"\s*(?:(?:-e|--editable)[\s=]*|(?=\.\.?/))([\w./-]+)(\[[^]]*\])?\s*(#.*)?")
_BARE_URL = re.compile(r"(?:(?:-e|--editable)[\s=]*)?((?:git\+\w+|git|https?)://[^\s#]+)(?:#(\S*))?(\s+;.*)?")
_OWN_NAME = "this-project"
UNNAMED = "unnamed-at-"
"""Begins the name that stands in for that of a package known only by its address."""


@dataclass(frozen=True)
class Metadata:
    """The build backend's account of the project."""

    name: str = ""
    requires: list[str] = field(default_factory=list)
    build_requires: list[str] = field(default_factory=list)


@cache
def name_of(requirement: str) -> str:
    return canonicalize_name(Requirement(requirement).name)


def _with_a_name(url: str, fragment: str) -> str:
    given = dict(parse_qsl(fragment))
    egg = re.match(r"[\w.-]+(\[.*\])?", given.pop("egg", ""))
    last = re.sub(r"(/archive/|@|\.git\b|\.zip|\.tar|-\d).*", "", urlsplit(url).path).rstrip("/")
    name = egg[0] if egg else UNNAMED + canonicalize_name(posixpath.basename(last))
    rest = "&".join(f"{key}={value}" for key, value in given.items())
    return f"{name} @ {'git+' if url.startswith('git:') else ''}{url}{'#' if rest else ''}{rest}"


def valid(lines: Iterable[Any]) -> list[str]:
    """The lines that are requirements, in one spelling. Options, paths and the like are passed over."""
    found = []
    for line in lines:
        text = re.sub(r"(^|\s)#.*|\s--\w.*", "", line).strip() if isinstance(line, str) else ""
        if match := _SELF.fullmatch(text):
            text = _OWN_NAME + (match[1] or "")
        elif match := _BARE_URL.fullmatch(text):
            text = _with_a_name(match[1], match[2] or "") + (match[3] or "")
        try:
            found.append(str(Requirement(text)))
        except InvalidRequirement:
            continue
    return found


class Needs:
    def __init__(self, manifests: Manifests, metadata: Metadata) -> None:
        self._manifests = manifests
        self._metadata = metadata
        project = dig(manifests.pyproject, "project")
        self.name = canonicalize_name(metadata.name) or manifests.name
        self._extras: dict[str, list[str]] = {"": valid(project.get("dependencies", []))}
        for extra, lines in dig(project, "optional-dependencies").items():
            self._extras[canonicalize_name(extra)] = valid(lines)
        for line in valid(metadata.requires):
            match = _EXTRA_MARKER.search(line)
            # uv evaluates what is left of the marker; the clause on the extra becomes one that always holds.
            plain = _EXTRA_MARKER.sub('os_name == "posix"', line).removesuffix('; os_name == "posix"').strip()
            self._extras.setdefault(canonicalize_name(match[1]) if match else "", []).append(plain)

    def to_run(self, extras: Iterable[str] = ()) -> list[str]:
        lines = list(self._extras[""])
        if not self._metadata.name:
            lines += _table(dig(self._manifests.pyproject, "tool", "poetry", "dependencies"))
            lines += _table(dig(self._manifests.toml("Pipfile"), "packages"))
        if not lines:
            for path in filter(_FOR_RUNNING.fullmatch, self._manifests.requirements_files):
                lines += self.file(path)
        return self.expand([*lines, *(f"{_OWN_NAME}[{extra}]" for extra in extras)])

    def to_test(self, *, everything: bool) -> list[str]:
        """The lists named for tests; those named for development only if there are none, or if asked."""
        groups = [
            (name, lines) for name, lines in self._groups() if lines and not _NOT_FOR_TESTS.search(name)
        ]
        chosen = [lines for name, lines in groups if _FOR_TESTS.search(name)]
        # Such a list tests against other projects' unreleased code, which has moved on since.
        chosen = [lines for lines in chosen if not any(map(_FROM_A_BRANCH.search, lines))] or chosen
        if everything or not chosen:
            chosen += [
                lines
                for name, lines in groups
                if _FOR_DEVELOPMENT.search(name) or _FOR_RUNNING.fullmatch(name)
            ]
        return self.expand(line for lines in chosen for line in lines)

    @property
    def extras(self) -> list[str]:
        return [*filter(None, self._extras), *dig(self._manifests.pyproject, "tool", "poetry", "extras")]

    def group(self, wanted: str) -> list[str]:
        """An extra or a group of dependencies, of any tool."""
        poetry = dig(self._manifests.pyproject, "tool", "poetry")
        optional = valid(dig(poetry, "extras", wanted))
        named = (
            lines for name, lines in self._groups() if canonicalize_name(name) == canonicalize_name(wanted)
        )
        return [line for lines in (optional, *named) for line in lines] if wanted else []

    def _groups(self) -> Iterator[tuple[str, list[str]]]:
        manifests, tool = self._manifests, dig(self._manifests.pyproject, "tool")
        yield from self._extras.items()
        for name in dig(manifests.pyproject, "dependency-groups"):
            yield name, self._dependency_group(name)
        for path in manifests.requirements_files:
            yield path, self.file(path)
        for name, group in dig(tool, "poetry", "group").items():
            yield name, _table(dig(group, "dependencies"))
        for name, lines in dig(tool, "pdm", "dev-dependencies").items():
            yield name, valid(lines)
        for name, group in dig(tool, "hatch", "envs").items():
            yield name, valid([*dig(group, "dependencies"), *dig(group, "extra-dependencies")])
        yield (
            "dev",
            _table(dig(tool, "poetry", "dev-dependencies")) + valid(dig(tool, "uv", "dev-dependencies")),
        )
        yield "dev", _table(dig(manifests.toml("Pipfile"), "dev-packages"))
        yield "tests", valid(manifests.setup_option("tests_require"))
        yield "tests", self._tox()

    def _dependency_group(self, name: str, seen: frozenset[str] = frozenset()) -> list[str]:
        groups = dig(self._manifests.pyproject, "dependency-groups")
        items: list[Any] = next(
            (items for key, items in groups.items() if canonicalize_name(key) == canonicalize_name(name)), []
        )
        included = {item.get("include-group", "") for item in items if isinstance(item, dict)} - seen
        return valid(items) + [
            line for other in sorted(included) for line in self._dependency_group(other, seen | {name})
        ]

    def file(self, path: str, seen: frozenset[str] = frozenset()) -> list[str]:
        return (
            []
            if path in seen
            else self._lines(self._manifests.text(path), posixpath.dirname(path), seen | {path})
        )

    def _lines(self, text: str, folder: str, seen: frozenset[str]) -> list[str]:
        lines = re.sub(r"\\\r?\n", " ", text).splitlines()
        found = valid(lines)
        for line in lines:
            if match := re.match(r"\s*(?:-r|--requirement)[\s=]*(\S+)", line):
                found += self.file(posixpath.normpath(posixpath.join(folder, match[1])), seen)
            elif (match := _FOLDER.fullmatch(line)) and (name := self._manifests.at(match[1]).name):
                found += valid([name + (match[2] or "")])
        return found

    def _tox(self) -> list[str]:
        """The default test environment. Lines for particular factors are not requirements, and fall away."""
        ini = self._manifests.ini("tox.ini").get("testenv", {})
        table = dig(self._manifests.pyproject, "tool", "tox", "env_run_base") or dig(
            self._manifests.toml("tox.toml"), "env_run_base"
        )

        def setting(name: str) -> list[str]:
            listed = [item for item in dig(table, name) if isinstance(item, str)]
            return [
                line.strip() for line in ini.get(name, "").replace("{toxinidir}/", "").splitlines()
            ] + listed

        lines = self._lines("\n".join(setting("deps")), "", frozenset())
        lines += valid(f".[{extras}]" for extras in setting("extras") if extras)
        return lines + [
            line for name in setting("dependency_groups") if name for line in self._dependency_group(name)
        ]

    def expand(self, lines: Iterable[str]) -> list[str]:
        """Replace the project's mentions of itself with the extras that they ask for."""
        found: set[str] = set()
        seen: set[str] = set()
        pending = list(lines)
        while pending:
            requirement = Requirement(pending.pop())
            if canonicalize_name(requirement.name) not in (self.name, _OWN_NAME):
                requirement.name = canonicalize_name(requirement.name)
                found.add(str(requirement))
                continue
            for extra in {canonicalize_name(extra) for extra in requirement.extras} - seen:
                seen.add(extra)
                pending += self._extras.get(extra, [])
        return sorted(found)


def _table(packages: Mapping[str, Any]) -> list[str]:
    """Poetry's and Pipenv's tables of name and version."""
    lines = []
    for name, wanted in packages.items():
        details = (
            wanted if isinstance(wanted, dict) else {"version": wanted if isinstance(wanted, str) else "*"}
        )
        if name != "python" and not details.get("optional"):
            extras = f"[{','.join(details['extras'])}]" if details.get("extras") else ""
            marker = f"; {details['markers']}" if "markers" in details else ""
            lines += valid([name + extras + _specifier(details.get("version", "*")) + marker]) or valid(
                [name]
            )
    return lines


def _specifier(version: str) -> str:
    version = version.strip()
    if match := re.fullmatch(r"([\^~])\s*(\d+(?:\.\d+)*)", version):
        numbers = [int(number) for number in match[2].split(".")]
        first_nonzero = next((index for index, number in enumerate(numbers) if number), len(numbers) - 1)
        bumped = first_nonzero if match[1] == "^" else min(1, len(numbers) - 1)
        return f">={match[2]},<{'.'.join(map(str, [*numbers[:bumped], numbers[bumped] + 1]))}"
    return "" if version == "*" else f"=={version}" if version[:1].isdigit() else version
