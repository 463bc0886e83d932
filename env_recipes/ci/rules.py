"""Tell what one of a CI job's commands is for. Each ecosystem's `ci.py` knows its own programs."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cache

from env_recipes.ci.jobs import Script, image_name
from env_recipes.commands import Command
from env_recipes.ecosystems import from_each


class Purpose(Enum):
    INSTALL = auto()
    """It fetches dependencies. The recipe does that in its own way."""
    BUILD = auto()
    """It compiles or bundles, which the recipe does itself for tests of the same ecosystem."""
    PREPARE = auto()
    TEST = auto()
    CHECK = auto()
    """It lints, reports or tidies up, and leaves nothing that tests need."""
    REMOTE = auto()
    """It deploys, uploads or downloads."""
    WAIT = auto()


Expander = Callable[[Command, Mapping[str, bytes], Mapping[str, str]], Sequence[Script] | None]
"""Gives the scripts that a command stands for, from the repository's files and the command's variables."""


@dataclass(frozen=True)
class Rules:
    """Patterns are regular expressions. They match the start of a command line, less its program's folder."""

    tool: str
    """What its versions go by."""
    images: str
    """The Docker images whose tags are such versions."""
    endings: tuple[str, ...]
    manifests: Mapping[str, str]
    """By file name: the recipe that installs what it names."""
    programs: str
    purposes: Mapping[str, Purpose]
    """The first that matches decides."""
    managed_variables: str
    """Its recipe sets these as the sandbox needs."""
    launchers: str = "(?!)"
    """Words before a command that only find it or measure it."""
    plain: Callable[[Command], Command] = lambda command: command
    """The same command in its usual form."""
    expand: Expander = lambda command, files, variables: None
    runs: Callable[[Command, bytes], bool] = lambda command, content: True
    """Whether this test command is the kind that runs a test file with this content."""
    preferred: str = ""
    """The test command to follow, where jobs run the same tests with different ones."""
    builds_for: Callable[[Command], bool] = lambda command: True
    """Whether its recipe makes all that this test command needs built."""
    inputs: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """For preparation steps that read less than everything: patterns of the files that they do read."""


# Words that launch any command, with their options.
_LAUNCHERS = (
    r"sudo( -[EHni]+| -u \S+| --\S+)*|exec|time|nohup|command|env( -u \S+)*|cross-env|nice( -n \S+)?"
    r"|timeout( -\S+)* \d\S*|xvfb-run( -[senfw] \S+| -\S+)*|dbus-run-session( --)?"
    r"|(ba)?sh(?= \S*(mvn|gradle)w)"
)
_PURPOSES = {
    r"sleep|wait|wait[-_](for|on|port)\S*|dockerize|pg_isready|nc|(mysqladmin|redis-cli) .*ping"
    r"|(curl|wget) .*(localhost|127\.0\.0\.1)\S*": Purpose.WAIT,
    r"apt(-get|itude|-key)?|add-apt-repository|dpkg|apk|yum|dnf|brew|snap|gem"
    r"|conda|(micro)?mamba|asdf|mise": Purpose.INSTALL,
    r"curl|wget|ssh\S*|scp|rsync .*:\S*|gh|glab|aws|az|gcloud|gsutil|kubectl|helm|terraform|ansible\S*"
    r"|docker(-compose)?|podman|fly(ctl)?|heroku|vercel|netlify|firebase|sentry-cli"
    r"|codecov\S*|\S*coveralls|sonar\S*|snyk|git (clone|fetch|pull|push|submodule|lfs)": Purpose.REMOTE,
    r"(echo|printf|cat|ls|tree|find|grep|head|tail|wc|df|du|free|pwd|date|id|uname|printenv|env)( [^>]*)?$"
    r"|which|whoami|type|command|test|diff|git|kill|pkill|systemctl|service|chown|Xvfb"
    r"|shellcheck|hadolint|codespell|\S+ (--version|-V|-?version)$": Purpose.CHECK,
}
# For a program that no rule knows, by the words in its name and in its step's title.
_PURPOSES_BY_NAME = {
    r"deploy\w*|publish\w*|release|upload\w*|push|notify": Purpose.REMOTE,
    r"\w*lint\w*|fmt|format\w*|prettier|style|type-?check\w*|check\w*|verify|validate|audit|docs?|documentation"
    r"|clean\w*|bench\w*|storybook": Purpose.CHECK,
}


@cache
def all_rules() -> list[Rules]:
    return from_each("ci", "RULES")


def versions_in_image(image: str) -> dict[str, str]:
    name, version = image_name(image)
    return {rules.tool: version for rules in all_rules() if version and re.fullmatch(rules.images, name)}


def line_of(words: Sequence[str]) -> str:
    """One word to each space, so that a pattern can count them."""
    return " ".join([words[0].rpartition("/")[2], *(re.sub(r"\s", "_", word) or "_" for word in words[1:])])


def launcher_words(words: Sequence[str], ecosystems: Sequence[Rules]) -> int:
    """How many of the first words only launch the rest."""
    for pattern in (_LAUNCHERS, *(rules.launchers for rules in ecosystems)):
        if found := re.match(rf"(?:{pattern}) (?=[^-])", line_of(words)):
            return found[0].count(" ")
    return 0


def rules_for(command: Command) -> Rules | None:
    line = line_of(command.words)
    return next((rules for rules in all_rules() if re.match(rf"(?:{rules.programs})( |$)", line)), None)


def known_purpose(command: Command, line_end: str = "") -> Purpose | None:
    rules, line = rules_for(command), line_of(command.words)
    patterns = (_PURPOSES | dict(rules.purposes if rules else {})).items()
    return next(
        (purpose for each, purpose in patterns if re.match(f"(?:{each})( |$)", line + line_end)), None
    )


def purpose_by_name(name: str) -> Purpose | None:
    words = re.split(r"[\s/:_.]+|(?<!type)-", name.lower())
    named = _PURPOSES_BY_NAME.items()
    return next((purpose for each, purpose in named if any(re.fullmatch(each, word) for word in words)), None)
