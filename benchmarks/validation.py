"""What fixmill adds to the tests' own time, on a Python repository's newest fixes.

A proof, with its environment built, is timed against the same runs of pytest made bare: on the host, in one
checkout that keeps its bytecode. An attempt of `empty`, less its test run, is timed against `git checkout`.

    python benchmarks/validation.py REPO [--tasks 3] [--sandbox docker]
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

import click

from corpus.filters import TaskFilter
from corpus.grading.submission_filter import FilteredSubmission
from corpus.grading.testbed import Testbed
from corpus.limits import LimitSettings
from corpus.proving.prover import Prover
from corpus.proving.task_validator import TaskValidator
from corpus.task import Task
from env_recipes.ecosystems.python.steps import TEST_LOCK
from env_recipes.runners.base import Report, Selection
from env_recipes.sandboxes.base import Limits
from fixmill.bench import Bench
from fixmill.cli.output import print_table
from fixmill.executor import LocalExecutor
from fixmill.progress import Progress
from fixmill.stages.init import init
from fixmill.stages.mine import mine
from fixmill.stages.run.request import RunRequest
from fixmill.stages.run.start import run_agents
from fixmill.stages.validate.validator import Validator, is_provable
from harness.agents import scripted

_UV = str(Path(sys.executable).with_name("uv"))
_MOST_NAMED_TESTS = 200  # pytest is slow to find many tests by name, which would flatter fixmill.
_ROUNDS = 20


def _seconds(*command: object, check: bool = True, **options: object) -> float:
    started = time.perf_counter()
    subprocess.run(list(map(str, command)), check=check, capture_output=True, **options)
    return time.perf_counter() - started


@dataclass
class BareCheckout:
    folder: Path
    seconds: float = 0.0
    _laid: set[str] = field(default_factory=set)

    def prepare(self, clone: Path, task: Task, task_validator: TaskValidator) -> None:
        environment, venv = task.proof.environment, self.folder.with_name("venv")
        _seconds("git", "clone", "--shared", "--no-checkout", clone, self.folder)
        _seconds("git", "checkout", task.base_commit, cwd=self.folder)
        (lock := self.folder.with_name("lock.txt")).write_text(environment.locks[TEST_LOCK])
        _seconds(
            _UV,
            "venv",
            "-p",
            task_validator.builder.toolchains.prefix(environment.tools) / "bin/python",
            venv,
        )
        _seconds(_UV, "pip", "install", "-p", venv, "--compile", "--no-deps", "-r", lock, "-e", self.folder)
        self._pytest("--collect-only")

    def run(self, testbed: Testbed, filtered: FilteredSubmission, selection: Selection) -> None:
        changes = {path: testbed.base.file(path) for path in self._laid} | filtered.code | filtered.tests
        for name, file in changes.items():
            path = self.folder / name
            if file is None:
                path.unlink(missing_ok=True)
            elif not path.exists() or path.read_bytes() != file.data:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(file.data)
        self._laid.update(changes)
        chosen = [] if selection.whole_suite else selection.files
        if selection.tests and len(selection.tests) <= _MOST_NAMED_TESTS:
            chosen = selection.tests
        self.seconds += self._pytest(*chosen, *(f"--deselect={test}" for test in selection.without))

    def _pytest(self, *arguments: str) -> float:
        python = self.folder.with_name("venv") / "bin/python"
        variables = {
            "PATH": f"{python.parent}:{os.defpath}",
            "LANG": "C.UTF-8",
            "HOME": str(self.folder.parent),
        }
        command = (python, "-m", "pytest", "--tb=short", "--continue-on-collection-errors", *arguments)
        return _seconds(*command, check=False, cwd=self.folder, env=variables, stdin=subprocess.DEVNULL)


def proof_and_bare_seconds(bench: Bench, task_validator: TaskValidator, task: Task) -> tuple[float, float]:
    """Each run is made bare right after fixmill's, so that a change in load falls on both."""
    with tempfile.TemporaryDirectory() as scratch:
        bare, aside = BareCheckout(Path(scratch, "checkout")), []
        bare.prepare(bench.repository.path, task, task_validator)

        class Twice(Testbed):
            def run(self, filtered: FilteredSubmission, selection: Selection, limits: Limits) -> Report:
                report, started = super().run(filtered, selection, limits), time.perf_counter()
                bare.run(self, filtered, selection)
                aside.append(time.perf_counter() - started)
                return report

        class ProverOfBoth(Prover):
            def __init__(self, testbed: Testbed, limits: LimitSettings, **options: bool) -> None:
                super().__init__(Twice(**vars(testbed)), limits, **options)

        executor, started = (
            LocalExecutor(bench, replace(task_validator, prover=ProverOfBoth), Progress()),
            time.perf_counter(),
        )
        Validator(bench, executor, Progress()).validate([task])
        return time.perf_counter() - started - sum(aside), bare.seconds


