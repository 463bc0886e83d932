"""What a task is doing, and its live log."""

import os
import pty
import re
import subprocess
from contextlib import suppress

import pytest

from env_recipes.activity import Activity, Step
from env_recipes.causes import first_cause
from env_recipes.network import Network
from fixmill.cli.activities import Narrator
from tests.support.shell_project import bench_with, shell_project

KEY = "-----BEGIN KEY-----\nfirst-secret-line\nsecond-secret-line\n"


def test_a_secret_is_redacted_however_the_output_is_cut(tmp_path, monkeypatch):
    monkeypatch.setenv("NPM_TOKEN", "hunter2-token")
    monkeypatch.setenv("DEPLOY_KEY", KEY)
    network, activity = Network(), Activity("task", tmp_path / "log")
    network.secrets(["DEPLOY_KEY"])
    activity.redact = network.redact
    for byte in f"\x1b[31mtoken hunter2-token\x1b[0m\n{KEY}10%\rgot https://me:pw@host/é\n".encode():
        activity.write(bytes([byte]))
        assert "hunter" not in activity.last_line and "secret" not in activity.last_line
    assert activity.log.read_text() == "token ***\n***\n***\n***\n10%\ngot https://***@host/é\n"


def test_endless_output_fills_neither_memory_nor_the_disk(tmp_path):
    activity = Activity("task", tmp_path / "log")
    for chunk in [b"x" * 60_000] * 5 + [b"x\nnext\n"]:
        activity.write(chunk)
    assert activity.log.read_text().split("\n")[-3:] == ["[a very long line]", "next", ""]
    for _ in range(25):
        activity.write((b"y" * 9_999 + b"\n") * 100)
    assert activity.log.stat().st_size < 10_000_000 and "were dropped" in activity.log.read_text()


def test_a_pipe_hears_of_new_steps_soon_and_of_long_ones_now_and_then(tmp_path):
    activity = Activity("app-1", tmp_path / "log")
    activity.started, narrator, told = 0, Narrator(activity), {}
    steps = {1: Step("resolve", 1), 4: Step("install", 4), 75: Step("build", 75, ("compilers",))}
    for second in range(1, 100):
        activity.step, activity.last_line = steps.get(second, activity.step), f"line {second}"
        told |= {second: lines} if (lines := narrator.lines(second)) else {}
    assert told == {
        10: [f"app-1: its log is {activity.log}", "app-1: install, 00:06 so far, 00:10 in all > line 10"],
        40: ["app-1: install, 00:36 so far, 00:40 in all > line 40"],
        70: ["app-1: install, 01:06 so far, 01:10 in all > line 70"],
        80: ["app-1: build (repairs: compilers), 00:05 so far, 01:20 in all > line 80"],
    }


@pytest.mark.parametrize(
    "before, cause",
    [
        ("error: the build failed", "ModuleNotFoundError: No module named 'a'"),
        ("warning: could not cache", "x.c:1:10: fatal error: a.h: No such file or directory"),
        ("npm warn error: old", "npm error code E404"),
        ("[INFO] Building", "[ERROR] Failed to execute goal"),
        ("starting", "sh: 1: rollup: not found"),
    ],
)
def test_the_first_cause_is_picked_out_of_a_log(before, cause):
    assert first_cause(f"{before}\n  \x1b[1m{cause}\x1b[0m\nfailed with status 1\n") == cause


def test_a_terminal_shows_the_step_and_its_last_line_and_the_log_has_every_step(tmp_path, any_sandbox):
    # The text differs for each run, so that the step is never cached.
    install = f"echo fetching with $TOKEN; sleep 1 # {tmp_path}"
    recipe = f'[[recipes]]\ninstall = "{install}"\ninstall_secrets = ["TOKEN"]\n'
    recipe += 'test_files = ["tests/*.sh"]\ntest = "sh {file}"'
    fixmill = bench_with(recipe, shell_project(tmp_path), any_sandbox)
    screen, terminal = pty.openpty()
    variables = os.environ | {"TOKEN": "hunter2", "TERM": "xterm", "COLUMNS": "200", "LINES": "30"}
    with subprocess.Popen(
        fixmill.command("build", "--json"), stdout=subprocess.PIPE, stderr=terminal, env=variables
    ) as process:
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # As a closed terminal ends.
            while chunk := os.read(screen, 65536):
                shown += chunk
        assert process.stdout.read().startswith(b'{\n "changes"')
    os.close(screen)
    (log,) = fixmill.bench.glob("logs/*.log")
    assert re.search(rb": install, 00:\d\d so far", shown)
    assert b"> fetching with ***" in shown and bytes(log) in shown
    steps = re.findall(r"^== \S+ (.*)", log.read_text(), re.MULTILINE)
    assert {"install", "build", "tests with the fix", "tests without the fix"} <= set(steps)
    assert "fetching with ***" in log.read_text()
