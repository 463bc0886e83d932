"""A shell in a sandbox for the user. The sandbox gets a stream of bytes, never the user's terminal itself."""

import os
import select
import shutil
import sys
import termios
import threading
import tty
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from env_recipes.builder import BuiltEnvironment, EnvironmentBuilder
from env_recipes.errors import SandboxFault
from env_recipes.sandboxes.base import KILLED, Limits
from harness.agent_installs import install
from harness.channel import RELAY_INSTALL, inside_command, inside_file

_STDIN = 0


def open_terminal(
    built: BuiltEnvironment,
    builder: EnvironmentBuilder,
    cache: Path,
    limits: Limits,
    script: str = ":",
    files: Mapping[str, bytes] | None = None,
) -> int:
    """Run `script`, then a shell, and give its exit code. Raises SandboxFault."""
    agent_install = install(RELAY_INSTALL, builder, cache, lambda text: print(text, file=sys.stderr))
    columns, rows = shutil.get_terminal_size()
    shell = f"export TERM={'xterm' if os.isatty(_STDIN) else 'dumb'} PS1='\\w\\$ '"
    script = f"{script}\n{shell}\nexec {inside_command('terminal')} {rows} {columns}"
    files, console = {**(files or {}), **inside_file("terminal")}, _Console()
    with (
        _raw(),
        built.run(
            script, limits, files, agent_installs={RELAY_INSTALL.name: agent_install.folder}, channel=console
        ) as finished,
    ):
        outcome = finished.outcome
    if not console.has_spoken:
        raise SandboxFault(f"The shell did not start: {outcome.log.strip()[-500:]}")
    return KILLED if outcome.exit_code is None else outcome.exit_code


class _Console:
    def __init__(self) -> None:
        self.has_spoken = False
        self._is_closed = threading.Event()

    def opened(self, send: Callable[[bytes], object]) -> None:
        self._typist = threading.Thread(target=self._pass_on_keys, args=(send,), daemon=True)
        self._typist.start()

    def received(self, data: bytes) -> None:
        self.has_spoken = True
        with suppress(OSError):
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()

    def closed(self) -> None:
        self._is_closed.set()
        self._typist.join(5)

    def _pass_on_keys(self, send: Callable[[bytes], object]) -> None:
        with suppress(OSError):
            while not self._is_closed.is_set():
                if select.select([_STDIN], [], [], 0.1)[0]:
                    keys = os.read(_STDIN, 4096)
                    send(keys or b"\nexit\n")
                    if not keys:
                        return


@contextmanager
def _raw() -> Iterator[None]:
    if not os.isatty(_STDIN):
        yield
        return
    before = termios.tcgetattr(_STDIN)
    tty.setraw(_STDIN)
    try:
        yield
    finally:
        termios.tcsetattr(_STDIN, termios.TCSADRAIN, before)
