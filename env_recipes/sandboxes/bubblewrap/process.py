"""Start bubblewrap on a job, and follow it to its end."""

import json
import os
import platform
import re
import signal
import subprocess
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO

from env_recipes.errors import SandboxFault
from env_recipes.sandboxes.base import Channel, Job, Limits, Outcome
from env_recipes.sandboxes.bubblewrap.watcher import ProcessWatcher, can_watch
from env_recipes.sandboxes.supervision import Guard, entry_command, supervise

_VARIABLES = {"PATH": "/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin"}


def run_job(
    program: str,
    arguments: Sequence[str],
    job: Job,
    folder: Path,
    guards: Sequence[Guard],
    cancelled: threading.Event,
) -> Outcome:
    limits = job.limits
    command = entry_command(limits, has_channel=job.channel is not None, first=_process_limit(limits))
    # Arguments go through a file: a long list of masks would not fit a command line.
    (folder / "arguments").write_bytes(b"".join(os.fsencode(word) + b"\0" for word in arguments))
    with (folder / "arguments").open("rb") as words, (folder / "info").open("wb") as info:
        process = subprocess.Popen(
            [program, "--args", str(words.fileno()), "--info-fd", str(info.fileno()), *command],
            stdin=subprocess.PIPE if job.channel else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE if job.channel else subprocess.STDOUT,
            env=_VARIABLES,
            cwd="/",
            pass_fds=(words.fileno(), info.fileno()),
            start_new_session=True,  # Ctrl-C is ours to handle; it must not look like the job failing.
        )
    first = partial(_first_process, folder / "info")
    with _attached(process, job.channel) as log, closing(ProcessWatcher(first, limits)) as watcher:
        guards = [*guards, watcher] if limits.memory_mb or limits.processes else guards
        kill = partial(_kill, process, folder / "info")
        return supervise(log, partial(_wait, process), kill, limits, cancelled, guards)


def is_watchable(command: Sequence[str]) -> bool:
    """Whether the host may look at a sandbox's processes. Under a setuid bubblewrap it may not."""
    with tempfile.NamedTemporaryFile() as info:
        trial = [*command, "--info-fd", str(info.fileno()), "/bin/sh", "-c", "echo; read line"]
        with subprocess.Popen(
            trial, stdin=subprocess.PIPE, stdout=subprocess.PIPE, pass_fds=(info.fileno(),)
        ) as process:
            assert process.stdout is not None
            return bool(process.stdout.readline()) and can_watch(_first_process(Path(info.name)))


def _process_limit(limits: Limits) -> str:
    """The kernel then refuses further processes, except to root. Before 5.14 it counted the host's too."""
    release = tuple(map(int, re.findall(r"\d+", platform.release())[:2]))
    if not limits.processes or release < (5, 14):
        return ":"
    return f"{{ ulimit -u {limits.processes} || ulimit -p {limits.processes}; }} 2>/dev/null"  # bash or dash


@contextmanager
def _attached(process: subprocess.Popen[bytes], channel: Channel | None) -> Iterator[Iterator[bytes]]:
    """Yields the log."""
    stdin, stdout, stderr = process.stdin, process.stdout, process.stderr
    assert stdout is not None
    if channel is None:
        with stdout:
            yield _chunks(stdout)
        return
    assert stdin is not None and stderr is not None

    def send(data: bytes) -> None:
        while data:
            data = data[os.write(stdin.fileno(), data) :]

    def feed() -> None:
        for chunk in _chunks(stdout):
            channel.received(chunk)

    with stdin, stdout, stderr:
        channel.opened(send)
        feeder = threading.Thread(target=feed, daemon=True)
        feeder.start()
        try:
            yield _chunks(stderr)
        finally:
            feeder.join(5)
            channel.closed()


def _chunks(stream: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(os.read, stream.fileno(), 65536), b"")


def _first_process(info: Path) -> int:
    return int(json.loads(info.read_bytes())["child-pid"])


def _wait(process: subprocess.Popen[bytes]) -> int:
    if process.wait() < 0:  # Nothing inside can signal bwrap itself.
        raise SandboxFault(f"The sandbox was killed from outside, by signal {-process.returncode}.")
    return process.returncode


def _kill(process: subprocess.Popen[bytes], info: Path) -> None:
    """Kill the sandbox's process 1: bwrap then exits only when all the others are gone."""
    try:
        first = _first_process(info)
    except ValueError:
        process.kill()
        return
    if process.poll() is None:
        with suppress(ProcessLookupError):
            os.kill(first, signal.SIGKILL)
