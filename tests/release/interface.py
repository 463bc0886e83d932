"""The public interface, as a list of lines. This adds what is new to the record, and takes nothing from it.

python -m tests.release.interface
"""

import enum
import inspect
import json
import sys
import tempfile
from pathlib import Path

import click

import fixmill
from fixmill import plugins
from fixmill.cli.main import cli
from fixmill.config import Config
from fixmill.config_file import setting_names
from harness.channel import Ran, Switchboard
from harness.gateway.records import Answer
from harness.gateway.session import Session
from results.store.descriptions import DESCRIPTIONS
from results.store.saved_queries import SAVED_QUERIES
from results.web.routes import routes
from tests.release.stored_bench import HERE, LISTINGS, opened

RECORD = HERE / "interface.txt"
_JSON_COMMANDS = (
    *LISTINGS,
    *(
        "show written",
        "compare gold empty",
        "report --by language",
        "gate 1 --min-rate 0 --agent gold",
        "judge",
    ),
    *("agents", "add zulip --list", "import --list", "mine", "mine --explain HEAD", "validate --plan"),
    *("run --agent gold --dry-run", "run --agent gold --task written", "regrade 1"),
    *("exclude 3 --reason why", "review written --accept", "export csv OUT", "controls --task written"),
)
# Their keys are data, such as the names of tests or agents.
_MAPS = ("set_aside", "likely_secrets", "passed_over", "left_out", "held", "rejected", "candidate")
# fixmill makes these, and the rest of each is its own business. docs/extending.md has the same list.
_PROMISED_PARTS = {
    plugins.Desk: "prompt kind evidence session run drive",
    plugins.Setup: "name model effort seconds version instructions tools settings arguments variables",
    plugins.Work: "outcome usage as_error",
    Answer: "text stop_reason cost_usd",
}
# What an agent's class reaches through its desk, and never imports.
_THROUGH_A_DESK = {"session.ask": Session.ask, "answer": Answer, "sandbox.run": Switchboard.run, "ran": Ran}


def commands(command=cli, name="fixmill"):
    yield f"command {name}"
    for parameter in command.params:
        choices = getattr(parameter.type, "choices", ())
        for flag in (
            parameter.opts if isinstance(parameter, click.Option) else [parameter.human_readable_name]
        ):
            yield from (f"command {name} {flag} {choice}".strip() for choice in ("", *choices))
        if parameter.envvar:
            yield f"command {name} ${parameter.envvar}"
    for inner in command.list_commands(None) if isinstance(command, click.Group) else ():
        yield from commands(command.get_command(None, inner), f"{name} {inner}")


def _members(name, value):
    yield f"python {name}"
    if inspect.isfunction(value):
        for index, each in enumerate(inspect.signature(value).parameters.values()):
            place = "" if each.kind is each.KEYWORD_ONLY else f" at {index}"
            yield f"python {name}({each.name}{place})"
            yield from [f"python {name}({each.name}) may be left out"] * (each.default is not each.empty)
    elif isinstance(value, enum.EnumType):
        yield from (f"python {name}.{member}" for member in value.__members__)
    elif inspect.isclass(value):
        parts = _parts(value)
        for part in _PROMISED_PARTS.get(value, "").split() or parts:
            yield from _members(f"{name}.{part}", parts[part]) if part in parts else ()
        if value not in _PROMISED_PARTS:
            places = enumerate(getattr(value, "__match_args__", ()))
            yield from (f"python {name}.{field} at {index}" for index, field in places)


def _parts(kind):
    """Fields, methods and properties by name, those of its bases in fixmill's packages included."""
    parts = {}
    for base in kind.__mro__:
        if base.__module__.partition(".")[0] not in (*sys.stdlib_module_names, "pydantic"):
            parts |= dict.fromkeys(inspect.get_annotations(base))
            parts |= {
                name: each
                for name, each in vars(base).items()
                if inspect.isfunction(each) or isinstance(each, property)
            }
    return {name: each for name, each in parts.items() if not name.startswith("_")}


def in_the_code():
    yield from commands()
    for module in (fixmill, plugins):
        for name in module.__all__:
            yield from _members(f"{module.__name__}.{name}", getattr(module, name))
    for name, value in _THROUGH_A_DESK.items():
        yield from _members(f"desk: {name}", value)
    yield from (f"setting {name}" for name in setting_names(Config))
    yield from (f"route {pattern}" for pattern, _ in routes(is_home=True))
    yield from (f"query {name}" for name in SAVED_QUERIES)
    yield from (f"column {table}.{column}" for table, own in DESCRIPTIONS.items() for column in own.columns)


def _paths(document, prefix):
    if isinstance(document, list):
        for each in document:
            yield from _paths(each, f"{prefix}[]")
    elif isinstance(document, dict) and not prefix.endswith(_MAPS):
        for key, value in document.items():
            yield f"{prefix}.{key}"
            yield from _paths(value, f"{prefix}.{key}")


def json_fields(folder):
    bench = opened(HERE / "format-1", folder)
    for line in _JSON_COMMANDS:
        words = [folder / "out" if word == "OUT" else word for word in line.split()]
        yield from _paths(json.loads(bench(*words, "--json").stdout), f"json {line}: ")


def recorded():
    return set(RECORD.read_text().splitlines())


if __name__ == "__main__":
    RECORD.touch()
    with tempfile.TemporaryDirectory() as scratch:
        lines = recorded() | {*in_the_code(), *json_fields(Path(scratch))}
    RECORD.write_text("".join(f"{line}\n" for line in sorted(lines)))
