"""The servers and variables that Compose, devcontainer and `.env` example files give developers."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import json5

from env_recipes.ci.documents import document, file_text, listed, mapping, text
from env_recipes.ci.jobs import Container, Job, Script, published, secret
from env_recipes.ci.rules import all_rules, versions_in_image
from env_recipes.ci.variables import env_file, example_files, substituted
from env_recipes.ecosystems.files import join

_USUAL_NAMES = ("compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml")
_COMPOSE_FILE = re.compile(r"((\.?docker|\.devcontainer|dev|tests?)/)?(docker-)?compose[\w.-]*\.ya?ml")
_DEVCONTAINER_FILES = (".devcontainer/devcontainer.json", ".devcontainer.json")
_DEVCONTAINER_COMMANDS = ("onCreateCommand", "updateContentCommand", "postCreateCommand")


def usual_files(files: Mapping[str, bytes], folder: str) -> list[str]:
    """Those that `docker compose` reads when it is given none."""
    first = next((name for name in _USUAL_NAMES if join(folder, name) in files), None)
    names = [first, first.replace(".y", ".override.y")] if first else []
    return [join(folder, name) for name in names if join(folder, name) in files]


class Compose:
    def __init__(self, files: Mapping[str, bytes], paths: Sequence[str], given: Mapping[str, str]) -> None:
        self._files, self.origin = files, ", ".join(paths)
        self._folder = posixpath.dirname(paths[0]) if paths else ""
        self._given = {**self._env_file(".env"), **given}
        self._services: dict[str, dict[str, Any]] = {}
        for path in paths:
            for name, service in mapping(document(files, path), "services").items():
                earlier, later = self._services.get(name, {}), mapping(service)
                variables = {**earlier.get("environment", {}), **self._environment(later)}
                self._services[name] = {**earlier, **later, "environment": variables}

    def _env_file(self, name: str) -> dict[str, str]:
        """Developers copy an example to the `.env` that git ignores."""
        path = join(self._folder, name)
        paths = [path] if path in self._files else example_files(self._files, posixpath.dirname(path))
        return {key: value for each in paths for key, value in env_file(self._files, each).items()}

    def _filled(self, value: object) -> str:
        return substituted(text(value), lambda name: self._given.get(name) or "")

    def _environment(self, service: Mapping[str, Any]) -> dict[str, str]:
        found: dict[str, str] = {}
        for each in listed(service.get("env_file")):
            found |= self._env_file(text(mapping(each).get("path", each)))
        given = service.get("environment")
        lines = (text(line).partition("=") for line in listed(given))
        named = mapping(given) or {name: value if equals else None for name, equals, value in lines if name}
        for name, value in named.items():
            found[name] = self._given.get(name, secret(name)) if value is None else self._filled(value)
        return found

    def __contains__(self, name: str) -> bool:
        return name in self._services

    def variables(self, name: str) -> dict[str, str]:
        return dict(self._services.get(name, {}).get("environment", {}))

    @property
    def application(self) -> str:
        """The service that is built from the repository, if any."""
        built = [name for name, service in self._services.items() if "build" in service]
        return next((name for name in built if self._services[name].get("depends_on")), next(iter(built), ""))

    def containers(self, wanted: Sequence[str] = (), *, from_inside: bool) -> Iterator[Container]:
        """From inside Compose's network, a server is at its own port and not the published one."""
        for name, service in self._services.items():
            if "image" in service and (name in wanted or not wanted):
                ports = [
                    f"{self._filled(long['published'])}:{self._filled(long.get('target'))}"
                    if "published" in (long := mapping(port))
                    else self._filled(port)
                    for port in listed(service.get("ports"))
                ]
                names = [name, *(self._filled(service.get(key)) for key in ("hostname", "container_name"))]
                yield Container(
                    self._filled(service["image"]),
                    self.origin,
                    service["environment"],
                    {} if from_inside else published(ports),
                    list(filter(None, names)),
                    " ".join(map(self._filled, listed(service.get("command")))),
                )


def development_job(files: Mapping[str, bytes], folder: str) -> Job | None:
    """How a developer sets the project up. `folder` is the project's."""
    path = next(filter(files.__contains__, _DEVCONTAINER_FILES), "")
    try:
        settings = mapping(json5.loads(file_text(files, path)[:20_000] or "{}"))
    except (ValueError, RecursionError):
        settings = {}
    named = [join(posixpath.dirname(path), text(each)) for each in listed(settings.get("dockerComposeFile"))]
    others = sorted(filter(_COMPOSE_FILE.fullmatch, files), key=_preference)
    paths = named or (
        others[:1] if others and "test" in others[0] else usual_files(files, folder) or others[:1]
    )
    compose, examples = Compose(files, paths, {}), example_files(files, folder) or example_files(files, "")

    variables = {name: value for each in examples for name, value in env_file(files, each).items() if value}
    variables |= compose.variables(text(settings.get("service")) or compose.application)
    for key in ("containerEnv", "remoteEnv"):
        variables |= {name: value for name, value in mapping(settings, key).items() if "${" not in f"{value}"}
    words = {word for value in variables.values() for word in re.split(r"[@/:]+", text(value))}
    by_name = any(f"{word}" in compose for word in words if word != compose.application)
    containers = list(compose.containers(from_inside=bool(named) or (by_name and "localhost" not in words)))
    origin = ", ".join(filter(None, [path if settings else "", compose.origin, *examples]))
    if not origin:
        return None
    scripts = [Script(line, path) for key in _DEVCONTAINER_COMMANDS for line in _lines(settings.get(key))]
    variables = {name: text(value) for name, value in variables.items()}
    return Job(origin, scripts, containers, variables, _versions(settings))


def _preference(path: str) -> tuple[bool, bool, bool, int]:
    return "test" not in path, "prod" in path, "dev" not in path, len(path)


def _lines(command: object) -> list[str]:
    """A devcontainer command is a line, a list of words, or a table of either."""
    commands = mapping(command).values() or [command]
    return [shlex.join(map(text, each)) if isinstance(each, list) else text(each) for each in commands]


def _versions(settings: Mapping[str, Any]) -> dict[str, str]:
    # Such an image's tag starts with the image's own version: `python:1-3.12-bookworm`.
    found = versions_in_image(re.sub(r":\d+(\.\d+)*-(?=\d)", ":", text(settings.get("image"))))
    for feature, options in mapping(settings, "features").items():
        for rules in all_rules():
            version = text(mapping(options).get("version"))
            if re.search(rf"/{rules.tool}(:|$)", feature) and version[:1].isdigit():
                found[rules.tool] = version
    return found
