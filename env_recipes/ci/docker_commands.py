"""What a `docker run` or `docker compose` line starts, or runs in the application's container."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from env_recipes.ci.compose import Compose, usual_files
from env_recipes.ci.jobs import Container, Script, published
from env_recipes.commands import Command

# Any other option takes a value.
_SWITCHES = (
    *(
        "-d",
        "-i",
        "-t",
        "-it",
        "-dt",
        "-dit",
        "-itd",
        "-T",
        "--detach",
        "--rm",
        "--tty",
        "--interactive",
        "--init",
    ),
    *("--wait", "--build", "--no-build", "--no-deps", "--no-TTY", "--service-ports", "--remove-orphans"),
    *("--quiet-pull", "--force-recreate", "--no-recreate", "--privileged", "--abort-on-container-exit"),
)


@dataclass(frozen=True)
class Effect:
    containers: Sequence[Container]
    scripts: Sequence[Script] = ()


def _split(words: Sequence[str]) -> tuple[Command, Sequence[str]]:
    """The options at the start, and what follows them."""
    at = 0
    while at < len(words) and words[at].startswith("-"):
        at += 1 if words[at] in _SWITCHES or "=" in words[at] else 2
    return Command(("", *words[:at])), words[at:]


def _given(options: Command, variables: Mapping[str, str]) -> dict[str, str]:
    pairs = (value.partition("=") for value in options.values("-e", "--env"))
    return {name: value if equals else variables.get(name, "") for name, equals, value in pairs}


def docker_command(
    command: Command, files: Mapping[str, bytes], variables: Mapping[str, str], origin: str
) -> Effect | None:
    program, *words = command.program, *command.words[1:]
    if program in ("docker", "podman") and words[:1] == ["run"]:
        options, rest = _split(words[1:])
        ports, names = published(options.values("-p", "--publish")), options.values("--name")
        if rest and (ports or any(word == "--detach" or word[:2] == "-d" for word in options.words)):
            given = _given(options, variables)
            return Effect([Container(rest[0], origin, given, ports, names, " ".join(rest[1:]))])
    elif program in ("docker", "podman") and words[:1] == ["compose"]:
        return _compose(command.folder, words[1:], files, variables, origin)
    elif program in ("docker-compose", "podman-compose"):
        return _compose(command.folder, words, files, variables, origin)
    return None


def _compose(
    folder: str, words: Sequence[str], files: Mapping[str, bytes], variables: Mapping[str, str], origin: str
) -> Effect | None:
    options, rest = _split(words)
    named = map(Command(("",), folder).path, options.values("-f", "--file"))
    compose = Compose(files, list(filter(files.__contains__, named)) or usual_files(files, folder), variables)
    verb, (options, rest) = rest[:1], _split(rest[1:])
    if verb in (["up"], ["start"]):
        return Effect(list(compose.containers(rest, from_inside=False)))
    if verb in (["run"], ["exec"]) and rest:
        given = compose.variables(rest[0]) | _given(options, variables)
        script = Script(shlex.join(rest[1:]), origin, folder, given)
        return Effect(list(compose.containers(from_inside=True)), [script])
    return None
