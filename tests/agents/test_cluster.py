"""`--scheduler`."""

import os
import socket
import subprocess
import threading
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import pytest

from fixmill.cluster import roster
from harness.agents.puppet import TURN_USAGE, Puppet
from tests.agents.cluster import Cluster, tls_variables, wait_until
from tests.agents.lab import FIX, KEY, MODEL
from tests.support.cli import Fixmill


@pytest.fixture
def cluster(tmp_path, lab):
    cluster = Cluster(tmp_path / "cluster", tls_variables(tmp_path))
    try:
        cluster.add_worker()
        cluster.add_worker()
        lab.variables |= cluster.variables | {"FIXMILL_SCHEDULER": cluster.address}
        yield cluster
    finally:
        cluster.stop()


def started(fixmill, *arguments):
    variables = os.environ | fixmill.variables
    return subprocess.Popen(fixmill.command(*arguments), env=variables, stderr=subprocess.PIPE, text=True)


def verdicts(fixmill, run):
    return Counter(
        (row["task"], row["agent"], row["verdict"]) for row in fixmill.json("attempts", "--run", run)
    )


@pytest.mark.slow
def test_a_cluster_gives_the_local_results_although_a_worker_is_killed(lab, cluster, tmp_path, any_sandbox):
    config = lab.bench / "fixmill.toml"
    source = Path(next(line for line in config.read_text().splitlines() if "project" in line).split('"')[1])
    there = Fixmill(tmp_path / "there", **lab.variables)
    there("build", source, "--issues", source.with_name("issues.json"), "--sandbox", any_sandbox)
    facts = ("id", "status", "fail_to_pass", "pass_to_pass", "grading_hash")
    assert [[task[name] for name in facts] for task in there.json("tasks")] == [
        [task[name] for name in facts] for task in lab.json("tasks")
    ]
    assert "scheduler =\n" in (there.bench / "fixmill.toml").read_text()

    run = ("run", "--agent", "loop", "--model", MODEL, "--agent", "gold", "--agent", "empty", "--yes")
    lab(*run, "--scheduler", "")
    both_are_working, has_died, first_calls = threading.Event(), threading.Event(), []

    def answer(seen):
        if seen.tool_results and not has_died.is_set():
            first_calls.append(seen)
            if len(first_calls) == 2:
                both_are_working.set()
            has_died.wait(300)
        return Puppet([FIX])(seen)

    lab.answers(answer)
    with started(lab, *run) as running:
        try:
            assert both_are_working.wait(240)
            cluster.workers[0].kill()
        finally:
            has_died.set()
        said = running.stderr.read()
    assert running.returncode == 0 and "was lost" in said, said
    assert verdicts(lab, 2) == verdicts(lab, 1) and verdicts(lab, 2).total() == 6

    (attempt, _) = lab.json("attempts", "--run", 2, "--agent", "loop")
    assert "a + b" in lab.evidence(attempt, "submission.patch") and lab.transcript(attempt)
    assert len(list(lab.bench.glob("evidence/2/*/*-lost-*/calls.jsonl"))) == 1
    assert subprocess.run(["grep", "-rqF", KEY, cluster.folder]).returncode == 1


@pytest.mark.slow
def test_a_budget_holds_across_workers_and_a_killed_command_leaves_no_sandbox(lab, cluster):
    attempts = lab.run(
        "loop", "--budget", f"{3 * TURN_USAGE.total} tokens", "--rounds", 4, "--jobs", 1, code=3
    )
    assert "over_run_budget" in {attempt["reason_code"] for attempt in attempts}
    assert len(lab.provider.requests) <= 4  # One call of each worker can be under way as the budget ends.

    def sandboxes():
        listings = (Path(f"/proc/{worker.pid}/task").glob("*/children") for worker in cluster.workers)
        return "".join(listing.read_text() for each in listings for listing in each)

    with started(lab, "run", "--command", "sleep 900", "--name", "sleeper") as running:
        wait_until(lambda: list(lab.bench.glob("evidence/2/*/*")) and sandboxes())
        running.kill()
    wait_until(lambda: not list(cluster.folder.glob("*/cache/scratch/*/*/")) and not sandboxes())


def test_a_scheduler_that_does_not_answer_is_named(lab):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        assert address in lab("run", "--agent", "gold", "--scheduler", address, code=3).stderr
    assert "tls://host:8786" in lab.refusal("run", "--agent", "gold", "--scheduler", "ftp://127.0.0.1:1")


def test_a_worker_prefers_what_it_holds_and_leaves_to_others_what_they_hold(monkeypatch):
    monkeypatch.setattr(roster, "holdings", lambda task: (task.build, task.environment))
    tasks = [SimpleNamespace(build=name, environment=name[0]) for name in ("a1", "b1", "c1", "c2")]
    backlog, holds = roster.Backlog(tasks, lambda task: task), {"c", "c2"}
    assert [backlog.take(holds, [{"a"}])[0].build for _ in tasks] == ["c2", "c1", "b1", "a1"]
