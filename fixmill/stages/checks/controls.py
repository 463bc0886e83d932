"""Prove a bench's sealing and grading on this machine."""

from collections.abc import Collection, Sequence
from pathlib import Path

from corpus.errors import BadBench
from corpus.grading.checked_grader import GOLD_FAILS
from corpus.task import Task
from env_recipes.errors import BuildFailed, SandboxFault
from fixmill.bench import Bench
from fixmill.bugs import Bugs
from fixmill.executor import LocalExecutor
from fixmill.folders import CONFIG_FILE
from fixmill.jobs import for_each
from fixmill.progress import Advance, Progress
from fixmill.stages.validate.validator import Validator
from harness.attempt import AgentRunner
from harness.controls.suite import CONTROLS, ControlResult, ControlSuite
from mining.reason import Reason


def run_controls(
    bench: Bench,
    tasks: Sequence[Task],
    progress: Progress,
    bugs: Bugs | None = None,
    only: Collection[str] = CONTROLS,
) -> dict[str, list[ControlResult]]:
    """By task. Their evidence is kept in `controls/`; none of it reaches results.db.

    A task that meets a bug is left out and noted in `bugs`. Without those, that is an error at the end.
    """
    checks: dict[str, list[ControlResult]] = {}
    with bench.task_validator() as task_validator:
        validator = Validator(bench, LocalExecutor(bench, task_validator, progress), progress)
        validator.bugs = bugs or validator.bugs
        tasks = validator.proved_here(tasks)
        if not tasks:
            validator.bugs.refuse_if_any()
            raise BadBench("There is no proved task to run the controls on. Run `fixmill validate`.")
        suite = ControlSuite(AgentRunner(task_validator), _private_files(bench), bench.folder / "controls")

        def check(task: Task, advance: Advance) -> None:
            try:
                checks[task.id] = own = suite.check(
                    task, task_validator.grading_spec(task, bench.store.split(task)), only
                )
            except BuildFailed as error:
                raise SandboxFault(f"For {task.id}, {error}:\n{error.log[-600:]}") from error
            except Exception as error:
                advance(f"{task.id}: {validator.bugs.record(task.id, error)[0].detail}")
                return
            if problem := own[0].problem:
                reason = Reason(GOLD_FAILS, f"the real fix fails here: {problem}")
                bench.store.update(task.id, lambda task: task.but(gold_failure=reason))
            advance(
                f"{task.id} {', '.join(f'{each.control} failed' for each in own if each.problem) or 'ok'}"
            )

        with progress.stage("Controls", len(tasks)) as advance:
            for_each(
                tasks,
                lambda task: check(task, advance),
                bench.config.sandbox.jobs,
                task_validator.builder.sandbox,
            )
    if bugs is None:
        validator.bugs.refuse_if_any()
    return {task.id: checks[task.id] for task in tasks if task.id in checks}


def _private_files(bench: Bench) -> list[Path]:
    clones = [Path(clone.git.path, "HEAD") for clone in bench.clones]
    # A container has a home folder of its own, with a few files of the same names.
    home = [path for path in Path.home().glob(".*") if path.name not in (".bashrc", ".profile")][:50]
    return [bench.folder / CONFIG_FILE, *clones, bench.cache / "locks", *home]
