"""The commands that `make` would run for a target, as far as plain variables and rules decide them."""

import re
from collections.abc import Iterator, Mapping, Sequence

from env_recipes.ci.documents import file_text
from env_recipes.ci.jobs import UNKNOWN, Script
from env_recipes.ci.variables import LONGEST_VALUE
from env_recipes.commands import Command
from env_recipes.ecosystems.files import join
from env_recipes.sandboxes.base import WORKSPACE

_NAMES = ("GNUmakefile", "makefile", "Makefile")
_ASSIGNMENT = re.compile(r"(?:(export|override)\s+)?([\w.-]+)\s*([?+!]?|::?)=\s*(.*)")
_RULE = re.compile(r"([^:=\t][^:=]*)::?(?!=)([^;]*)(?:;(.*))?")
_CONDITION = re.compile(r"(else\s+)?if(n?)(eq|def)\s*(.*)")
_REFERENCE = re.compile(r"\$(?:(\$)|\(([^$()]*)\)|\{([^${}]*)\}|([^({]))")
_DOLLAR = "\ue000"  # It keeps a `$` that is meant for the shell from being read again.
_TAKES_A_VALUE = ("-C", "--directory", "-f", "--file", "-j")


def make_scripts(
    command: Command, files: Mapping[str, bytes], variables: Mapping[str, str]
) -> Sequence[Script] | None:
    if command.program not in ("make", "gmake"):
        return None
    folder = command.path("/".join(command.values("-C", "--directory")))
    names = command.values("-f", "--file") or _NAMES
    path = next((join(folder, name) for name in names if join(folder, name) in files), None)
    if path is None:
        return None
    pairs = zip(command.words, command.words[1:], strict=False)
    words = [word for before, word in pairs if word[:1] != "-" and before not in _TAKES_A_VALUE]
    given = {name: value for name, equals, value in (word.partition("=") for word in words) if equals}
    makefile = _Makefile(files, path, folder, variables, given)
    targets = [word for word in words if "=" not in word] or makefile.default_goal
    if not all(target in makefile.recipes for target in targets):
        return None
    return [script for target in targets for script in makefile.scripts(target)]


class _Makefile:
    def __init__(
        self,
        files: Mapping[str, bytes],
        path: str,
        folder: str,
        variables: Mapping[str, str],
        given: Mapping[str, str],
    ) -> None:
        self._files, self._path, self._folder, self._given = files, path, folder, given
        self._values = {
            "MAKE": "make",
            "CURDIR": join(WORKSPACE, folder),
            "RM": "rm -f",
            **variables,
            **given,
        }
        self._exported = {*variables, *given}
        self._exports_all = False
        self._needs: dict[str, list[str]] = {}
        self._seen: set[str] = set()
        self.recipes: dict[str, list[str]] = {}
        self._read(path)

    @property
    def default_goal(self) -> list[str]:
        named = self._values.get(".DEFAULT_GOAL", "").split()
        return named or [target for target in self.recipes if target[0] != "."][:1]

    def scripts(self, target: str) -> Iterator[Script]:
        """Each line has a shell of its own."""
        if target in self._seen:
            return
        self._seen.add(target)
        for needed in self._needs.get(target, ()):
            yield from self.scripts(needed)
        names = filter(self._values.__contains__, self._values if self._exports_all else self._exported)
        variables = {name: self._filled(self._values[name]) for name in sorted(names) if name != "MAKE"}
        lines = [
            self._filled(line.replace("$@", target)).lstrip("@-+ \t") for line in self.recipes.get(target, ())
        ]
        for line in ["\n".join(lines)] if ".ONESHELL" in self.recipes else lines:
            yield Script(line, f"{self._path}, target {target}", self._folder, variables)

    def _read(self, path: str) -> None:
        if path in self._seen:
            return
        self._seen.add(path)
        targets: list[str] = []
        for line in self._active_lines(re.sub(r"\\\n\s*", " ", file_text(self._files, path))):
            if line.startswith("\t") and targets:
                for target in targets:
                    self.recipes[target].append(line)
            elif line := line.partition("#")[0].strip():
                targets = self._read_line(line)

    def _read_line(self, line: str) -> list[str]:
        """Gives the targets whose recipe follows."""
        keyword, *words = line.split()
        if assignment := _ASSIGNMENT.fullmatch(line):
            self._assign(*assignment.groups())
        elif keyword in ("include", "-include"):
            for name in self._filled(" ".join(words)).split():
                self._read(join(self._folder, name))
        elif keyword in ("export", ".EXPORT_ALL_VARIABLES:"):
            self._exported.update(words)
            self._exports_all |= not words
        elif rule := _RULE.fullmatch(line):
            targets = self._filled(rule[1]).split()
            for target in targets:
                self.recipes.setdefault(target, []).extend(filter(None, [rule[3]]))
                if assignment := _ASSIGNMENT.fullmatch(rule[2].strip()):
                    if assignment[1] == "export":
                        self.recipes[target][:0] = [f"echo '{assignment[2]}={assignment[4]}' >>$$GITHUB_ENV"]
                else:
                    self._needs.setdefault(target, []).extend(self._filled(rule[2]).split())
            return targets
        return []

    def _assign(self, keyword: str | None, name: str, kind: str, value: str) -> None:
        if keyword == "export":
            self._exported.add(name)
        if name in self._given or (kind == "?" and name in self._values):
            return
        if kind == "+":
            value = f"{self._values.get(name, '')} {value}".strip()
        elif kind:
            value = (
                UNKNOWN if kind == "!" else value if kind == "?" else self._filled(value).replace("$", "$$")
            )
        self._values[name] = value

    def _active_lines(self, content: str) -> Iterator[str]:
        """Without definitions of several lines, or the branches of conditions that do not hold."""
        branches: list[list[bool]] = []  # For each open condition, whether each of its branches was taken.
        for line in re.sub(r"(?ms)^define\b.*?(^endef\b|\Z)", "", content).split("\n"):
            bare = "" if line.startswith("\t") else line.partition("#")[0].strip()
            condition = _CONDITION.fullmatch(bare)
            if condition and not condition[1]:
                branches.append([self._holds(condition)])
            elif branches and (condition or bare == "else"):
                branches[-1].append(not any(branches[-1]) and (not condition or self._holds(condition)))
            elif branches and bare == "endif":
                branches.pop()
            elif all(taken[-1] for taken in branches):
                yield line

    def _holds(self, condition: re.Match[str]) -> bool:
        negated, operands = bool(condition[2]), self._filled(condition[4])
        if condition[3] == "def":
            return bool(self._values.get(operands)) != negated
        left, _, right = operands.removeprefix("(").removesuffix(")").partition(",")
        return (left.strip() == right.strip()) != negated

    def _filled(self, text: str) -> str:
        def value(reference: re.Match[str]) -> str:
            name = reference[2] or reference[3] or reference[4] or ""
            function, space, argument = name.partition(" ")
            if function == "shell":  # The shell can run it just as well.
                return f"`{argument}`"
            return (
                _DOLLAR if reference[1] else UNKNOWN if space or ":" in name else self._values.get(name, "")
            )

        for _ in range(10):
            text = _REFERENCE.sub(value, text)
            if len(text) > LONGEST_VALUE:
                return UNKNOWN
        return text.replace(_DOLLAR, "$")
