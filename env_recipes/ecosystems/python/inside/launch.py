"""Runs inside the sandbox, on the task's Python (3.7 or later), under the name uv, poetry, pdm or pipenv.

Each would first make an environment of its own, from the network. Here `run` uses the one that is there.
"""

from __future__ import annotations

import json
import os
import re
import shlex
import sys
from pathlib import Path
from typing import NoReturn

_FOLDER_OPTIONS = ("--directory", "-C")
_WITH_VALUES = re.compile(
    r"-[CPpGEw]|--(directory|project|package|python|(no-|only-)?(group|extra)|extras|with.*|only|env-file"
    r"|(default-)?index|(extra-)?index-url|cache-dir|config-file|color|resolution|prerelease|categories|venv)"
)


def take_options(words: list[str]) -> dict[str, str]:
    options = {}
    while words and words[0].startswith("-"):
        option, equals, value = words.pop(0).partition("=")
        if option == "--":
            break
        options[option] = words.pop(0) if not equals and words and _WITH_VALUES.fullmatch(option) else value
    return options


def load_variables(path: str) -> None:
    for line in Path(path).read_text(encoding="utf-8-sig").splitlines():
        match = re.fullmatch(r"\s*(?:export\s+)?(\w+)\s*=\s*(\"[^\"]*\"|'[^']*'|.*?)\s*(\s#.*)?", line)
        if match:
            os.environ.setdefault(match[1], match[2].strip("\"'"))


def become(words: list[str]) -> NoReturn:
    try:
        os.execvp(words[0], words)
    except FileNotFoundError:
        print(f"{words[0]} is not installed, and there is no network to fetch it from.", file=sys.stderr)
        sys.exit(127)


def run(tool: str, words: list[str], options: dict[str, str], scripts: dict[str, str]) -> NoReturn:
    for folder in filter(None, map(options.get, _FOLDER_OPTIONS)):
        os.chdir(folder)
    variables = options.get("--env-file") or (".env" if tool == "pipenv" and os.path.exists(".env") else "")
    if variables:
        load_variables(variables)
    if words[0] in scripts:
        become(["sh", "-c", " ".join([scripts[words[0]], *map(shlex.quote, words[1:])])])
    is_module = "-m" in options or "--module" in options
    become(
        ["python", "-m", *words] if is_module else (["python"] if words[0].endswith(".py") else []) + words
    )


def main(tool: str, real: str, workspace: str, scripts: str, *given: str) -> None:
    words = list(given)
    options = take_options(words)
    action = words.pop(0) if words else ""
    options.update(take_options(words))
    is_in_project = f"{os.getcwd()}/".startswith(f"{workspace}/")
    if is_in_project and action == "run" and words:
        run(tool, words, options, json.loads(scripts))
    if is_in_project and action in ("sync", "install") and not words:
        print("The project's dependencies are already installed. There is no network to fetch others from.")
    elif os.path.exists(real):
        become([real, *given])
    else:
        sys.exit(f"There is no network here, so only `{tool} run` and `{tool} install` work.")


if __name__ == "__main__":
    main(*sys.argv[1:])
