"""`--scheduler`."""

import os
import socket
import subprocess
import threading
from collections import Counter
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pygit2
import pytest

from corpus.proving.sources import Sources
from env_recipes.custom.settings import RecipeSettings
from fixmill.bench import Bench
from fixmill.cluster import worker_pool
from fixmill.cluster.excerpt import Excerpt, SentHistory, objects_of
from harness.agents.puppet import TURN_USAGE, Puppet
from tests.agents.cluster import Cluster, tls_variables, wait_until
from tests.agents.lab import FIX, KEY, MODEL
from tests.support.cli import Fixmill
from tests.support.repos import Repo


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

    for attempt in lab.json("attempts", "--run", 2, "--agent", "loop"):
        assert "+    return a" in lab.evidence(attempt, "submission.patch") and lab.transcript(attempt)
    assert len(list(lab.bench.glob("evidence/2/*/*-lost-*/calls.jsonl"))) == 1
    assert subprocess.run(["grep", "-rlF", KEY, cluster.folder], capture_output=True).stdout == b""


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
    monkeypatch.setattr(worker_pool, "holdings", lambda task: (task.build, task.environment))
    tasks = [SimpleNamespace(build=name, environment=name[0]) for name in ("a1", "b1", "c1", "c2")]
    backlog, holds = worker_pool.Backlog(tasks, lambda task: task), {"c", "c2"}
    assert [backlog.take(holds, [{"a"}])[0].build for _ in tasks] == ["c2", "c1", "b1", "a1"]


def test_a_worker_gets_the_trees_that_a_task_needs_and_no_hidden_file(tmp_path):
    repo = Repo(tmp_path / "project")
    repo.commit("Start", {"pins.txt": "1", "app.py": "too old", "secret.key": "private"})
    pinned = repo.commit("Pin", {"pins.txt": "2", "app.py": "pinned"})
    repo.commit("Between", {"app.py": "between"})
    repo.commit("Base", {"app.py": "base"})
    repo.commit("Fix #1", {"app.py": "fixed", "tests/test_app.py": "test"})
    fixmill = Fixmill(tmp_path / "bench")
    fixmill("init", repo.path)
    fixmill("mine")
    (task,) = (bench := Bench(fixmill.bench)).store.all()
    provision = {"online": ":", "layers": [{"files": ["pins.txt"]}]}
    recipe = RecipeSettings(provision=provision, test="sh {file}", test_files="*.py")
    here = Sources(bench.history_of, [recipe], hide=("*.key",))

    excerpt, known = Excerpt.of(task, here), set()
    store = pygit2.init_repository(tmp_path / "sent", bare=True)
    sent = [each for commit in excerpt.trees for each in objects_of(here.checkout(task, commit).files, known)]
    for each in sent:
        store.odb.write(*each)
    blobs = sorted(data for kind, data in sent if kind == pygit2.GIT_OBJECT_BLOB)
    assert blobs == [b"2", b"base", b"fixed", b"pinned", b"test"]

    there = replace(here, history_of=lambda task: SentHistory(excerpt, tmp_path / "sent"))
    (way,) = there.ways_to_build(task)
    assert way.recipe.resolve(way.subject, [], None).provisioned_from == (pinned,)
    way.subject.base.past.checkout(pinned).write_archive(tmp_path / "checkout.tar")
