"""Follow how a team runs Maven or Gradle: its wrapper, the options in its CI, and Spring's Compose file."""

import re
from collections.abc import Iterable, Iterator, Sequence

from env_recipes.ci.rules import Purpose, known_purpose
from env_recipes.commands import Command
from env_recipes.recipe import Environment

# Other characters would not survive MAVEN_ARGS, or a properties file.
_OPTION = re.compile(r"-[PD][\w.,!-]+(=[\w.,:/@+-]*)?", re.ASCII)
# They choose tests, or belong to CI's machine and accounts.
_NOT_OURS = re.compile(
    r"-[PD]((it\.)?test(=|$)|skip(Tests|Exec)|maven\.(test\.|repo\.|wagon\.|ext\.)|surefire\.|org\.gradle\."
    r"|aether\.|https?\.|java\.home|scan|sonar|[^=]*(?i:token|password|secret|signing))"
)
_PHASES = ("clean", "test", "package", "verify", "install", "integration-test")
_SPRING_COMPOSE = "spring-boot-docker-compose"


def commands_that_test(commands: Sequence[Command], programs: str) -> list[Command]:
    ours = (command for command in commands if re.fullmatch(programs, command.program))
    return [command for command in ours if known_purpose(command) is Purpose.TEST]


def ci_options(commands: Sequence[Command], programs: str) -> list[str]:
    """The -P and -D options of the first command that runs tests, each as one word."""
    words = (
        word for command in commands_that_test(commands, programs)[:1] for word in _joined(command.words)
    )
    return [word for word in words if _OPTION.fullmatch(word) and not _NOT_OURS.match(word)]


def _joined(words: Sequence[str]) -> Iterator[str]:
    """A value that CI's reader could not work out is gone, so a phase or an option may follow instead."""
    short = {"--activate-profiles": "-P", "--project-prop": "-P", "--define": "-D", "--system-prop": "-D"}
    for word, following in zip(words, (*words[1:], ""), strict=True):
        option, _, value = word.partition("=")
        if word in ("-P", "-D", *short):
            if following not in _PHASES and not following.startswith("-"):
                yield short.get(word, word) + following
        else:
            yield short[option] + value if option in short else word


def bypass_wrapper(wrapper: str, program: str) -> str:
    """A wrapper downloads its program, in ways that differ by its version. This has it run ours."""
    return f"""
if [ -f {wrapper} ] && [ ! -L {wrapper} ]; then
    sed -i '1a exec {program} "$@" # This machine is offline, and has {program} installed.' {wrapper}
    chmod +x {wrapper}
    git update-index --skip-worktree {wrapper}
fi
"""


def compose_options(build_files: Iterable[str]) -> dict[str, str]:
    return {"spring_compose": "off"} if any(_SPRING_COMPOSE in text for text in build_files) else {}


def compose_variables(environment: Environment) -> dict[str, str]:
    """Spring would start the Compose file with Docker. Without that, it finds the sandbox's services."""
    return {"SPRING_DOCKER_COMPOSE_ENABLED": "false"} if "spring_compose" in environment.options else {}
