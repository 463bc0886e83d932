"""Make `uv run`, `poetry run` and the like work offline, in the environment that is already there."""

import json
import shlex
from collections.abc import Iterator, Mapping
from typing import Any

from env_recipes.ecosystems.files import table
from env_recipes.ecosystems.python.manifests import Manifests, dig
from env_recipes.sandboxes.base import JOB, PROJECT, TOOLS, WORKSPACE

Launchers = Mapping[str, Mapping[str, str]]
"""By tool: the project's named scripts for it, as shell lines."""


def used_by(project: Manifests) -> Launchers:
    tools = dig(project.pyproject, "tool")
    found: dict[str, dict[str, str]] = {"uv": {}}  # It runs any project.
    if dig(tools, "poetry") or project.has("poetry.lock"):
        found["poetry"] = {}
    if dig(tools, "pdm") or project.has("pdm.lock"):
        found["pdm"] = _scripts("pdm", table(project.pyproject, "tool", "pdm", "scripts"))
    if project.has("Pipfile"):
        found["pipenv"] = _scripts("pipenv", table(project.toml("Pipfile"), "scripts"))
    return found


def _scripts(tool: str, named: Mapping[str, Any]) -> dict[str, str]:
    lines = {name: _line(tool, name, script) for name, script in named.items()}
    return {name: line.replace("{args}", "").strip() for name, line in lines.items() if line}


def _line(tool: str, name: str, script: Any) -> str:
    if parts := dig(script, "composite"):
        return " && ".join(
            str(part) if str(part).split()[:1] == [name] else f"{tool} run {part}" for part in parts
        )
    command = script if isinstance(script, str) else dig(script, "cmd") or dig(script, "shell") or ""
    return command if isinstance(command, str) else shlex.join(map(str, command))


def install(launchers: Launchers) -> Iterator[str]:
    """A project that is such a tool, or depends on it, keeps the real one."""
    yield f"cp {JOB}/launch.py {PROJECT}/venv/"
    for tool, scripts in launchers.items():
        words = [f"{PROJECT}/venv/bin/python", "-I", f"{PROJECT}/venv/launch.py", tool, f"{TOOLS}/bin/{tool}"]
        text = f'#!/bin/sh\nexec {shlex.join([*words, WORKSPACE, json.dumps(scripts)])} "$@"\n'
        path = f"{PROJECT}/venv/bin/{tool}"
        yield f"[ -e {path} ] || {{ printf %s {shlex.quote(text)} >{path} && chmod +x {path}; }}"
