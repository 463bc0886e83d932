from typing import TYPE_CHECKING

import click

from fixmill.cli import options, spending

if TYPE_CHECKING:
    from harness.gateway.settings import Budget


@click.command("judge")
@click.option(
    "--model",
    metavar="PROVIDER/NAME",
    help="The model that judges. Without it, the stored judgements are shown.",
)
@spending.effort
@click.option(
    "--checks",
    type=click.IntRange(0),
    default=5,
    metavar="N",
    help="Test the judge itself, on the real fix and an empty patch of N tasks. Default: 5.",
)
@click.option("--again", is_flag=True, help="Ask again where a reply gave no scores.")
@spending.budget
@spending.dry_run
@options.attempts
@options.yes
@options.as_json
def command(
    model: str | None,
    effort: str | None,
    checks: int,
    again: bool,
    budget: "Budget | None",
    dry_run: bool,
    ids: tuple[int, ...],
    run: str | None,
    agents: tuple[str, ...],
    verdicts: tuple[str, ...],
    yes: bool,
    as_json: bool,
) -> None:
    """Have a model review stored submissions, blind, and list where it disagrees with the tests.

    It shows the cost and asks first. Its scores are model-labelled and advisory: they change no verdict.
    No attempt is paid for twice, so the same command finishes what was stopped.

    Example: fixmill judge --run latest --model anthropic/claude-opus-5 --budget 5
    """
    from fixmill.cli.choosing import chosen_attempts
    from fixmill.cli.flows.judge import JudgeRequest, carry_out, worth_judging
    from fixmill.cli.views.judge import print_judged

    if model is None and (effort or again or dry_run):
        raise click.UsageError("Name the judge, such as --model anthropic/claude-opus-5.")
    bench = options.open_bench()
    chosen = chosen_attempts(bench, ids, run, agents, verdicts)
    if model is None:
        print_judged(bench, chosen, None, as_json=as_json)
        return
    attempts = worth_judging(bench, chosen, with_controls=bool(ids or agents))
    request = JudgeRequest(model, effort, checks, again, budget)
    carry_out(bench, attempts, request, dry_run=dry_run, yes=yes, as_json=as_json)
