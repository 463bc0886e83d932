"""What a project's own commands install with pip, uv, Poetry, PDM or Pipenv."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from env_recipes.commands import Command
from env_recipes.ecosystems.python.command_lines import arguments, without_interpreter
from env_recipes.ecosystems.python.manifests import Manifests, dig
from env_recipes.ecosystems.python.requirements import Needs, name_of, valid

_PIP = re.compile(r"(?:uv )?pip[\d.]* (install|sync)\b|pip-sync\b")
_SYNC = re.compile(r"(uv|poetry|pdm|pipenv) (?:install|sync)\b")
_FILES, _EXTRAS = ("-r", "--requirement", "--requirements"), ("-E", "--extra", "--extras")
_GROUPS = ("-G", "-dG", "--group", "--only-group", "--with", "--only", "--categories")
_WITHOUT = ("--no-group", "--no-extra", "--without")
_WITH_VALUES = (
    *(*_FILES, *_EXTRAS, *_GROUPS, *_WITHOUT, "-e", "--editable", "-c", "--constraint", "--constraints"),
    *("-i", "--index", "--index-url", "--extra-index-url", "-f", "--find-links", "--trusted-host"),
    *("-p", "--python", "-t", "--target", "--prefix", "--cache-dir", "-C", "--config-settings"),
    *("--no-binary", "--only-binary", "--upgrade-strategy", "--progress-bar", "--timeout", "--retries"),
    *("--use-feature", "--use-deprecated", "--resolution", "--prerelease", "--exclude-newer"),
)
# They install, launch or upload. The environment does the first two itself, and the last is never done.
_OF_NO_USE = re.compile(
    r"pip|pip-tools|uv|poetry(-.*)?|pdm|pipenv|hatch|virtualenv|[tn]ox(-.*)?|pre-commit|twine"
    r"|(python-)?coveralls|codecov(-cli)?|codacy-coverage"
)
_FOLDER = re.compile(r"([^\[]+)(\[.*\])?")


class Installs:
    def __init__(self, commands: Sequence[Command], manifests: Manifests) -> None:
        self._manifests = manifests
        self._pip: list[tuple[Command, str, str]] = []
        self._syncs: list[tuple[str, list[tuple[str, str]]]] = []
        for command in map(without_interpreter, commands):
            line = " ".join([command.program, *command.words[1:]])
            if match := _PIP.match(line) or _SYNC.match(line):
                given = list(arguments(command.words[len(match[0].split()) :], _WITH_VALUES))
                if match.re is _SYNC:
                    self._syncs.append((match[1], given))
                    continue
                plain = "" if match[1] == "install" else "-r"
                self._pip += [(command, option or plain, value) for option, value in given]

    @property
    def has_the_project(self) -> bool:
        """Whether the project itself is installed as a package."""
        return any(
            command.path(value.partition("[")[0]) == self._manifests.root for command, value in self._named()
        )

    def requirements(self, needs: Needs) -> list[str]:
        lines = [line for tool, given in self._syncs for line in self._synced(needs, tool, given)]
        for command, option, value in self._pip:
            if option in _FILES:
                lines += needs.file(self._relative(command, value))
            elif option in _EXTRAS or option in _GROUPS:
                lines += needs.group(value)
        for command, value in self._named():
            folder, extras = match.groups("") if (match := _FOLDER.fullmatch(value)) else ("", "")
            if command.path(folder) == self._manifests.root:
                lines += valid([f".{extras}"])
            elif "/" in folder and (name := self._manifests.at(self._relative(command, folder)).name):
                lines += valid([name + extras])
            elif "://" in value or not value.endswith((".whl", ".tar.gz", ".zip")):
                lines += valid([value])
        return [line for line in needs.expand(lines) if not _OF_NO_USE.fullmatch(name_of(line))]

    def constraints(self, needs: Needs) -> list[str]:
        """`name==version`, for all that a file of constraints pins."""
        files = [
            self._relative(command, value)
            for command, option, value in self._pip
            if option in ("-c", "--constraint", "--constraints")
        ]
        return [line for path in files for line in needs.file(path) if "==" in line]

    def _named(self) -> list[tuple[Command, str]]:
        return [
            (command, value) for command, option, value in self._pip if option in ("", "-e", "--editable")
        ]

    def _relative(self, command: Command, word: str) -> str:
        return posixpath.relpath(f"/{command.path(word)}", f"/{self._manifests.root}")

    def _synced(self, needs: Needs, tool: str, given: Sequence[tuple[str, str]]) -> Iterator[str]:
        flags = {option for option, _ in given}

        def named(*options: str) -> set[str]:
            return {name for option, value in given if option in options for name in re.split("[, ]+", value)}

        names = named(*_EXTRAS, *_GROUPS)
        if flags.isdisjoint(("--no-dev", "--no-default-groups", "--prod", "--only", "--only-group")):
            names.update(self._default_groups(tool, flags))
        if "--all-extras" in flags or ":all" in names:
            names.update(needs.extras)
        if "--all-groups" in flags or ":all" in names:
            names.update(self._default_groups("pdm", flags), dig(self._tool("poetry"), "group"))
        for name in sorted(names - named(*_WITHOUT)):
            yield from needs.group(name)

    def _default_groups(self, tool: str, flags: set[str]) -> list[str]:
        declared = list(dig(self._manifests.pyproject, "dependency-groups"))
        if tool == "uv":
            chosen = dig(self._tool("uv"), "default-groups") or ["dev"]
            return declared if chosen == "all" else list(chosen)
        if tool == "poetry":
            groups = dig(self._tool("poetry"), "group")
            return [name for name in ("dev", *declared, *groups) if not dig(groups, name, "optional")]
        if tool == "pdm":
            return [*declared, *dig(self._tool("pdm"), "dev-dependencies")]
        return ["dev"] if flags & {"-d", "--dev"} else []

    def _tool(self, name: str) -> object:
        return dig(self._manifests.pyproject, "tool", name)
