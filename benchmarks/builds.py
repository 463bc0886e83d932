"""How many of a repository's recent fixes build with no recipe written by hand.

A fix builds when its changed tests run, and pass with it. Every sampled fix is counted. A flip here is
one run on each side, and no proof: the benches that this makes are not for grading.
A fix whose dependency needs a host outside the registries does not build, and is also counted as
`unreachable`. Each fix that does not build is listed, with its reason and first cause.

    python benchmarks/builds.py REPO... [--all-changes] [--sample 30] [--first N] [--keep FOLDER]
"""

import random
import statistics
import tempfile
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import click

from corpus.proving.prover import Prover
from corpus.task import Task, TaskStatus
from env_recipes.causes import first_cause
from fixmill.bench import Bench
from fixmill.cli.output import ShownProgress, print_table, say
from fixmill.executor import LocalExecutor
from fixmill.folders import CONFIG_FILE
from fixmill.stages.init import init
from fixmill.stages.mine import mine
from fixmill.stages.validate.validator import Validator, is_provable

_YEARS = 6
_UNREACHABLE = "unreachable_dependency"


class FirstLook(Prover):
    """Stops once the changed tests have run on each side: all that this benchmark counts."""

    def _regression(self, seen, suite):
        return replace(seen, steady=set()), "none: the benchmark stopped at the first flip"

    def _confirm(self, spec, failures):
        return spec


def builds(task: Task) -> bool:
    return task.failure.tests_pass_with_fix if task.failure else task.proof is not None


def builds_cleanly(task: Task) -> bool:
    """Stricter: no test in a changed file fails with the fix, whether the fix touched that test or not."""
    failing = task.proof.set_aside.items() if task.proof else ()
    return builds(task) and not any(
        why.startswith("it fails with the fix") and test.startswith(task.test_files) for test, why in failing
    )


def print_unbuilt(tasks: list[Task]) -> None:
    for task in tasks:
        if not builds(task) and (reason := task.standing[1]):
            say(f"{task.id} {reason.code}: {reason.detail}")
            if cause := first_cause(task.failure.log if task.failure else ""):
                say(f"    {cause}")


def measure(
    repository: Path, folder: Path, settings: dict, sample: int, seed: int, first: int | None = None
) -> tuple[object, ...]:
    progress = ShownProgress()
    if (folder / CONFIG_FILE).exists():  # A later day's window would draw another sample.
        settings = settings | {"mine": settings["mine"] | {"since": Bench(folder).config.mine.since}}
    bench = init(folder, str(repository), settings, progress)
    candidates = sorted(filter(is_provable, mine(bench, (), progress)), key=lambda task: task.last_commit)
    drawn = random.Random(seed).sample(candidates, min(sample, len(candidates)))[:first]
    with bench.task_validator() as task_validator:
        todo = [task for task in drawn if task.status is TaskStatus.CANDIDATE or not builds(task)]
        executor = LocalExecutor(bench, replace(task_validator, prover=FirstLook), progress)
        Validator(bench, executor, progress, afresh=True).validate(todo, title=repository.name)
    tasks = [bench.store.get(task.id) for task in drawn]
    print_unbuilt(tasks)
    proofs = [task.proof for task in tasks if task.proof and not task.failure]
    return (
        *(
            repository.name,
            len(candidates),
            len(tasks),
            sum(map(builds, tasks)),
            sum(map(builds_cleanly, tasks)),
            sum(task.failure.finding.code == _UNREACHABLE for task in tasks if task.failure),
        ),
        *(len(proofs), sum(bool(proof.environment.repairs) for proof in proofs)),
        f"{statistics.median(proof.seconds for proof in proofs):.0f}" if proofs else "",
    )


@click.command(help=__doc__)
@click.argument("repositories", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--sample", default=30, show_default=True)
@click.option("--first", type=click.IntRange(min=1), metavar="N", help="Stop after the sample's first N.")
@click.option("--seed", default=0, show_default=True)
@click.option("--pull-requests", is_flag=True, help="Count pull requests too, where linked fixes are few.")
@click.option("--all-changes", is_flag=True, help="Count every change to both code and tests.")
@click.option("--sandbox", default="bubblewrap", show_default=True)
@click.option("--jobs", default=1, show_default=True)
@click.option(
    "--keep", type=click.Path(path_type=Path), help="Keep the benches here; then only failures rerun."
)
def main(
    repositories: tuple[Path, ...],
    sample: int,
    first: int | None,
    seed: int,
    pull_requests: bool,
    all_changes: bool,
    sandbox: str,
    jobs: int,
    keep: Path | None,
) -> None:
    since = (datetime.now(UTC) - timedelta(days=365.25 * _YEARS)).date()
    settings = {
        "mine": {"since": since, "pull_requests": pull_requests, "all_changes": all_changes},
        "sandbox": {"name": sandbox, "jobs": jobs},
    }
    with tempfile.TemporaryDirectory() as scratch:
        benches = keep or Path(scratch)
        rows = [
            measure(path.resolve(), benches / path.resolve().name, settings, sample, seed, first)
            for path in repositories
        ]
    counts = ("fixes", "sampled", "build", "cleanly", "unreachable", "flip", "repaired")
    print_table(("repository", *counts, "median s"), rows)


if __name__ == "__main__":
    main()
