"""The `fixmill` command, and the one place where failures become exit codes."""

import gc
import importlib
import io
import os
import pkgutil
import signal
import sys
from pathlib import Path
from typing import Any, TextIO

import click

from fixmill.cli import commands

_INTERRUPTED = 130


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name.rstrip("_") for module in pkgutil.iter_modules(commands.__path__)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for module in pkgutil.iter_modules(commands.__path__):
            if module.name.rstrip("_") == cmd_name:  # `import` cannot name a module.
                found: click.Command = importlib.import_module(f"{commands.__name__}.{module.name}").command
                return found
        return None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit, click.Abort):
            raise
        except KeyboardInterrupt:
            click.echo(
                "\nStopped. Nothing that was finished is lost; the same command goes on from here.", err=True
            )
            ctx.exit(_INTERRUPTED)
        except BrokenPipeError:  # The reader, such as `head`, has seen enough.
            _silence(sys.stdout)
            ctx.exit(0)
        except Exception as error:
            ctx.exit(_report(error, ctx.obj or Path()))


def _silence(stream: TextIO) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _report(error: Exception, bench: Path) -> int:
    from pygit2 import GitError

    from fixmill.cli.output import plain
    from fixmill.errors import BAD_INPUT, INFRASTRUCTURE, CheckFailed
    from fixmill.full_disk import full_disk_message

    if message := full_disk_message(error, bench):
        for stream, text in ((sys.stdout, ""), (sys.stderr, f"Error: {plain(message)}\n")):
            try:
                click.echo(text, stream, nl=False)
            except OSError:  # It leads to that disk too, and would fail again as Python ends.
                _silence(stream)
        return 3
    for kinds, code in (((CheckFailed,), 1), (BAD_INPUT, 2), (INFRASTRUCTURE, 3)):
        if isinstance(error, kinds):
            is_ours = type(error).__module__.endswith(".errors")
            remedy = "" if is_ours else ". Fix that, and run the same command again."
            click.echo(f"Error: {plain(str(error))}{remedy}", err=True)
            return code
    if isinstance(error, GitError):
        remedy = "If the clone is damaged, as `git fsck` can tell, clone the repository again."
        click.echo(f"Error: git's objects cannot be read ({plain(str(error))}). {remedy}", err=True)
        return 2
    raise error


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.option(
    "-C",
    "folder",
    type=click.Path(path_type=Path),
    envvar="FIXMILL_BENCH",
    metavar="DIR",
    help="The bench to use: the folder that holds fixmill.toml. Default: the working directory.",
)
@click.version_option(package_name="fixmill")
@click.pass_context
def cli(ctx: click.Context, folder: Path | None) -> None:
    """Turn the fixes in a repository's git history into a benchmark for coding agents.

    \b
      fixmill build ~/code/project --issues issues.json
      fixmill run --agent gold --agent empty
      fixmill run --command ~/my-agent/run --mount ~/my-agent --name mine
      fixmill report

    Exit codes: 0 done, 1 a gate or control failed, 2 bad input, 3 infrastructure left work over.
    """
    ctx.obj = folder.expanduser() if folder else Path()


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):  # Issue text can hold more than a terminal's encoding does.
        sys.stdout.reconfigure(errors="replace")
    # At the default of 700, the collector spends a tenth of a short command on objects that all stay.
    gc.set_threshold(50_000)
    # Looking for pydantic's plug-ins reads every installed package's metadata, and fixmill wants none.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    try:
        cli()
    finally:
        gc.freeze()  # Nor need it look at them as Python ends.
