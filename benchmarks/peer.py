"""Time `fixmill build` against repobench, on the fixes that it finds in a Python repository that uses uv.

repobench runs the repository's tests on the host, in a clone made here. Both start with no environment built,
and with warm download caches. Install it apart, as with `uv tool install repobench`.

    python benchmarks/peer.py REPO [--repobench PROGRAM] [--days 500]
"""

import json
import os
import sqlite3
import subprocess
import tempfile
from contextlib import chdir, closing
from pathlib import Path

import click
import yaml
from timing import FIXMILL, cost_of

from benchmarks.caches import new_cache
from fixmill.cli.output import print_table


def _query(sql: str) -> list[str]:
    with closing(sqlite3.connect(".repobench/state.db")) as database:
        return [value for (value,) in database.execute(sql)]


def repobench(program: str, days: int) -> tuple[list[str], int, float]:
    """In the clone. Gives the commits that it tried, how many were valid, and how long that took."""
    cost_of(program, "init")
    settings = yaml.safe_load(Path("repobench.yml").read_text())
    settings["repository"]["lookback_days"] = days
    # As generated, they name repobench's own Python, which lacks the project.
    settings["project"] |= dict.fromkeys(("test_command", "regression_command"), ".venv/bin/python -m pytest")
    Path("repobench.yml").write_text(yaml.safe_dump(settings))
    cost_of(program, "analyze")
    commits = _query("select data_json ->> '$.pr.merge_sha' from candidates where rejection_code is null")
    seconds = cost_of(program, "benchmark", "build").wall
    return commits, len(_query("select task_id from tasks where status = 'VALID'")), seconds


def fixmill(repository: Path, commits: list[str], folder: Path) -> tuple[int, float]:
    os.environ["FIXMILL_CACHE"] = str(new_cache(folder / "cache"))
    command = (FIXMILL, "-C", folder / "bench")
    chosen = (f"--commit={commit}" for commit in commits)
    seconds = cost_of(*command, "build", repository, *chosen, "--sandbox=bubblewrap", "--jobs=1").wall
    tasks = json.loads(subprocess.check_output([*command, "tasks", "--json"]))
    return sum(task["status"] in ("validated", "held") for task in tasks), seconds


@click.command(help=__doc__)
@click.argument("repository", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.option("--repobench", "program", default="repobench", show_default=True)
@click.option("--days", default=500, show_default=True, help="How far back repobench looks.")
def main(repository: Path, program: str, days: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        cost_of("git", "clone", "--quiet", repository, clone := Path(scratch, "clone"))
        with chdir(clone):
            commits, *theirs = repobench(program, days)
        ours = fixmill(repository, commits, Path(scratch))
    each = {name: seconds / valid for name, (valid, seconds) in (("repobench", theirs), ("fixmill", ours))}
    rows = zip(each, (theirs[0], ours[0]), each.values(), strict=True)
    print_table(
        ("tool", "tried", "valid", "seconds a valid task"),
        [(name, len(commits), valid, f"{seconds:.1f}") for name, valid, seconds in rows],
    )
    print(f"fixmill is {each['repobench'] / each['fixmill']:.1f} times as fast; the target is 5.")
    print(f"{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
