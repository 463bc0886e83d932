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
@_setting("--baseline", "The run to hold it against. `previous` names the last of its kind.", metavar="RUN")
@_setting(
    "--max-regressions",
    "Tasks that each agent may do worse on.",
    type=click.IntRange(0),
    default=0,
    metavar="N",
)
@_setting("--tolerance", "How far a task's share of passing rounds may fall.", type=_SHARE, default=0)
@_setting(
    "--max-missing",
    "Tasks of the baseline that may go unmeasured.",
    type=click.IntRange(0),
    default=0,
    metavar="N",
)
@_setting("--min-rate", "A floor on each agent's rate.", type=_SHARE)
@_setting("--min-coverage", "A floor on the share of the run's tasks that each was scored on.", type=_SHARE)
@_setting("--max-cost", "A ceiling on all that the run cost.", type=_DOLLARS)
@_setting("--max-cost-per-attempt", "A ceiling on each agent's mean.", type=_DOLLARS)
@_setting("--markdown", "Write a summary here.", type=_FILE, metavar="FILE")
@_setting("--junit", "Write JUnit XML here.", type=_FILE, metavar="FILE")
@click.option("--agent", "agents", multiple=True, metavar="NAME", help="Only this agent. Repeatable.")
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
    """Exit 1 if a run is worse than an earlier one, or misses a floor or a ceiling.

    Agents are paired by name, so a changed prompt or model is held against its earlier self.

    Example: fixmill gate latest --baseline 3 --max-regressions 1 --junit gate.xml
    """
    from fixmill.cli.flows.gate import run_gate
    from results.reports.gate import Rules

    run_gate(run, baseline, Rules(**rules), agents, markdown=markdown, junit=junit, as_json=as_json)
