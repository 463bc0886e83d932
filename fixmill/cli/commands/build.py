import click

from fixmill.cli import options

_FOR_THIS_COMMAND = ("limit", "jobs", "scheduler")
"""Unlike other options, they are not written to fixmill.toml."""


@click.command("build")
@click.argument("repo", required=False)
@options.commits
@options.mining
@options.goal
@click.option(
    "--restate",
    "model",
    metavar="PROVIDER/NAME",
    help="Have this model write the statements that are missing or too thin, as `restate --repair` does. "
    "It shows the cost and asks first.",
)
@options.sandbox
@options.scheduler
@options.yes
@options.as_json
def command(
    repo: str | None,
    commits: tuple[str, ...],
    only_plan: bool,
    target: int | None,
    deadline: float | None,
    model: str | None,
    yes: bool,
    as_json: bool,
) -> None:
    """Make a benchmark of REPO: init, mine and validate in one step.

    REPO is a clone's path or a git URL; a bench that exists already knows it.

    Example: fixmill build ~/code/project --issues issues.json --target 30
    """
    from fixmill.cli.flows.build import Build
    from fixmill.cli.output import ShownProgress
    from fixmill.stages.init import init
    from fixmill.stages.validate.validator import Goal

    if repo:
        lasting = {
            table: {key: value for key, value in values.items() if key not in _FOR_THIS_COMMAND}
            for table, values in options.given_settings().items()
        }
        init(options.bench_folder(), repo, lasting, ShownProgress())
    Build(commits, Goal(target, deadline, bool(model)), only_plan, yes, as_json, model).run()
