"""How many of a repository's recent fixes build with no recipe written by hand.

A fix builds when its changed tests run, and pass with it. Every sampled fix is counted. A flip here is
one run on each side, and no proof: the benches that this makes are not for grading.

    python benchmarks/builds.py REPO... [--sample 30] [--keep FOLDER]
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
from fixmill.cli.output import ShownProgress, print_table
from fixmill.crew import LocalCrew
from fixmill.stages.init import init
from fixmill.stages.mine import mine
from fixmill.stages.validate.validator import Validator, is_provable

_YEARS = 6


class FirstLook(Prover):
    """Stops once the changed tests have run on each side: all that this benchmark counts."""

    def _regression(self, steady, targets, suite):
        return {}, "none: the benchmark stopped at the first flip"

    def _confirm(self, exam, failures):
        return exam


def builds(task: Task) -> bool:
    return task.failure.tests_pass_with_fix if task.failure else task.proof is not None


def builds_cleanly(task: Task) -> bool:
    """Stricter: no test in a changed file fails with the fix, whether the fix touched that test or not."""
    failing = task.proof.set_aside.items() if task.proof else ()
    return builds(task) and not any(
        why.startswith("it fails with the fix") and test.startswith(task.test_files) for test, why in failing
    )


def measure(repository: Path, folder: Path, settings: dict, sample: int, seed: int) -> tuple[object, ...]:
    progress = ShownProgress()
    bench = init(folder, str(repository), settings, progress)
    candidates = sorted(filter(is_provable, mine(bench, (), progress)), key=lambda task: task.fix_commit)
    drawn = random.Random(seed).sample(candidates, min(sample, len(candidates)))
    with bench.examiner() as examiner:
        todo = [task for task in drawn if task.status is TaskStatus.CANDIDATE or not builds(task)]
        crew = LocalCrew(bench, replace(examiner, prover=FirstLook), progress)
        Validator(bench, crew, progress, afresh=True).validate(todo, title=repository.name)
    tasks = [bench.store.get(task.id) for task in drawn]
    proofs = [task.proof for task in tasks if task.proof and not task.failure]
    return (
        *(
            repository.name,
            len(candidates),
            len(tasks),
            sum(map(builds, tasks)),
            sum(map(builds_cleanly, tasks)),
        ),
        *(len(proofs), sum(bool(proof.environment.repairs) for proof in proofs)),
        f"{statistics.median(proof.seconds for proof in proofs):.0f}" if proofs else "",
    )


@click.command(help=__doc__)
@click.argument("repositories", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--sample", default=30, show_default=True)
@click.option("--seed", default=0, show_default=True)
@click.option("--pull-requests", is_flag=True, help="Count pull requests too, where linked fixes are few.")
@click.option("--sandbox", default="bubblewrap", show_default=True)
@click.option("--jobs", default=1, show_default=True)
@click.option(
    "--keep", type=click.Path(path_type=Path), help="Keep the benches here; then only failures rerun."
)
def main(
    repositories: tuple[Path, ...],
    sample: int,
    seed: int,
    pull_requests: bool,
    sandbox: str,
    jobs: int,
    keep: Path | None,
) -> None:
    since = (datetime.now(UTC) - timedelta(days=365.25 * _YEARS)).date()
    settings = {
        "mine": {"since": since, "pull_requests": pull_requests},
        "sandbox": {"name": sandbox, "jobs": jobs},
    }
    with tempfile.TemporaryDirectory() as scratch:
        benches = keep or Path(scratch)
        rows = [
            measure(path.resolve(), benches / path.resolve().name, settings, sample, seed)
            for path in repositories
        ]
    print_table(("repository", "fixes", "sampled", "build", "cleanly", "flip", "repaired", "median s"), rows)


if __name__ == "__main__":
    main()
