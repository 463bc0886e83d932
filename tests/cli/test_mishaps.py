"""Kills, a second fixmill, and an engine that goes away."""

import os
import secrets
import socket
import subprocess
import threading
from contextlib import suppress

import pytest

from benchmarks.kills import kill_and_resume
from tests.support.cli import Fixmill
from tests.support.repos import Repo
from tests.support.tally import FIX, bench_of, tally_repo


def test_the_same_command_finishes_what_a_kill_at_any_moment_left(tmp_path, any_sandbox):
    options = ["--statement", "commit", "--sandbox", any_sandbox]
    kills = list(kill_and_resume(tally_repo(tmp_path).path, options, tmp_path, kills=6, seed=1))
    assert [command for command, _, _ in kills] == ["build"] * 3 + ["run"] * 3
    assert [problem for _, _, problem in kills] == [None] * 6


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


def test_a_killed_run_does_again_only_its_errors_and_what_is_missing(tmp_path, sandbox_name):
    fixmill = bench_of(
        tally_repo(tmp_path), sandbox_name, more="[agents.absent]\ncommand = 'no-such-program'"
    )
    run = ("run", "--agent", "gold", "--agent", "empty", "--agent", "absent", "--command", f"sleep 3; {FIX}")
    with subprocess.Popen(fixmill.command(*run, "--jobs", 1), stderr=subprocess.PIPE, text=True) as running:
        assert any("absent: error" in line for line in running.stderr)
        running.kill()
    fixmill(*run, "--jobs", 1, code=3)
    made = [f"{row['agent']} {row['verdict']}" for row in fixmill.json("attempts", "--run", 1)]
    assert made == ["gold pass", "empty fail", "absent error", "absent error", "command pass"]


@pytest.mark.docker_in_matrix
def test_two_fixmills_share_the_proving_and_build_one_environment(tmp_path, sandbox_name):
    repo = Repo(tmp_path / "project")
    repo.commit("Start", {"deps.lock": tmp_path.name + secrets.token_hex(8)})
    for issue in (1, 2, 3):
        repo.commit(f"Fix #{issue}", {f"{issue}.sh": f"echo {issue}", f"tests/{issue}.sh": f"sh {issue}.sh"})
    fixmill = Fixmill(tmp_path / "bench")
    fixmill("init", repo.path, "--sandbox", sandbox_name)
    with (fixmill.bench / "fixmill.toml").open("a") as settings:
        settings.write("""
            [[recipes]]
            environment_files = "deps.lock"
            install = "date +%s%N >installed-at"
            test = "sh {file}"
            test_files = "/tests/"
        """)
    both = [subprocess.Popen(fixmill.command("build"), stderr=subprocess.PIPE, text=True) for _ in range(2)]
    said = [each.communicate()[1] for each in both]
    assert [each.returncode for each in both] == [0, 0], said

    fixmill("run", "--command", "cat installed-at", "--include-held")
    stamps = [fixmill.evidence(attempt, "agent.log") for attempt in fixmill.json("attempts")]
    assert len(stamps) == 3 and len(set(map(int, stamps))) == 1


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
