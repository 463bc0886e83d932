import click

from fixmill.cli import options
from harness.kinds import DEFAULT_KIND


@click.command("compare")
@click.argument("a")
@click.argument("b")
@click.option("--run", metavar="RUN", help="Only this run's attempts. `latest` names the newest.")
@click.option(
    "--kind",
    "kinds",
    multiple=True,
    type=options.KindChoice(),
    help="Only this kind of attempt. If given twice, the first is for A and the second for B.",
)
@options.filters
@options.as_json
def command(a: str, b: str, run: str | None, kinds: tuple[str, ...], as_json: bool) -> None:
    """Test whether two agents differ, on the tasks on which both were scored.

    The difference is A's rate less B's. Each kind of attempt is compared by itself.

    \b
    Example: fixmill compare claude-code codex
    Example: fixmill compare loop loop --kind closed-book --kind fix
    """
    from fixmill.cli.choosing import chosen_results, chosen_scores
    from fixmill.cli.output import print_json, say
    from fixmill.cli.views.compare import print_comparison
    from results.scoring.comparison import compare_named

    if len(kinds) > 2:
        raise click.UsageError("Give --kind once, or twice: for A and for B.")
    with chosen_results(options.open_bench(), options.task_filter()) as (database, tasks):
        scores = chosen_scores(database, tasks, run)
    pairs = compare_named(scores, a, b, kinds)
    if as_json:
        print_json(pairs[0].as_json() | {"other_kinds": [pair.as_json() for pair in pairs[1:]]})
        return
    for index, pair in enumerate(pairs):
        if not kinds and (len(pairs) > 1 or pair.a.entrant.kind != DEFAULT_KIND):
            say(("\n" if index else "") + f"== Attempts of kind {pair.a.entrant.kind} ==")
        print_comparison(pair, scores)
