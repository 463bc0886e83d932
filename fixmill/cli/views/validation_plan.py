"""What validating would take."""

from datetime import timedelta

from env_recipes.advice import ADD_A_RECIPE
from fixmill.cli.output import counted
from fixmill.stages.validate.plan import ValidationPlan


def plan_text(plan: ValidationPlan) -> str:
    basis = "from this bench's earlier tasks" if plan.seconds_are_measured else "at a guess"
    lines = [
        f"{counted(plan.tasks, 'task')} to validate, in about {counted(plan.environments, 'environment')}.",
        f"Disk: about {plan.disk_mb:,} MB if nothing {'more ' if plan.provisionings else ''}is cached, "
        f"of {plan.free_mb:,} MB free.",
        f"Time: about {timedelta(seconds=plan.seconds)}, {basis}.",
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
