import click

from fixmill.cli import options


@click.command("prune")
@click.option(
    "--all",
    "everything",
    is_flag=True,
    help="Also free the environments that tasks need. They are built again when they are next used.",
)
@click.option(
    "--dry-run", "--plan", "dry_run", is_flag=True, help="Say what would be freed, and free nothing."
)
@options.sandbox
@options.yes
@options.as_json
def command(everything: bool, dry_run: bool, yes: bool, as_json: bool) -> None:
    """Free the cached environments and downloads that no task of any bench needs.

    Example: fixmill prune --dry-run
    """
    from dataclasses import asdict

    from fixmill.cli.output import counted, print_json, say
    from fixmill.stages.prune import prune

    bench = options.bench_if_any()
    pruned = prune(options.sandbox_settings(bench), bench, everything=everything, dry_run=dry_run)
    if as_json:
        print_json(asdict(pruned))
    else:
        freed = f"{'Would free' if dry_run else 'Freed'} {pruned.megabytes:,} MB"
        say(f"{freed}: {counted(pruned.layers, 'layer')} and the downloads. {pruned.kept_layers:,} stay.")
