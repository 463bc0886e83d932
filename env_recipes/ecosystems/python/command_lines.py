"""Read a project's command lines: which Python program each one runs, and with what."""

import re
import shlex
from collections.abc import Collection, Iterator, Sequence

from env_recipes.commands import Command
from env_recipes.ecosystems.python.manifests import Manifests

_INTERPRETER = re.compile(r"(python|pypy|coverage)[\d.]*")
_INTERPRETER_VALUES = ("-W", "-X", "--source", "--omit", "--include", "--rcfile")
_TOX_WORDS = {"{toxinidir}/": "", "{toxinidir}": ".", "{envpython}": "python", "{envbindir}/": ""}


def without_interpreter(command: Command) -> Command:
    """`python -Wd -m pytest -x` is `pytest -x`, and `python manage.py test` is `manage.py test`."""
    words = list(command.words)
    while len(words) > 1 and _INTERPRETER.fullmatch(words[0].rpartition("/")[2]):
        del words[0]
        while len(words) > 1 and (words[0].startswith("-") or words[0] == "run"):
            del words[: 1 + (words[0] in _INTERPRETER_VALUES)]
    return Command(tuple(words) or command.words, command.folder)


def arguments(words: Sequence[str], with_values: Collection[str]) -> Iterator[tuple[str, str]]:
    """Each option with its value, which is "" for a flag. A plain argument has "" for its option."""
    pending = list(words)
    while pending:
        word = pending.pop(0)
        if not word.startswith("-"):
            yield "", word
        elif word in with_values:
            yield word, pending.pop(0) if pending else ""
        elif word.startswith("--"):
            option, _, value = word.partition("=")
            yield option, value
        else:
            yield (word[:2], word[2:].removeprefix("=")) if word[:2] in with_values else (word, "")


def tox_setting(manifests: Manifests, name: str) -> list[str]:
    """The lines of a setting of the default environment."""
    section = manifests.ini("tox.ini").get("testenv") or manifests.ini("setup.cfg").get("testenv", {})
    text = re.sub(r"\\\r?\n", " ", section.get(name, ""))
    for word, meaning in _TOX_WORDS.items():
        text = text.replace(word, meaning)
    text = re.sub(r"\{(?:posargs|env:\w+)(?::([^{}]*))?\}", lambda match: match[1] or "", text)
    return [line.strip() for line in text.splitlines() if line.strip()]


def tox_commands(manifests: Manifests) -> Iterator[Command]:
    for line in tox_setting(manifests, "commands"):
        try:
            words = shlex.split(line, comments=True)
        except ValueError:
            continue
        if words:
            yield Command(tuple(words), manifests.root)
