import click

from fixmill.cli import options


@click.command("regrade")
@options.attempts
@click.option(
    "--stale",
    is_flag=True,
    help="Only attempts whose task's tests or environment have changed since they were graded.",
)
@options.sandbox
@options.scheduler
@options.yes
@options.as_json
def command(
    ids: tuple[int, ...],
    run: str | None,
    agents: tuple[str, ...],
    verdicts: tuple[str, ...],
    stale: bool,
    yes: bool,
    as_json: bool,
) -> None:
    """Grade stored submissions again. No agent runs, and the earlier grades stay.

    Example: fixmill regrade --stale
    """
    from fixmill.cli.choosing import chosen_attempts
    from fixmill.cli.output import ShownProgress, counted, print_json, say
    from fixmill.errors import WorkLeftOver
    from fixmill.stages.regrade import regrade

    bench = options.open_bench()
    attempts = chosen_attempts(bench, ids, run, agents, verdicts)
    attempts = [row for row in attempts if not stale or row["left_out"] == "grading_changed"]
    grades = regrade(bench, attempts, ShownProgress())
    rows = [
        {
            "id": row["id"],
            "was": row["verdict"],
            "verdict": grade.verdict,
            "reason": grade.reason and grade.reason.detail,
            "reason_code": grade.reason and grade.reason.code,
            "detail": grade.reason and grade.reason.detail,
        }
        for row in attempts
        if (grade := grades.get(row["id"]))
    ]
    if as_json:
        print_json(rows)
    else:
        changed = [row for row in rows if row["was"] != row["verdict"]]
        say(f"Regraded {counted(len(rows), 'attempt')}; {counted(len(changed), 'verdict')} changed.")
        for row in changed:
            say(f"  attempt {row['id']}: {row['was']}, now {row['verdict']}")
        if passed_over := len(attempts) - len(rows):
            say(f"{counted(passed_over, 'attempt')} had no submission, or no task that can be graded.")
    if errors := [row for row in rows if row["verdict"] == "error"]:
        raise WorkLeftOver(f"{counted(len(errors), 'attempt')} reached no verdict: {errors[0]['reason']}")
