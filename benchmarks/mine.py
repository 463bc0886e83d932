"""What `fixmill mine` and `fixmill --help` cost, beside the least that each could.

    python benchmarks/mine.py REPO [--rounds 5]

Mining from nothing is set against `git log --name-only`; mining again, and the help, against importing
the libraries that they need. Each run is a whole process, and each first mining has a new bench and cache.
"""

import os
import sys
import tempfile
from pathlib import Path

import click
from timing import FIXMILL, Cost, compared, cost_of, print_comparisons

# Only loads the tasks. Like the command, it saves time on garbage collection and pydantic's plug-ins.
_READ_TASKS = """
import gc, os, sys, pathlib
gc.disable()
os.environ["PYDANTIC_DISABLE_PLUGINS"] = "__all__"
import click, pygit2
from corpus.task import Task
for path in pathlib.Path(sys.argv[1]).glob("tasks/*/task.json"):
    Task.model_validate_json(path.read_bytes())
gc.freeze()
"""


def new_bench(repository: Path, scratch: Path) -> Path:
    """With default settings. It is written here, as `init` would look for a sandbox."""
    folder = Path(tempfile.mkdtemp(dir=scratch))
    os.environ["FIXMILL_CACHE"] = str(folder / "cache")
    (folder / "bench").mkdir()
    (folder / "bench" / "clone").symlink_to(repository.resolve())
    (folder / "bench" / "fixmill.toml").write_text('repository = "clone"\n')
    return folder / "bench"


def mine(bench: Path, *options: str) -> Cost:
    return cost_of(FIXMILL, "-C", bench, "mine", *options)


def floor(*arguments: Path) -> Cost:
    return cost_of(sys.executable, Path(__file__).with_name("mining_floor.py"), *arguments)


@click.command(help=__doc__)
@click.argument("repository", type=click.Path(exists=True, path_type=Path))
@click.option("--rounds", default=5, show_default=True, type=click.IntRange(min=1))
@click.option("--since", help="Also set mining from this day on against mining all of the history.")
def main(repository: Path, rounds: int, since: str | None) -> None:
    def first(*options: str) -> Cost:
        return mine(new_bench(repository, Path(scratch)), *options)

    def after_a_change() -> Cost:
        next(bench.glob("tasks/*/task.json")).touch()
        return mine(bench)

    def reading_tasks() -> Cost:
        return cost_of(sys.executable, "-c", _READ_TASKS, bench)

    def libraries() -> Cost:
        return importing("click, pygit2, pydantic")

    def log() -> Cost:
        return cost_of("git", "-C", repository, "log", "--name-only")

    def importing(modules: str) -> Cost:
        return cost_of(sys.executable, "-c", f"import {modules}")

    with tempfile.TemporaryDirectory() as scratch:
        bench = new_bench(repository, Path(scratch))
        mine(bench), log(), cost_of(FIXMILL, "--help")  # Both sides start with warm file caches.
        rows = [
            compared("mine again", 2, lambda: mine(bench), libraries, 3 * rounds),
            compared("after a task changed", 2, after_a_change, libraries, 3 * rounds),
            compared("only reading the tasks", 2, reading_tasks, libraries, 3 * rounds),
            compared("mine", 3, first, log, rounds),
            compared("its floor", 3, lambda: floor(bench, repository), log, rounds),
        ]
        if since:
            rows.append(compared("mine --since / mine", 1, lambda: first("--since", since), first, rounds))
    helping = compared(
        "--help", 3, lambda: cost_of(FIXMILL, "--help"), lambda: importing("click"), 3 * rounds
    )
    print_comparisons([*rows, helping])


if __name__ == "__main__":
    main()
