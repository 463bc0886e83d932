"""Kill `build` and `run` at seeded random moments, and check that each then ends as if undisturbed.

Each build starts with no environment, so that kills also land while one is made. Linux only.

    python benchmarks/kills.py REPO [--kills 100] [-- OPTIONS OF BUILD]
"""

import json
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from benchmarks.caches import new_cache
from env_recipes.scratch import remove_tree
from fixmill.cli.output import print_table
from fixmill.folders import cache_folder

_RUN = ("run", "--agent", "gold", "--agent", "empty", "--rounds", "2")
_SANDBOXES_END_WITHIN = 10


@dataclass(frozen=True)
class Trial:
    bench: Path
    cache: Path

    def start(self, *arguments: str) -> subprocess.Popen[str]:
        return subprocess.Popen(
            [
                sys.executable,
                "-P",
                "-c",
                "from fixmill.cli.main import main; main()",
                "-C",
                self.bench,
                *arguments,
            ],
            env=os.environ | {"FIXMILL_CACHE": str(self.cache)},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    def finish(self, *arguments: str) -> str:
        process = self.start(*arguments)
        output, errors = process.communicate()
        if process.returncode:
            raise RuntimeError(f"{arguments[0]} exited with {process.returncode}: {errors[-800:]}")
        return output

    def listed(self, command: str) -> Any:
        return json.loads(self.finish(command, "--json"))

    def outcome(self, command: str) -> list[Any]:
        if command == "run":  # An attempt that was made twice would be listed twice.
            return sorted(
                (row["run"], row["task"], row["agent"], row["verdict"]) for row in self.listed("attempts")
            )
        return [{**task, "validation_seconds": None} for task in self.listed("tasks")]

    def reset(self, command: str, built: Path) -> None:
        remove_tree(self.bench)
        if command == "run":
            shutil.copytree(built, self.bench)
            return
        remove_tree(self.cache)
        new_cache(self.cache)


def _descendants(pid: int) -> list[int]:
    children: list[int] = []
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):
            children += map(int, listing.read_text().split())
    return [each for child in children for each in (child, *_descendants(child))]


def _is_running(pid: int) -> bool:
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    return False


def _kill(process: subprocess.Popen[str], stop: signal.Signals) -> list[int]:
    """Gives the processes that outlived it. Ctrl-C goes to the whole group, as from a terminal."""
    family = _descendants(process.pid)
    (os.killpg if stop is signal.SIGINT else os.kill)(process.pid, stop)
    process.communicate(timeout=120)
    deadline = time.monotonic() + _SANDBOXES_END_WITHIN
    while (left := list(filter(_is_running, family))) and time.monotonic() < deadline:
        time.sleep(0.1)
    return left


def kill_and_resume(
    repository: Path, options: Sequence[str], folder: Path, kills: int, seed: int
) -> Iterator[tuple[str, str, str | None]]:
    """For each kill: the command, the signal, and what went wrong."""
    trial, built, draw = Trial(folder / "bench", folder / "cache"), folder / "built", random.Random(seed)
    commands = {"build": ("build", str(repository), *options), "run": _RUN}
    for (name, command), share in zip(commands.items(), (kills - kills // 2, kills // 2), strict=True):
        trial.reset(name, built)
        started = time.monotonic()
        trial.finish(*command)
        seconds, expected = time.monotonic() - started, trial.outcome(name)
        if name == "build":
            shutil.copytree(trial.bench, built)
        while share:
            trial.reset(name, built)
            process, stop = (
                trial.start(*command),
                draw.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGINT]),
            )
            with suppress(subprocess.TimeoutExpired):
                process.communicate(timeout=(moment := draw.uniform(0, seconds)))
                seconds = moment  # It ended first, so this was no kill.
                continue
            share -= 1
            problem = "processes outlived it" if _kill(process, stop) else None
            try:
                # Once a run is recorded as finished, the same command rightly starts another.
                if name == "build" or not any(run["finished"] for run in trial.listed("runs")):
                    trial.finish(*command)
                if trial.outcome(name) != expected:
                    problem = "it ended otherwise"
            except RuntimeError as error:
                problem = str(error)
            yield name, stop.name, problem and f"after {moment:.2f} s: {problem}"


@click.command(help=__doc__)
@click.argument("repository", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.argument("options", nargs=-1)
@click.option("--kills", default=100, show_default=True)
@click.option("--seed", default=0, show_default=True)
def main(repository: Path, options: tuple[str, ...], kills: int, seed: int) -> None:
    made, wrong = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
    with tempfile.TemporaryDirectory(dir=cache_folder().parent) as folder:
        for command, stop, problem in kill_and_resume(repository, options, Path(folder), kills, seed):
            click.echo(f"{command} {stop}: {problem or 'ok'}", err=True)
            made[command, stop] += 1
            wrong[command, stop] += problem is not None
    print_table(
        ("command", "signal", "kills", "wrong"), [(*key, made[key], wrong[key]) for key in sorted(made)]
    )
    sys.exit(wrong.total() > 0)


if __name__ == "__main__":
    main()
