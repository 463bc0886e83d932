"""Each agent's verdicts and spending, shown while a run goes on."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from fixmill.cli.output import ShownProgress, plain, progress_bar
from fixmill.progress import Advance, RunningTotal
from results.reports.formats import money

if TYPE_CHECKING:
    from rich.table import Table


class RunProgress(ShownProgress):
    """On a terminal, a table of the totals over the bar."""

    def __init__(self) -> None:
        super().__init__()
        self._rows: Sequence[RunningTotal] = ()

    def totals(self, rows: Sequence[RunningTotal]) -> None:
        self._rows = rows

    @contextmanager
    def stage(self, title: str, steps: int) -> Iterator[Advance]:
        if self._rows and sys.stderr.isatty():
            with progress_bar(title, steps, lambda: ("", self._table())) as advance:
                yield advance
        else:
            with super().stage(title, steps) as advance:
                yield lambda line: advance(line and line + self._spent())

    def _spent(self) -> str:
        costs = [row.cost_usd for row in self._rows if row.tokens]
        if None in costs:
            return f"; {sum(row.tokens for row in self._rows):,} tokens so far"
        return f"; {money(sum(filter(None, costs)))} so far" if costs else ""

    def _table(self) -> "Table":
        from rich.table import Column, Table

        counts = (Column(name, justify="right") for name in ("pass", "fail", "error", "tokens", "spent"))
        table = Table("agent", *counts, box=None, pad_edge=False)
        for row in self._rows:
            spent = (f"{row.tokens:,}", money(row.cost_usd)) if row.tokens else ("-", "-")
            table.add_row(plain(row.agent), str(row.passed), str(row.failed), str(row.errors), *spent)
        return table
