"""Kills, and an engine that goes away."""

import os
import socket
import subprocess
import threading
from contextlib import suppress

import pytest

from benchmarks.kills import kill_and_resume
from tests.support.tally import FIX, bench_of, tally_repo


@pytest.mark.slow
def test_the_same_command_finishes_what_a_kill_at_any_moment_left(tmp_path, any_sandbox):
    options = ["--statement", "commit", "--sandbox", any_sandbox]
    kills = list(kill_and_resume(tally_repo(tmp_path).path, options, tmp_path, kills=6, seed=1))
    assert [(command, problem) for command, _, problem in kills] == [("build", None)] * 3 + [
        ("run", None)
    ] * 3


def test_resuming_by_number_does_only_the_errors_with_the_runs_own_agents(tmp_path, any_sandbox):
    fixmill, program = bench_of(tally_repo(tmp_path), any_sandbox), tmp_path / "agent" / "run"
    program.parent.mkdir()
    program.write_text(f"#!/bin/sh\n{FIX}")
    command = ("--agent", "empty", "--command", program, "--mount", program.parent, "--name", "mine")
    fixmill("run", *command, code=3)  # It is not executable.
    fixmill("run", "--agent", "gold")

    assert "Drop --agent" in fixmill.refusal("run", "--resume", 1, "--agent", "gold")
    assert [each["agent"] for each in fixmill.json("run", "--resume", 1, "--dry-run")["attempts"]] == ["mine"]
    fixmill("run", "--resume", 1, code=3)
    fixmill("run", "--resume", "latest")
    made = sorted((row["run"], row["agent"], row["verdict"]) for row in fixmill.json("attempts"))
    assert made == [(1, "empty", "fail"), (1, "mine", "error"), (1, "mine", "error"), (2, "gold", "pass")]

    program.chmod(0o755)
    assert "mine has changed since run 1" in fixmill.refusal("run", "--resume", 1)
    assert "no run" in fixmill.refusal("run", "--resume", 9)


class Detour:
    """A way to the Docker engine that a test can cut."""

    def __init__(self, path, engine):
        self.address, self._engine, self._open = f"unix://{path}", engine, []
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind(str(path))
        self._listener.listen()
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while near := self._listener.accept()[0]:
                far = socket.socket(socket.AF_UNIX)
                far.connect(self._engine)
                self._open += [near, far]
                for pair in ((near, far), (far, near)):
                    threading.Thread(target=self._carry, args=pair, daemon=True).start()

    def _carry(self, source, destination):
        with suppress(OSError):
            while data := source.recv(65536):
                destination.sendall(data)
            destination.shutdown(socket.SHUT_WR)

    def cut(self):
        for each in (self._listener, *self._open):
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
            each.close()


def test_an_engine_that_goes_away_blames_no_agent(tmp_path, sandbox_name):
    engine = os.environ.get("DOCKER_HOST", "unix:///var/run/docker.sock")
    if sandbox_name != "docker" or not engine.startswith("unix://"):
        pytest.skip("only Docker has an engine")
    fixmill = bench_of(tally_repo(tmp_path), "docker")
    detour = Detour(tmp_path / "sock", engine.removeprefix("unix://"))
    run = ("run", "--agent", "gold", "--rounds", 3, "--jobs", 1)
    variables = os.environ | {"DOCKER_HOST": detour.address}
    with subprocess.Popen(fixmill.command(*run), env=variables, stderr=subprocess.PIPE, text=True) as running:
        assert any("gold: pass" in line for line in running.stderr)
        detour.cut()
        said = running.stderr.read()
    assert running.returncode == 3 and "Docker" in said and "Traceback" not in said, said

    fixmill(*run)
    verdicts = [row["verdict"] for row in fixmill.json("attempts", "--run", 1)]
    assert (verdicts.count("pass"), verdicts.count("fail")) == (3, 0)
