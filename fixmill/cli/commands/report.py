import click

from fixmill.cli import options

_SLICES = (
    "language",
    "folder",
    "size",
    "strength",
    "type",
    "origin",
    "found",
    "source",
    "year",
    "split",
    "cutoff",
)


@click.command("report")
@click.option("--run", metavar="RUN", help="Only this run's attempts and tasks. `latest` names the newest.")
@click.option(
    "--agent", "agents", multiple=True, metavar="NAME", help="Only this agent. Can be given several times."
)
@click.option(
    "--by",
    type=click.Choice(_SLICES),
    help="Group the tasks by this, and give each agent's pass rate in each group.",
)
@click.option(
    "--cutoff",
    "cutoffs",
    multiple=True,
    metavar="[MODEL=]DATE",
    help="Group the tasks by whether the fix is later than this end of a model's training "
    "data. Can be given once for each model.",
)
@options.filters
@options.as_json
def command(
    run: str | None, agents: tuple[str, ...], by: str | None, cutoffs: tuple[str, ...], as_json: bool
) -> None:
    """Say what the results support, and print the leaderboard.

    Example: fixmill report --since 2026-01-01
    """
    from fixmill.cli.views.report import print_report

    if cutoffs and by not in (None, "cutoff"):
        raise click.UsageError(f"--cutoff slices by cut-off, so it cannot go with --by {by}. Drop one.")
    by = "cutoff" if cutoffs else by
    bench, wanted = options.open_bench(), options.task_filter()
    print_report(bench, wanted, run, as_json=as_json, agents=agents, by=by, cutoffs=cutoffs)
