from pathlib import Path
from typing import Any

import click

from fixmill.cli import options


class _Amount(click.ParamType):  # type: ignore[type-arg, unused-ignore]
    def __init__(self, name: str, most: float, example: str) -> None:
        self.name, self._most, self._example = name, most, example

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        text, is_share = str(value).strip(), self._most == 1
        try:
            is_percent = is_share and text.endswith("%")
            number = (
                float(text[:-1]) / 100 if is_percent else float(text if is_share else text.removeprefix("$"))
            )
        except ValueError:
            number = -1
        if not 0 <= number <= self._most:
            self.fail(f"{text!r} cannot be used. Write it as {self._example}.", param, ctx)
        return number


_SHARE = _Amount("share", 1, "0.8 or 80%")
_DOLLARS = _Amount("usd", 1e12, "12.50, in US dollars")
_FILE = click.Path(path_type=Path)


def _setting(flag: str, help: str, **details: Any) -> options.Decorator[Any]:
    variable = f"FIXMILL_GATE_{flag.removeprefix('--').replace('-', '_').upper()}"
    return click.option(flag, envvar=variable, show_envvar=True, help=help, **details)


@click.command("gate")
@click.argument("run", default="latest")
@_setting(
    "--baseline",
    "The earlier run to compare with. `previous` names the last run of the same kind.",
    metavar="RUN",
)
@_setting(
    "--max-regressions",
    "How many tasks each agent may do worse on than in the baseline.",
    type=click.IntRange(0),
    default=0,
    metavar="N",
)
@_setting(
    "--tolerance",
    "How far a task's share of passing rounds may fall before it counts as worse.",
    type=_SHARE,
    default=0,
)
@_setting(
    "--max-missing",
    "How many of the baseline's tasks may have no score in this run.",
    type=click.IntRange(0),
    default=0,
    metavar="N",
)
@_setting("--min-rate", "The lowest pass rate that an agent may have.", type=_SHARE)
@_setting(
    "--min-coverage", "The lowest share of the run's tasks that each agent must have a score on.", type=_SHARE
)
@_setting("--max-cost", "The most that the whole run may cost.", type=_DOLLARS)
@_setting("--max-cost-per-attempt", "The most that an agent's attempts may cost on average.", type=_DOLLARS)
@_setting("--markdown", "Write a summary here.", type=_FILE, metavar="FILE")
@_setting("--junit", "Write JUnit XML here.", type=_FILE, metavar="FILE")
@click.option(
    "--agent", "agents", multiple=True, metavar="NAME", help="Only this agent. Can be given several times."
)
@options.filters
@options.as_json
def command(
    run: str,
    baseline: str | None,
    markdown: Path | None,
    junit: Path | None,
    agents: tuple[str, ...],
    as_json: bool,
    **rules: Any,
) -> None:
    """Exit 1 if a run is worse than an earlier one, or breaks a limit on its rate or cost.

    Agents are paired by name, so a changed prompt or model is compared with its earlier version.

    Example: fixmill gate latest --baseline 3 --max-regressions 1 --junit gate.xml
    """
    from fixmill.cli.flows.gate import run_gate
    from results.reports.gate import Rules

    run_gate(run, baseline, Rules(**rules), agents, markdown=markdown, junit=junit, as_json=as_json)