def attempt_and_checkout_seconds(bench: Bench, task: Task) -> tuple[float, float]:
    """The attempt's is what one more round adds to a run, less the time that its tests took."""

    def run(rounds: int) -> float:
        started = time.perf_counter()
        request = RunRequest([scripted.empty()], TaskFilter(task=(task.id,)), rounds)
        summary, seconds = run_agents(bench, request, Progress()), time.perf_counter() - started
        with bench.results() as database:
            query = "select grades.seconds from grades join attempts on attempts.id = attempt where run = ?"
            return seconds - sum(row["seconds"] for row in database.rows(query, summary.id))

    def checkout() -> float:
        with tempfile.TemporaryDirectory(dir=bench.cache) as folder:
            _seconds("git", "clone", "--shared", "--no-checkout", bench.repository.path, folder)
            return _seconds("git", "checkout", task.base_commit, cwd=folder)

    one, many = run(1), run(1 + _ROUNDS)
    return (many - one) / _ROUNDS, statistics.median(checkout() for _ in range(_ROUNDS))


def two_empty_jobs_seconds(bench: Bench, task: Task) -> float:
    """The floor of an attempt in Docker: one container to work in, and a fresh one to be graded in."""
    with bench.task_validator() as task_validator:
        image = f"fixmill/project:{task_validator.layer_keys(task)[-1]}"
    command = ("docker", "run", "--rm", "--network=none", "--entrypoint=true", image)
    return 2 * statistics.median(_seconds(*command) for _ in range(_ROUNDS))


def _row(name: str, target: float, pairs: Sequence[tuple[float, float]]) -> tuple[object, ...]:
    ours, baseline = (statistics.fmean(side) for side in zip(*pairs, strict=True))
    return name, target, f"{ours / baseline:.2f}", f"{ours:.3f} / {baseline:.3f}", len(pairs)


@click.command(help=__doc__)
@click.argument("repository", type=click.Path(exists=True, resolve_path=True))
@click.option("--tasks", "count", default=3, show_default=True)
@click.option("--until", type=click.DateTime(["%Y-%m-%d"]), help="Take the newest fixes up to this day.")
@click.option("--sandbox", default="bubblewrap", show_default=True)
def main(repository: str, count: int, until: datetime | None, sandbox: str) -> None:
    settings = {
        "mine": {"limit": count, "until": until and until.date()},
        "sandbox": {"name": sandbox, "jobs": 1},
    }
    folder = Path(tempfile.mkdtemp())
    try:
        bench = init(folder, repository, settings, Progress())
        candidates = list(filter(is_provable, mine(bench, (), Progress())))
        with bench.task_validator() as task_validator:
            tried = Validator(bench, LocalExecutor(bench, task_validator, Progress()), Progress()).validate(
                candidates
            )
            tasks = [task for task in tried if task.is_gradable]
            proofs = [proof_and_bare_seconds(bench, task_validator, task) for task in tasks]
        attempts = [attempt_and_checkout_seconds(bench, task) for task in tasks]
        floors = [two_empty_jobs_seconds(bench, task) for task in tasks if sandbox == "docker"]
    finally:
        shutil.rmtree(folder)
    rows = [
        _row(f"validate in {sandbox} / bare runs", 2 if sandbox == "docker" else 1.25, proofs),
        _row("attempt of empty / git checkout", 10, attempts),
    ]
    if floors:
        pairs = [(floor, checkout) for floor, (_, checkout) in zip(floors, attempts, strict=True)]
        rows.append(_row("two runs of `docker run true` / git checkout", 10, pairs))
    print_table(("work", "target", "ratio", "seconds a task", "tasks"), rows)
    first = statistics.fmean(task.proof.seconds for task in tasks)
    print(f"First proofs, with their builds: {first:.1f} s a task")
    print(f"{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
