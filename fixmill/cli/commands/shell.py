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
    from corpus.grading.overlay import overlay_script
    from env_recipes.errors import BuildFailed
    from fixmill.cli.output import ShownProgress
    from fixmill.errors import WorkLeftOver
    from harness.terminal import open_terminal

    bench = options.open_bench()
    task = find_task(bench.store.all(), task_id)
    with bench.task_validator() as task_validator:
        try:
            testbed = task_validator.testbed_to_debug(task, bench.store.split(task), ShownProgress().note)
        except BuildFailed as error:
            raise WorkLeftOver(f"There is no sandbox to open, as {error}:\n{error.log[-2000:]}") from error
        filtered = testbed.filter_submission(testbed.split.gold if gold else {})
        script, files = overlay_script("changes", filtered.code | filtered.tests if gold or tests else {})
        click.echo(testbed.built.steps.runner.usage(), err=True)
        code = open_terminal(
            testbed.built,
            task_validator.builder,
            bench.cache,
            task_validator.limits.for_shell(),
            script,
            files,
        )
    ctx.exit(code)
