import click

from fixmill.cli import options


@click.command("init")
@click.argument("repo")
@options.mining
@options.sandbox
@options.yes
@options.as_json
def command(repo: str, yes: bool, as_json: bool) -> None:
    """Make a bench for REPO, which is a clone's path or a git URL.

    A bench is a folder that holds the settings, tasks and results of one benchmark.

    Example: fixmill -C bench init ~/code/project --issues issues.json
    """
    from fixmill.cli.output import ShownProgress, command_line, print_json, say
    from fixmill.stages.init import init

    bench = init(options.bench_folder(), repo, options.given_settings(), ShownProgress())
    settings = bench.folder / "fixmill.toml"
    if as_json:
        print_json({"bench": str(bench.folder), "settings": str(settings), "name": bench.config.name})
    else:
        say(f"The settings are in {settings}.\nNext: {command_line('mine')}")
