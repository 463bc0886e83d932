import click

from fixmill.cli import options


@click.command("runs")
@options.as_json
def command(as_json: bool) -> None:
    """List runs, oldest first.

    Example: fixmill runs --json
    """
    from fixmill.cli.output import print_json, print_table
    from results.store.listings import list_runs

    with options.open_bench().results() as database:
        runs = list_runs(database)
    if as_json:
        print_json(runs)
        return
    print_table(
        ("run", "started", "kind", "state", "tasks", "rounds", "verdicts", "agents"),
        (
            (
                *(
                    run["id"],
                    run["started"][:16].replace("T", " "),
                    run["kind"],
                    "finished" if run["finished"] else "unfinished",
                ),
                *(run["tasks"], run["rounds"]),
                ", ".join(f"{count} {verdict}" for verdict, count in run["verdicts"].items()),
                ", ".join(run["agents"]),
            )
            for run in runs
        ),
    )
