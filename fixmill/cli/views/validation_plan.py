"""What validating would take."""

from collections.abc import Sequence
from datetime import timedelta

from env_recipes.advice import ADD_A_RECIPE
from fixmill.cli.output import counted
from fixmill.stages.validate.plan import ValidationPlan
from fixmill.stages.wider import Widening

_SLOW_TASK_SECONDS = 300


def _time(plan: ValidationPlan) -> str:
    total = timedelta(seconds=plan.seconds)
    if not plan.seconds_are_measured and plan.provisionings:
        return f"Time: about {total}, at a guess."
    if not plan.seconds_are_measured:
        return (
            "Time: not known until a few tasks are measured. Each takes one or two runs of the whole suite."
        )
    time = (
        f"Time: about {total}, at the {plan.seconds_a_task:,} s a task of the {plan.measured_tasks:,} so far."
    )
    advice = " If that is too long, `regression_files` under [limits] runs only a part of the suite."
    return f"{time}{advice}" if plan.seconds_a_task > _SLOW_TASK_SECONDS else time


def plan_text(plan: ValidationPlan) -> str:
    lines = [
        f"{counted(plan.tasks, 'task')} to validate, in about {counted(plan.environments, 'environment')}.",
        f"Disk: about {plan.disk_mb:,} MB if nothing {'more ' if plan.provisionings else ''}is cached, "
        f"of {plan.free_mb:,} MB free.",
        _time(plan),
    ]
    if plan.provisionings:
        whole, *later = plan.provisionings
        lines.insert(
            1,
            f"To provision: {counted(whole, 'whole system')} and {counted(sum(later), 'layer')} on top, "
            "at the sizes and times that the recipe expects.",
        )
    if plan.without_recipe:
        lacking = f"No recipe knows how to build {counted(plan.without_recipe, 'task')}. {ADD_A_RECIPE}"
        lines = [*lines, lacking] if plan.tasks else [lacking]
    return "\n".join(lines)


def shortfall_text(short_by: int, wider: Sequence[Widening]) -> str:
    if not short_by:
        return ""
    lines = [f"  {each.setting}: {counted(each.more, 'more candidate')}" for each in wider]
    opening = f"These settings fall {counted(short_by, 'task')} short of the target."
    return "\n".join([f"{opening} Wider ones would give:", *lines]) if lines else opening
