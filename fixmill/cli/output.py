"""What commands print: results on stdout, progress on stderr, and users' text only ever as text."""

import json
import re
import shlex
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

import click

from env_recipes.activity import Activity
from fixmill.cli.activities import LOG_ROW, Narrator, live_rows
from fixmill.cli.options import bench_folder
from fixmill.progress import Advance, Progress

if TYPE_CHECKING:
    from rich.console import RenderableType

    from results.reports.tables import Table

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_LEAST_OF_LAST_COLUMN = 22


def plain(text: str) -> str:
    """Without the characters that would be commands to a terminal."""
    return _CONTROL.sub("\ufffd", text.replace("\r\n", "\n"))


def say(text: str = "") -> None:
    click.echo(plain(text))


def json_text(document: object) -> str:
    return json.dumps(document, indent=1, default=str)


def print_json(document: object) -> None:
    click.echo(json_text(document))


def table_lines(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> list[str]:
    cells = [
        [" ".join(plain("" if cell is None else str(cell)).split()) for cell in row]
        for row in (headers, *rows)
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """On a terminal the last column is cut to fit; a pipe gets it whole."""
    import shutil

    lines = table_lines(headers, rows)
    last_column = len(lines[0]) - len(headers[-1])
    room = max(shutil.get_terminal_size().columns, last_column + _LEAST_OF_LAST_COLUMN)
    for index, line in enumerate(lines):
        if sys.stdout.isatty() and len(line) > room:
            line = f"{line[: room - 1]}…"
        click.secho(line, bold=index == 0)


def print_titled(table: "Table") -> None:
    say(f"{table.title}:")
    print_table(table.headers, table.rows)


def command_line(arguments: str) -> str:
    """A command that works from the user's own directory."""
    folder, typed = bench_folder(), Path(sys.argv[0])
    # `make demo` runs one that is not on PATH.
    program = str(typed) if typed.name == "fixmill" and not typed.is_absolute() else "fixmill"
    return f"{shlex.join([program] if folder == Path() else [program, '-C', str(folder)])} {arguments}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


class ShownProgress(Progress):
    def __init__(self) -> None:
        self._activities: list[Activity] = []
        self._has_bar = False

    def note(self, text: str) -> None:
        sys.stderr.write(f"{plain(text)}\n")  # click would write past a live bar, and not above it.
        sys.stderr.flush()

    @contextmanager
    def stage(self, title: str, steps: int) -> Iterator[Advance]:
        self._has_bar = sys.stderr.isatty()
        try:
            with (
                progress_bar(title, steps, self._above) if self._has_bar else _lines(title, steps) as advance
            ):
                yield advance
        finally:
            self._has_bar = False

    @contextmanager
    def watching(self, activity: Activity) -> Iterator[None]:
        narrator, over = Narrator(activity), threading.Event()

        def narrate() -> None:
            with suppress(OSError):  # The reader has gone, as the work itself will find.
                while not over.wait(1):
                    for line in narrator.lines(time.monotonic(), len(self._activities)):
                        self.note(line)

        self._activities.append(activity)
        if not self._has_bar:
            threading.Thread(target=narrate, daemon=True).start()
        try:
            yield
        finally:
            over.set()
            self._activities.remove(activity)

    def _above(self) -> Sequence["RenderableType"]:
        """Where the terminal is too short for all, each task gets one row."""
        import shutil

        from rich.text import Text

        room, now = shutil.get_terminal_size().lines - 3, time.monotonic()
        blocks = [live_rows(activity, now) for activity in list(self._activities)]
        each = None if sum(map(len, blocks)) <= room else 1
        lines = [line for block in blocks for line in block[:each]][:room]
        # A path that is cut short is of no use, so that row wraps.
        return [Text(plain(line), no_wrap=not line.startswith(LOG_ROW), overflow="fold") for line in lines]


@contextmanager
def progress_bar(
    title: str, steps: int, above: Callable[[], Sequence["RenderableType"]] = tuple
) -> Iterator[Advance]:
    """For a terminal. What `above` gives is drawn over it, and kept up to date."""
    from rich import progress
    from rich.console import Console, Group
    from rich.live import Live

    console = Console(stderr=True, markup=False, highlight=False, emoji=False)
    columns = (progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeElapsedColumn())
    # rich's own estimate leaves out the time before the first step ends.
    bar = progress.Progress(title, *columns, "{task.fields[left]}")
    task, started = bar.add_task(title, total=steps, left=""), time.monotonic()

    def advance(line: str) -> None:
        if line:
            console.print(plain(line))
        bar.advance(task)
        bar.update(task, left=f"about {_time_left(started, bar.tasks[0].completed, steps)} left")

    with Live(console=console, get_renderable=lambda: Group(*above(), bar), transient=True):
        yield advance


def _time_left(started: float, done: float, steps: int) -> timedelta:
    return timedelta(seconds=round((time.monotonic() - started) / done * max(steps - done, 0)))


@contextmanager
def _lines(title: str, steps: int) -> Iterator[Advance]:
    started, lock, done = time.monotonic(), threading.Lock(), 0

    def advance(line: str) -> None:
        nonlocal done
        with lock:
            done += 1
            if line:
                left = _time_left(started, done, steps)
                click.echo(f"{title} {done}/{steps}, {left} left: {plain(line)}", err=True)

    yield advance
