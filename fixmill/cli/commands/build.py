import click

from fixmill.cli import options

_FOR_THIS_COMMAND = ("limit", "jobs", "scheduler")
"""Unlike other options, they are not written to fixmill.toml."""


@click.command("build")
@click.argument("repo", required=False)
@options.commits
@options.mining
@options.goal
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
    yes: bool,
    as_json: bool,
) -> None:
    """Make a benchmark of REPO: init, mine and validate in one step.

    REPO is a clone's path or a git URL; a bench that exists already knows it.

    Example: fixmill build ~/code/project --issues issues.json --target 30
    """
    from fixmill.bench import CONFIG_FILE
    from fixmill.cli.flows.validate import validate_and_sum_up
    from fixmill.cli.output import ShownProgress
    from fixmill.config_file import remember_issues
    from fixmill.stages.init import init
    from fixmill.stages.mine import mine
    from fixmill.stages.validate.validator import Goal

    progress = ShownProgress()
    if repo:
        lasting = {
            table: {key: value for key, value in values.items() if key not in _FOR_THIS_COMMAND}
            for table, values in options.given_settings().items()
        }
        init(options.bench_folder(), repo, lasting, progress)
    bench = options.open_bench()
    tasks = mine(bench, commits, progress)[::-1]
    remember_issues(bench.folder / CONFIG_FILE, options.given_settings())
    validate_and_sum_up(bench, tasks, Goal(target, deadline), only_plan=only_plan, yes=yes, as_json=as_json)
