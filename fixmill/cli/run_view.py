"""A run before and while it goes on: its plan, the question, and the live table."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import click

from corpus.kinds import Kind
from corpus.secrets import secrets_notice
from fixmill.cli.output import ShownProgress, counted, plain
from fixmill.progress import Advance, RunningTotal
from fixmill.stages.run.plan import RunPlan
from fixmill.stages.run.request import RunRequest
from harness.gateway.settings import Budget


def dollars(amount: float | None) -> str:
    if amount is None:
        return "unknown"
    return f"${amount:.4f}" if 0 < amount < 0.1 else f"${amount:,.2f}"


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def _budget(budget: Budget) -> str:
    parts = [budget.dollars and dollars(budget.dollars), budget.tokens and counted(budget.tokens, "token")]
    return " or ".join(str(part) for part in parts if part)


def _cost(plan: RunPlan) -> float | None:
    costs = [each.cost_usd for each in plan.agents if each.agent.profile.model]
    return None if None in costs else sum(filter(None, costs), 0.0)


def plan_lines(plan: RunPlan, request: RunRequest) -> Iterator[str]:
    from results.statistics.power import smallest_detectable_difference

    size = f"{counted(len(plan.tasks), 'task')}, {counted(request.rounds, 'round')}"
    size += f", {request.kind}" * (request.kind is not Kind.FIX)
    yield f"{f'The rest of run {plan.resumes}' if plan.resumes else 'A new run'}: {size}."
    rows = [("agent", "model", "effort", "done", "to do", "cost", "going by")]
    for each in plan.agents:
        profile = each.agent.profile
        model = f"{profile.provider}/{profile.model}" if profile.model else "-"
        estimate = (dollars(each.cost_usd), each.basis) if profile.model else ("-", "")
        rows.append((profile.name, model, profile.effort or "-", str(each.done), str(each.to_do), *estimate))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    yield from ("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    cost = _cost(plan)
    price = "an unknown cost (set `prices` for the provider)" if cost is None else f"about {dollars(cost)}"
    yield f"{counted(len(plan.slots), 'attempt')}, in about {_duration(plan.seconds)}, for {price}."
    if request.budget:
        spent = f", of which {dollars(plan.spent[0])} ({plan.spent[1]:,} tokens) is spent" * bool(
            plan.spent[1]
        )
        is_short = cost and request.budget.dollars and cost + plan.spent[0] > request.budget.dollars
        yield f"The budget is {_budget(request.budget)}{spent}." + " It may not last." * bool(is_short)
    elif request.with_models:
        yield "There is no budget for the run. Set one with --budget."
    if difference := smallest_detectable_difference(len(plan.tasks), request.rounds):
        yield f"It can show a difference of about {100 * difference:.0f} points between two agents."
    else:
        yield "These are too few tasks to show a difference between two agents."
    if request.with_models and (notice := secrets_notice(plan.tasks)):
        yield notice


def plan_document(plan: RunPlan) -> dict[str, Any]:
    agents = [
        {"agent": each.agent.profile.name, "id": each.agent.profile.id}
        | {name: getattr(each.agent.profile, name) for name in ("harness", "provider", "model", "effort")}
        | {"done": each.done, "to_do": each.to_do, "cost_usd": each.cost_usd, "estimate_from": each.basis}
        for each in plan.agents
    ]
    attempts = [
        {"agent": slot.agent.profile.name, "task": slot.task.id, "round": slot.round}
        | {"only_grading": slot.ungraded is not None}
        for slot in plan.slots
    ]
    totals = {"cost_usd": _cost(plan), "seconds": round(plan.seconds)}
    return {"resumes": plan.resumes, "agents": agents, "attempts": attempts, **totals}


def may_spend(question: str) -> bool:
    """Asks on stderr. Where nobody answers, nothing is spent."""
    click.echo(f"{question} [y/N] ", nl=False, err=True)
    answer = sys.stdin.readline() if sys.stdin else ""
    if not answer or not sys.stdin.isatty():
        click.echo(err=True)
    if not answer:
        raise click.UsageError("This calls a model, and nobody answered the question. Add --yes to go ahead.")
    return answer.strip().lower() in ("y", "yes")


class RunProgress(ShownProgress):
    """On a terminal, a table of the standings over the bar."""

    def __init__(self) -> None:
        self._rows: Sequence[RunningTotal] = ()

    def standings(self, rows: Sequence[RunningTotal]) -> None:
        self._rows = rows

    @contextmanager
    def stage(self, title: str, steps: int) -> Iterator[Advance]:
        if self._rows and sys.stderr.isatty():
            with self._live(title, steps) as advance:
                yield advance
        else:
            with super().stage(title, steps) as advance:
                yield lambda line: advance(line and line + self._spent())

    def _spent(self) -> str:
        costs = [row.cost_usd for row in self._rows if row.tokens]
        if None in costs:
            return f"; {sum(row.tokens for row in self._rows):,} tokens so far"
        return f"; {dollars(sum(filter(None, costs)))} so far" if costs else ""

    @contextmanager
    def _live(self, title: str, steps: int) -> Iterator[Advance]:
        from rich import progress
        from rich.console import Console, Group
        from rich.live import Live
        from rich.table import Column, Table

        console = Console(stderr=True, markup=False, highlight=False, emoji=False)
        columns = (progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeElapsedColumn(), "left:")
        bar = progress.Progress(title, *columns, progress.TimeRemainingColumn(), speed_estimate_period=36000)
        task = bar.add_task(title, total=steps)

        def picture() -> Group:
            counts = (Column(name, justify="right") for name in ("pass", "fail", "error", "tokens", "spent"))
            table = Table("agent", *counts, box=None, pad_edge=False)
            for row in self._rows:
                spent = (f"{row.tokens:,}", dollars(row.cost_usd)) if row.tokens else ("-", "-")
                table.add_row(plain(row.agent), str(row.passed), str(row.failed), str(row.errors), *spent)
            return Group("", table, bar)

        def advance(line: str) -> None:
            if line:
                console.print(plain(line))
            bar.advance(task)

        with Live(console=console, get_renderable=picture, transient=True, refresh_per_second=2):
            yield advance
