"""However mining is stopped or disturbed, the same command ends in the same bench."""

import errno
import itertools
import json
import os
import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing

import pytest
from click.testing import CliRunner

from corpus import stored_files
from corpus.errors import BadBench
from corpus.store import BEING_SPLIT
from corpus.task import Origin
from fixmill.bench import Bench
from fixmill.cli.main import cli
from fixmill.progress import Progress
from fixmill.stages import mine as stage
from tests.support.cli import Fixmill
from tests.support.repos import Repo, write_issues

OTHER_SPLIT = {"split": {"test": ["helper.py"]}}


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path / "project")
    repo.commit("Start", {"a.py": "x = 0\n"})
    repo.commit("Fixes #1", {"a.py": "x = 1\n", "helper.py": "y = 1\n", "test_a.py": "one = 1\n"})
    repo.commit("Fixes #2", {"a.py": "x = 2\n", "pyproject.toml": "[project]\n", "test_a.py": "two = 2\n"})
    return repo


@pytest.fixture
def folder(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("FIXMILL_CACHE", str(tmp_path / "cache"))
    issues = write_issues(tmp_path / "issues.json", {1: "It gives nought.", 2: "It gives one."})
    (tmp_path / "bench").mkdir()
    settings = f"repository = '{repo.path}'\n[statement]\nissues = '{issues}'\n"
    (tmp_path / "bench" / "fixmill.toml").write_text(settings)
    return tmp_path / "bench"


def mine(folder, settings=None):
    """With every task's files, which are otherwise stored when first needed."""
    bench = Bench(folder, settings)
    return {task.id: (task, bench.store.split(task)) for task in stage.mine(bench, (), Progress())}


def is_killed_at_write(number, work):
    """In a process that dies by SIGKILL halfway through writing a file."""
    if child := os.fork():
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert code in (0, -signal.SIGKILL)
        return code != 0
    try:
        write, steps = stored_files._write, itertools.count()

        def dying(path, data, *how):
            step, data = next(steps), data if isinstance(data, bytes) else b"".join(data)
            try:
                write(path, data[: len(data) // 2] if step == number else data, *how)
            finally:
                if step == number:
                    os.kill(os.getpid(), signal.SIGKILL)

        stored_files._write = dying
        work()
        os._exit(0)
    finally:
        os._exit(1)


@pytest.mark.parametrize("before", [None, OTHER_SPLIT], ids=["from nothing", "splitting anew"])
def test_a_kill_at_any_write_leaves_only_whole_tasks_and_is_made_good(folder, tmp_path, before):
    whole = mine(shutil.copytree(folder, tmp_path / "undisturbed"))
    earlier = mine(folder, before) if before else {}
    for number in itertools.count():
        bench = shutil.copytree(folder, tmp_path / f"killed-{number}")
        if not is_killed_at_write(number, lambda bench=bench: mine(bench)):
            break
        store = Bench(shutil.copytree(bench, tmp_path / f"seen-{number}")).store
        for task in store.all():
            if task.hidden_digest != BEING_SPLIT:
                assert store.split(task) == (whole if not task.split_settings.test else earlier)[task.id][1]
        assert mine(bench) == whole
        assert not list(bench.rglob("*.part"))
    assert number >= 10


def test_a_split_that_was_cut_short_is_mended_even_if_the_setting_is_taken_back(folder):
    whole = mine(folder)
    assert is_killed_at_write(4, lambda: mine(folder, OTHER_SPLIT))
    store = Bench(folder).store
    with pytest.raises(BadBench, match="half-written"):
        store.split(store.all()[-1])
    assert mine(folder) == whole


def test_a_second_fixmill_waits_and_can_be_stopped(folder):
    def waiting():
        command = Fixmill(folder).command("mine", "--json")
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        assert "Another fixmill is adding tasks" in process.stderr.readline()
        return process

    with Bench(folder).store.adding:
        stopped, second = waiting(), waiting()
        stopped.terminate()
        assert "the same command goes on" in stopped.communicate()[1]
        assert not (folder / "tasks").exists()
    assert (json.loads(second.communicate()[0])["listed"], stopped.returncode) == (2, 130)


def test_mining_again_is_skipped_only_while_nothing_that_it_reads_has_changed(folder, repo, monkeypatch):
    walks, miner = [], stage._miner
    monkeypatch.setattr(stage, "_miner", lambda bench: walks.append(bench) or miner(bench))

    def statements(settings=None):
        walks.clear()
        found = mine(folder, settings)
        assert (mine(folder, settings), len(walks)) == (found, 1)
        return [task.statement and task.statement.text.split("\n")[-1] for task, _ in found.values()]

    assert statements() == ["It gives nought.", "It gives one."]
    repo.commit("Fixes #3", {"a.py": "x = 3\n", "test_a.py": "three = 3\n"})
    assert statements()[2] is None
    write_issues(folder.parent / "issues.json", {1: "It gives naught.", 2: "It gives one."})
    assert statements()[0] == "It gives naught."
    shutil.rmtree(next((folder / "tasks").iterdir()))
    assert len(statements()) == 3
    assert len(statements({"mine": {"limit": 1}})) == 1


def test_an_imported_task_is_left_alone(folder):
    (task, split), _ = mine(folder).values()
    store = Bench(folder).store
    imported = task.but(id="outside", origin=Origin(format="yaml", name="outside"), statement=None)
    (folder / "tasks" / "outside" / "base").mkdir(parents=True)
    store.add(imported, split)
    shutil.rmtree(folder / "tasks" / task.id)
    assert task.id in mine(folder, OTHER_SPLIT)
    assert (store.get("outside"), store.split(imported)) == (imported, split)
    assert (folder / "tasks" / "outside" / "base").is_dir()


def fill_a_database(*_, **__):
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("pragma max_page_count = 1")
        database.execute("create table full (data)")


def wrap_a_full_disk(*_, **__):
    raise BadBench("It cannot be stored.") from OSError(errno.EDQUOT, os.strerror(errno.EDQUOT))


def write_to_a_full_disk(*_, **__):
    with open("/dev/full", "wb", buffering=0) as stream:
        stream.write(b"x")


@pytest.mark.parametrize("fault", [write_to_a_full_disk, fill_a_database, wrap_a_full_disk])
def test_a_full_disk_ends_in_the_remedy_and_exit_code_3(folder, monkeypatch, fault):
    with monkeypatch.context() as patch:
        patch.setattr("corpus.store.write_atomically", fault)
        done = CliRunner().invoke(cli, ["-C", str(folder), "mine"])
    assert done.exit_code == 3
    assert "disk is full" in done.stderr
    assert "Free some space, and run the same command again" in done.stderr
    assert len(mine(folder)) == 2
