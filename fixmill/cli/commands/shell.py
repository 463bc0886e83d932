import click

from fixmill.cli import options
from fixmill.cli.completing import task_ids


@click.command("shell")
@click.argument("task_id", metavar="TASK", shell_complete=task_ids)
@click.option("--tests", is_flag=True, help="Add the hidden tests to the workspace.")
@click.option("--gold", is_flag=True, help="Add the real fix and the hidden tests to the workspace.")
@options.sandbox
@click.pass_context
def command(ctx: click.Context, task_id: str, tests: bool, gold: bool) -> None:
    """Open a shell in a task's sandbox, as an agent finds it. Nothing that you do there is kept.

    Example: fixmill shell 3fa9c01 --gold
    """
    from corpus.filters import find_task
    from corpus.grading.laying import lay
    from env_recipes.errors import BuildFailed
    from fixmill.cli.output import ShownProgress
    from fixmill.errors import WorkLeftOver
    from harness.terminal import open_terminal

    bench = options.open_bench()
    task = find_task(bench.store.all(), task_id)
    with bench.examiner() as examiner:
        try:
            testbed = examiner.testbed_to_debug(task, bench.store.split(task), ShownProgress().note)
        except BuildFailed as error:
            raise WorkLeftOver(f"There is no sandbox to open, as {error}:\n{error.log[-2000:]}") from error
        admission = testbed.admit(testbed.split.gold if gold else {})
        script, files = lay("changes", admission.code | admission.tests if gold or tests else {})
        click.echo(testbed.place.steps.runner.usage(), err=True)
        code = open_terminal(
            testbed.place, examiner.workshop, bench.cache, examiner.limits.for_shell(), script, files
        )
    ctx.exit(code)
