import click

from fixmill.cli import options


@click.command("doctor")
@options.sandbox
@options.as_json
def command(as_json: bool) -> None:
    """Check this machine: sandboxes and user namespaces, their limits, toolchains, disk and keys.

    Example: fixmill doctor
    """
    from dataclasses import asdict

    from fixmill.cli.output import print_json, say
    from fixmill.errors import WorkLeftOver
    from fixmill.stages.checks.machine import check_machine

    bench = options.bench_if_any()
    checks = list(check_machine(options.sandbox_settings(bench), bench))
    if as_json:
        print_json(list(map(asdict, checks)))
    else:
        say("\n".join(f"{check.state:<9}{check.name:<12}{check.detail}" for check in checks))
    if problems := [check.name for check in checks if check.state == "problem"]:
        raise WorkLeftOver(f"This machine is not ready: fix {' and '.join(problems)}.")
