import click

from fixmill.cli import options


@click.command("attempts")
@options.attempts
@options.as_json
def command(
    ids: tuple[int, ...], run: str | None, agents: tuple[str, ...], verdicts: tuple[str, ...], as_json: bool
) -> None:
    """List attempts, oldest first, each with its latest grade.

    Example: fixmill attempts --run latest --verdict fail
    """
    from fixmill.cli.choosing import chosen_attempts
    from fixmill.cli.output import print_json, print_table

    rows = chosen_attempts(options.open_bench(), ids, run, agents, verdicts)
    if as_json:
        print_json([{**row, "detail": row["reason"]} for row in rows])
        return
    print_table(
        ("attempt", "run", "task", "agent", "kind", "verdict", "flags", "reason or scores"),
        (
            (
                *(row["id"], row["run"], row["task"], row["agent"], row["kind"], row["verdict"]),
                ",".join(filter(None, [row["left_out"], *row["flags"]])),
                row["reason"] or ", ".join(f"{name} {value:g}" for name, value in row["scores"].items()),
            )
            for row in rows
        ),
    )
