import click

from fixmill.cli import options


@click.command("validate")
@options.filters
@click.option(
    "--again",
    is_flag=True,
    help="Also validate, from scratch, the tasks that were validated or rejected before.",
)
@click.option("--strength", is_flag=True, help="Also measure how many wrong fixes each task's tests catch.")
@options.goal
@options.sandbox
@options.scheduler
@options.yes
@options.as_json
def command(
    again: bool,
    strength: bool,
    only_plan: bool,
    target: int | None,
    deadline: float | None,
    yes: bool,
    as_json: bool,
) -> None:
    """Prove that each task's tests fail before its fix and pass after it.

    Example: fixmill validate --limit 20 --strength
    """
    from fixmill.cli.flows.validate import validate_and_sum_up
    from fixmill.stages.validate.validator import Goal, is_provable

    bench = options.open_bench()
    tasks = options.task_filter().among(bench.store.all(), is_provable)
    goal = Goal(target, deadline)
    validate_and_sum_up(
        bench, tasks, goal, only_plan=only_plan, yes=yes, as_json=as_json, again=again, strength=strength
    )
