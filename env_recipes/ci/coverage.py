"""Which of a job's test commands runs a given test file."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property

from env_recipes.ci.rules import Purpose
from env_recipes.ci.steps import Step
from env_recipes.commands import Command
from env_recipes.ecosystems.files import folders_above, join

_OF_TESTS = re.compile(r"test|spec|e2e")
_KINDS = re.compile(r"e2e|end.to.end|integration|acceptance|functional|browser")
_NOT_A_TARGET = re.compile(
    r"--?(c|o|p|config\S*|cov\S*|source|rootdir|ignore\S*|exclude\S*|settings|r|require)"
)


class Coverage:
    def __init__(self, files: Mapping[str, bytes], tests: Mapping[str, bytes]) -> None:
        self._files, self._tests = files, tests

    @cached_property
    def _places(self) -> set[str]:
        return {place for path in (*self._files, *self._tests) for place in (path, *folders_above(path))}

    def rank(self, step: Step, path: str) -> tuple[int, ...] | None:
        """Greater for a command that names the file more closely; None for one that cannot run it."""
        if step.purpose is not Purpose.TEST or (step.rules and not path.endswith(step.rules.endings)):
            return None
        targets = list(self._targets(step.command)) or [step.command.folder]
        holding = [target for target in targets if target in (path, *folders_above(path))]
        is_its_kind = step.rules is None or step.rules.runs(step.command, self._tests.get(path, b""))
        label = f"{step.origin} {step.command}".lower()
        same_sort = bool(_KINDS.search(label)) == bool(_KINDS.search(path.lower()))
        closeness = max(
            ((len(folders_above(f"{target}/x")) if target else 0) for target in holding), default=-1
        )
        is_preferred = bool(step.rules and re.match(step.rules.preferred, step.command.program))
        return is_its_kind, bool(holding), step.rules is not None, closeness, same_sort, is_preferred

    def _targets(self, command: Command) -> Iterator[str]:
        """The files and folders that its arguments name, as paths, module names or import paths."""
        script = command.words[1] if command.program.startswith("python") and command.words[1:] else ""
        folders = [command.folder, command.path(script).rpartition("/")[0]]
        for before, word in zip(command.words, command.words[1:], strict=False):
            is_value = before.startswith("-") and "=" not in before and not _OF_TESTS.search(word)
            is_verb = word in ("test", "run") and (before == script or before == command.words[0] == "go")
            if (
                word.startswith("-")
                or word == script
                or is_value
                or is_verb
                or _NOT_A_TARGET.fullmatch(before)
            ):
                continue
            named = re.split(r"::|/?\.\.\.|/?[^/]*[*?{]", word)[0]
            parts = named.split("/")
            forms = [named, named.replace(".", "/"), f"{named.replace('.', '/')}.py"]
            forms += ["/".join(parts[at:]) for at in range(1, len(parts)) if "." in parts[0].strip(".")]
            places = (join(folder, form) for form in forms for folder in folders)
            if (found := next(filter(self._places.__contains__, places), None)) is not None:
                yield found
