import click

from fixmill.cli import options
from fixmill.cli.completing import task_ids


@click.command("show")
@click.argument("task_id", metavar="ID", shell_complete=task_ids)
@click.option("--patches", is_flag=True, help="Also show the real fix and the hidden tests.")
@options.as_json
def command(task_id: str, patches: bool, as_json: bool) -> None:
    """Show a task: its statement, its proof, or why it has none.

    ID can be the start of a task's id or of its fix commit's hash.

    Example: fixmill show 3fa9c01 --patches
    """
    from corpus.filters import find_task
    from fixmill.cli.output import print_json, say
    from fixmill.cli.views.task import statement_heading, task_document, task_facts

    bench = options.open_bench()
    task = find_task(bench.store.all(), task_id)
    gold, tests = bench.patches(task) if patches else ("", "")
    log = task.failure.log if task.failure else ""
    if as_json:
        environment = task.proof and task.proof.environment.model_dump(mode="json")
        more = {"gold_patch": gold, "tests_patch": tests} if patches else {}
        print_json(task_document(task) | {"environment": environment, "log": log or None} | more)
        return
    say(f"{task.id}\n{task_facts(task)}")
    sections = {
        statement_heading(task): task.statement.full_text if task.statement else "",
        "The end of the log": log,
        "Gold": gold,
        "Hidden tests": tests,
    }
    for heading, text in sections.items():
        if text:
            click.secho(f"\n{heading}", bold=True)
            say(text.rstrip())
