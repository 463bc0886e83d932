import click

from fixmill.cli import options


@click.command("exclude")
@options.attempts
@click.option(
    "--reason", metavar="TEXT", help="Why the attempts are left out. It is shown beside each of them."
)
@click.option("--undo", is_flag=True, help="Count the attempts in reports again.")
@options.by
@options.as_json
def command(
    ids: tuple[int, ...],
    run: str | None,
    agents: tuple[str, ...],
    verdicts: tuple[str, ...],
    reason: str | None,
    undo: bool,
    by: str,
    as_json: bool,
) -> None:
    """Leave attempts out of reports. They stay visible, and it can be undone.

    Example: fixmill exclude 41 42 --reason "the proxy was down"
    """
    from fixmill.cli.choosing import chosen_attempts
    from fixmill.cli.output import counted, print_json, say
    from results.store.writer import ResultWriter

    bench = options.open_bench()
    if not (ids or run or agents or verdicts or options.task_filter()):
        raise click.UsageError("Say which attempts: their ids, or --run, --agent, --verdict or --task.")
    attempts = [
        row["id"] for row in chosen_attempts(bench, ids, run, agents, verdicts) if not undo or row["excluded"]
    ]
    with bench.results() as database:
        ResultWriter(database).exclude(
            attempts, excluded=not undo, reason=reason or ("undone" if undo else ""), by=by
        )
    if as_json:
        print_json([{"id": attempt, "excluded": not undo} for attempt in attempts])
    else:
        say(f"{'Restored' if undo else 'Excluded'} {counted(len(attempts), 'attempt')}.")
