"""What commands print: results on stdout, progress on stderr, and users' text only ever as text."""

import json
import re
import shlex
import sys
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

import click

from fixmill.cli.options import bench_folder
from fixmill.progress import Advance, Progress

if TYPE_CHECKING:
    from results.tables import Table

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def plain(text: str) -> str:
    """Without the characters that would be commands to a terminal."""
    return _CONTROL.sub("\ufffd", text.replace("\r\n", "\n"))


def say(text: str = "") -> None:
    click.echo(plain(text))


def print_json(document: object) -> None:
    click.echo(json.dumps(document, indent=1, default=str))


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """On a terminal the last column is cut to fit; a pipe gets it whole."""
    import shutil

    cells = [
        [" ".join(plain("" if cell is None else str(cell)).split()) for cell in row]
        for row in (headers, *rows)
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    room = max(shutil.get_terminal_size().columns, sum(widths[:-1]) + 2 * len(widths) + 20)
    for index, row in enumerate(cells):
        line = "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()
        if sys.stdout.isatty() and len(line) > room:
            line = f"{line[: room - 1]}…"
        click.secho(line, bold=index == 0)


def command_line(arguments: str) -> str:
    """A command that works from the user's own directory."""
    folder = bench_folder()
    return (
        f"fixmill {arguments}" if folder == Path() else f"fixmill -C {shlex.quote(str(folder))} {arguments}"
    )


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


class ShownProgress(Progress):
    def note(self, text: str) -> None:
        click.echo(plain(text), err=True)

    @contextmanager
    def stage(self, title: str, steps: int) -> Iterator[Advance]:
        with (_bar if sys.stderr.isatty() else _lines)(title, steps) as advance:
            yield advance


@contextmanager
def _bar(title: str, steps: int) -> Iterator[Advance]:
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True, markup=False, highlight=False, emoji=False)
    columns = (progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeElapsedColumn(), "left:")
    with progress.Progress(
        title,
        *columns,
        progress.TimeRemainingColumn(),
        console=console,
        speed_estimate_period=3600,
        transient=True,
    ) as bar:
        task = bar.add_task(title, total=steps)

        def advance(line: str) -> None:
            if line:
                console.print(plain(line))
            bar.advance(task)

        yield advance


@contextmanager
def _lines(title: str, steps: int) -> Iterator[Advance]:
    started, lock, done = time.monotonic(), threading.Lock(), 0

    def advance(line: str) -> None:
        nonlocal done
        with lock:
            done += 1
            left = timedelta(seconds=round((time.monotonic() - started) / done * (steps - done)))
            if line:
                click.echo(f"{title} {done}/{steps}, {left} left: {plain(line)}", err=True)

    yield advance


def print_titled(table: "Table") -> None:
    say(f"{table.title}:")
    print_table(table.headers, table.rows)
