"""What `build` and `validate` do alike, once they know their tasks."""

from collections.abc import Sequence
from dataclasses import asdict

from corpus.task import Task
from fixmill.bench import Bench
from fixmill.cli.output import ShownProgress, print_json, say
from fixmill.cli.plan_view import described, note_cross_check
from fixmill.cli.summaries import print_funnel, refuse_if_unproved
from fixmill.crew import open_crew
from fixmill.errors import WorkLeftOver
from fixmill.stages.validate.pilot import validate_after_a_pilot
from fixmill.stages.validate.plan import plan_validation
from fixmill.stages.validate.validator import Goal, Validator, needs_proof


def validate_and_sum_up(
    bench: Bench,
    tasks: Sequence[Task],
    goal: Goal,
    *,
    only_plan: bool,
    yes: bool,
    as_json: bool,
    again: bool = False,
    strength: bool = False,
) -> None:
    progress = ShownProgress()
    with open_crew(bench, progress) as crew:
        todo = [task for task in tasks if again or needs_proof(task, crew)]
        estimate = plan_validation(bench, todo[: goal.target])
        if only_plan:
            return print_json(asdict(estimate)) if as_json else say(described(estimate))
        if estimate.disk_mb > estimate.free_mb and not yes and not bench.config.sandbox.scheduler:
            raise WorkLeftOver(
                f"{described(estimate)}\n"
                f"Free some with `fixmill prune`, set FIXMILL_CACHE to a larger disk, "
                "take fewer tasks with --limit, or go on anyway with --yes."
            )
        validator = Validator(bench, crew, progress, afresh=again)
        tried = validate_after_a_pilot(validator, todo, goal)
        if strength:
            validator.measure_strength([bench.store.get(task.id) for task in tasks])
    for task in tried:
        if task.failure and task.lacks_a_tool:
            progress.note(f"{task.id} is skipped for a missing tool: {task.failure.finding.detail}")
        elif task.origin and task.failure and task.failure.is_final:
            progress.note(f"{task.id} cannot be used: {task.failure.finding.detail}.")
    note_cross_check(bench)
    print_funnel(bench, as_json=as_json)
    return refuse_if_unproved([task for task in tried if not task.lacks_a_tool])
