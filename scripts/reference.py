"""Write the references that follow from the code: the commands, the settings and their JSON Schema.

python scripts/reference.py
"""

import json
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from fixmill.cli.main import cli
from fixmill.config import SCHEMA_FILE, Config

ROOT = Path(__file__).parents[1]
_NOTICE = "<!-- Written by scripts/reference.py: change the code, and run `make reference`. -->"
_TYPES = {"string": "text", "integer": "whole number", "boolean": "true or false", "object": "table"}


def commands() -> Iterator[str]:
    root = click.Context(cli, info_name="fixmill", terminal_width=100, **cli.context_settings)
    yield from ("# Commands", _NOTICE, f"```\n{cli.get_help(root)}\n```")
    yield from _commands_in(cli, root)


def _commands_in(group: click.Group, parent: click.Context) -> Iterator[str]:
    for name in group.list_commands(parent):
        command = group.get_command(parent, name)
        assert command is not None
        context = click.Context(command, parent, name)
        yield f"## {context.command_path.removeprefix('fixmill ')}"
        yield f"```\n{command.get_help(context)}\n```"
        if isinstance(command, click.Group):
            yield from _commands_in(command, context)


def schema() -> dict[str, Any]:
    found = Config.model_json_schema() | {"title": "fixmill.toml"}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **found}


def _choices(part: dict[str, Any]) -> list[dict[str, Any]]:
    return [each for each in part.get("anyOf", [part]) if each.get("type") != "null"]


def _type(part: dict[str, Any]) -> str:
    if "anyOf" in part:
        return " or ".join(dict.fromkeys(map(_type, _choices(part))))
    if "enum" in part:
        return ", ".join(f"`{value}`" for value in part["enum"])
    if part.get("type") == "array":
        return f"list of {_type(part.get('items', {}))}"
    kind = part.get("format") or part.get("type", "table")
    return str(_TYPES.get(kind, kind))


def _inner_tables(name: str, part: dict[str, Any]) -> Iterator[tuple[str, str, str]]:
    """Each with its heading, its dotted name and its model's name."""
    for each in _choices(part):
        if "$ref" in each:
            yield f"[{name}]", name, each["$ref"].rpartition("/")[2]
        elif isinstance(values := each.get("additionalProperties"), dict):
            yield from _inner_tables(f"{name}.NAME", values)
        elif "items" in each:
            yield from ((f"[{heading}]", *rest) for heading, *rest in _inner_tables(name, each["items"]))


def _table(heading: str, prefix: str, model: dict[str, Any], models: dict[str, Any]) -> Iterator[str]:
    rows, inner = ["| Key | Holds | Default | Meaning |", "|---|---|---|---|"], []
    for key, part in model["properties"].items():
        inner += (tables := list(_inner_tables(f"{prefix}.{key}".lstrip("."), part)))
        if part.get("description") or not tables:
            default = part.get("default")
            shown = "" if default in (None, [], {}, "") else f"`{textwrap.shorten(json.dumps(default), 60)}`"
            shown = "required" if key in model.get("required", ()) else shown
            cells = (f"`{key}`", _type(part), shown, part.get("description", ""))
            rows.append("| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |")
    yield from (f"## {heading}", "\n".join(rows))
    for title, name, inner_model in inner:
        yield from _table(f"`{title}`", name, models[inner_model], models)


def settings() -> Iterator[str]:
    yield from ("# Settings", _NOTICE)
    yield (
        "These are the keys of `fixmill.toml`. An option takes the place of its key for one command.\n"
        "`init` and `build REPO` store their options, and `mine` stores a bench's first `--issues`.\n"
        f"Each bench has their JSON Schema in `{SCHEMA_FILE}`, for editors; `fixmill schema` prints it."
    )
    yield from _table("At the top", "", schema(), schema()["$defs"])


def references() -> dict[Path, str]:
    return {
        ROOT / "docs" / "commands.md": "\n\n".join(commands()) + "\n",
        ROOT / "docs" / "settings.md": "\n\n".join(settings()) + "\n",
        ROOT / "fixmill" / SCHEMA_FILE: json.dumps(schema(), indent=1) + "\n",
    }


if __name__ == "__main__":
    for path, text in references().items():
        path.write_text(text, encoding="utf-8")
