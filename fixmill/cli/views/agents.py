"""What `fixmill agents` prints."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from fixmill.agents import CONTROLS, DEFAULT_EFFORT, harness_of, settings_named
from fixmill.bench import Bench
from fixmill.cli.output import command_line, counted, print_json, print_table, say
from fixmill.errors import CheckFailed
from harness.agents.catalogue import BUILT_IN, installed_names
from harness.agents.settings import AgentSettings

if TYPE_CHECKING:
    from fixmill.stages.checks.agents import Checked


def print_agents(bench: Bench | None, *, as_json: bool) -> None:
    tables = bench.config.agents if bench else {}
    names = dict.fromkeys([*BUILT_IN, *installed_names(), *tables])
    rows = [_described(name, settings_named(tables, name)) for name in names if name not in CONTROLS]
    if as_json:
        nothing: dict[str, Any] = {
            key: [] if isinstance(value, list) else None for key, value in rows[0].items()
        }
        print_json([*rows, *(nothing | {"name": name, "harness": name} for name in CONTROLS)])
        return
    print_table(
        ("agent", "version", "model", "APIs", "warning", "takes", "efforts"),
        (
            (
                row["name"],
                " ".join(
                    filter(None, [row["harness"] if row["harness"] != row["name"] else "", row["version"]])
                )
                or "-",
                row["model"] or "-",
                ",".join(row["apis"]),
                "yes" if row["time_warning"] else "no",
                ",".join(option for option in row["takes"] if option in ("instructions", "tools")) or "-",
                ",".join(f"[{one}]" if one == row["effort"] else one for one in row["efforts"]) or "any",
            )
            for row in rows
        ),
    )
    say(
        "\nThe effort in brackets holds unless --effort is given. gold and empty are controls, with no model."
    )
    say(f"Prove this table at no cost: {command_line('agents check')}")


def _described(name: str, settings: AgentSettings) -> dict[str, Any]:
    harness = harness_of(name, settings)
    return {
        "name": name,
        "harness": harness.name,
        "version": settings.version or harness.version,
        "model": settings.model,
        "effort": settings.effort or (DEFAULT_EFFORT if harness.is_built_in else None),
        "apis": list(harness.dialects),
        "efforts": list(harness.efforts),
        "takes": sorted(harness.options),
        "time_warning": harness.takes_warning,
    }


def print_checks(found: Sequence["Checked"], *, as_json: bool) -> None:
    if as_json:
        print_json(
            [
                {
                    "agent": agent,
                    "api": api,
                    "check": check.name,
                    "passed": check.passed,
                    "detail": check.detail,
                }
                for agent, api, check in found
            ]
        )
    else:
        print_table(
            ("agent", "API", "check", "holds", "seen"),
            ((agent, api, one.name, "yes" if one.passed else "NO", one.detail) for agent, api, one in found),
        )
    if failed := [each for each in found if not each.check.passed]:
        agent, api, check = failed[0]
        raise CheckFailed(
            f"{counted(len(failed), 'check')} failed. For {agent} over {api}, {check.name}: {check.detail}"
        )
