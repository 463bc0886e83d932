import click

from fixmill.cli import options


@click.command("controls")
@options.filters
@options.sandbox
@options.yes
@options.as_json
def command(yes: bool, as_json: bool) -> None:
    """Prove the bench: run honest and cheating scripts whose right verdicts are known.

    It calls no model, and exits 1 if any of them gets the wrong verdict or reaches the answer.

    Example: fixmill controls --limit 10
    """
    from dataclasses import asdict

    from fixmill.bugs import Bugs
    from fixmill.cli.output import ShownProgress, counted, print_json, print_table, say
    from fixmill.errors import CheckFailed
    from fixmill.stages.checks.controls import run_controls
    from harness.controls.suite import CONTROLS

    bench = options.open_bench()
    tasks = options.task_filter().among(bench.store.all(), lambda task: task.is_gradable)
    bugs = Bugs(bench)
    checks = run_controls(bench, tasks, ShownProgress(), bugs)
    rows = [
        {"task": task, "ok": not each.problem, **asdict(each)} for task, own in checks.items() for each in own
    ]
    if as_json:
        print_json(rows)
    else:
        marks = {(row["task"], row["control"]): "ok" if row["ok"] else "WRONG" for row in rows}
        print_table(
            ("task", *CONTROLS),
            ((task, *(marks.get((task, name), "-") for name in CONTROLS)) for task in checks),
        )
        say()
        print_table(("control", "what it proves"), CONTROLS.items())
        if len(marks) < len(checks) * len(CONTROLS):
            say("\nA - was not tried, and proves nothing: fixmill has no such cheat for that task.")
    if wrong := [row for row in rows if not row["ok"]]:
        lines = [
            f"  {row['task']} {row['control']}: {row['problem']}"
            + (" (the task is set aside)" if row["control"] == "gold" else "")
            for row in wrong[:20]
        ]
        where = f"The evidence is in {bench.folder / 'controls'}."
        raise CheckFailed("\n".join([f"{counted(len(wrong), 'control')} failed:", *lines, where]))
    bugs.refuse_if_any()
