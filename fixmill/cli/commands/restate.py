from typing import TYPE_CHECKING

import click

from fixmill.cli import options, spending

if TYPE_CHECKING:
    from harness.gateway.settings import Budget


@click.command("restate")
@click.option("--brief", is_flag=True, help="Rewrite long issues as short statements.")
@click.option("--draft", is_flag=True, help="Write a statement, from the fix, for tasks that have none.")
@click.option(
    "--repair",
    is_flag=True,
    help="For tasks held for their statement: draft one from the fix, have it judged, and revise it or "
    "hold the task.",
)
@click.option(
    "--judge", is_flag=True, help="Flag statements that seem to say too little for anyone to pass the tests."
)
@click.option("--undo", is_flag=True, help="Bring back the statements that a model's replaced.")
@click.option(
    "--screens",
    is_flag=True,
    help="Screen again, with no model, the tasks that an earlier release validated. Their "
    "statements may change.",
)
@click.option("--model", metavar="PROVIDER/NAME", help="The model to ask.")
@spending.effort
@spending.budget
@spending.dry_run
@options.filters
@options.yes
@options.as_json
def command(
    brief: bool,
    draft: bool,
    repair: bool,
    judge: bool,
    undo: bool,
    screens: bool,
    model: str | None,
    effort: str | None,
    budget: "Budget | None",
    dry_run: bool,
    yes: bool,
    as_json: bool,
) -> None:
    """Have a model rewrite, draft or judge the statements of proved tasks.

    It shows the cost and asks first. What the model writes is marked as its own, and is screened like any
    statement. A statement that a person edited or accepted is never replaced.

    Example: fixmill restate --brief --judge --model anthropic/claude-opus-5
    """
    from corpus.statements.restating import Pass
    from fixmill.cli.output import ShownProgress
    from fixmill.cli.spending import may_spend
    from fixmill.cli.views.restate import plan_text, print_changed, print_chores, print_done
    from fixmill.stages import restate
    from harness.gateway.gateway import Gateway

    passes = [each for each, wanted in zip(Pass, (brief, draft, repair, judge), strict=True) if wanted]
    if undo + screens + bool(passes) != 1 or (dry_run and not passes):
        raise click.UsageError(
            "Give one or more of --brief, --draft, --repair and --judge, or else --undo or --screens alone."
        )
    bench, wanted, progress = options.open_bench(), options.task_filter(), ShownProgress()
    if undo:
        print_changed(restate.undo(bench, wanted), "Took back {} that a model wrote.", as_json=as_json)
        return
    if screens:
        print_changed(restate.screen_again(bench, wanted), "Screened {} again.", as_json=as_json)
        return
    if not model:
        raise click.UsageError("Name the model to ask, such as --model anthropic/claude-opus-5.")
    with Gateway(bench.config.providers, budget) as gateway:
        (gateway.check_settings if dry_run else gateway.check)(model)
    todo = restate.chores(bench, wanted, passes)
    plan = plan_text(todo, model, *restate.estimate(bench, todo, model))
    if dry_run or not todo:
        print_chores(todo, plan, as_json=as_json)
        return
    progress.note(plan)
    if not (yes or may_spend("Go ahead?")):
        progress.note("Nothing was sent.")
        return
    print_done(*restate.restate(bench, todo, model, effort, budget, progress), as_json=as_json)
