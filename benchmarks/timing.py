"""Run a command beside its baseline, and put what each cost as ratios."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from fixmill.cli.output import print_table

FIXMILL = str(Path(sys.executable).with_name("fixmill"))
# An install has its bytecode, as the libraries of each baseline do.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float
    """The largest process's peak resident size. It is never below this one's, which a child starts from."""


def cost_of(*command: object) -> Cost:
    started = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    wall, process.returncode = time.perf_counter() - started, os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{' '.join(map(str, command))} ended with exit code {process.returncode}.")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(wall, usage.ru_utime + usage.ru_stime, peak_bytes / 1e6)


def compared(
    name: str, target: int, work: Callable[[], Cost], baseline: Callable[[], Cost], rounds: int
) -> tuple:
    """The two take turns, so that a change in the machine's load falls on both. Times are medians."""
    pairs = [(work(), baseline()) for _ in range(rounds)]
    ours, base = (Cost(*map(statistics.median, zip(*side, strict=True))) for side in zip(*pairs, strict=True))
    return (
        *(name, target, f"{ours.wall / base.wall:.2f}", f"{ours.cpu / base.cpu:.2f}"),
        *(f"{ours.wall:.2f} / {base.wall:.2f}", f"{ours.cpu:.2f} / {base.cpu:.2f}"),
        f"{max(cost.megabytes for cost, _ in pairs):.0f}",
    )


def print_comparisons(rows: Sequence[tuple]) -> None:
    print_table(("work", "target", "wall ratio", "CPU ratio", "wall s", "CPU s", "peak MB"), rows)
    print(f"{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}")
