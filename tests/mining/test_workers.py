"""Mining's forks give what one process gives, and never outlive it. pytest has threads, so scripts fork."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.support.repos import Repo

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only on Linux does mining fork.")

OPENING = """
import os, signal, sys, threading, time
from mining.workers import Workers
os.sched_getaffinity = lambda _: range(int(sys.argv[1]))
parent, workers = os.getpid(), Workers(10)

def times(owner, number):
    return owner * number, os.getpid() != parent

def show(job):
    with workers:
        results, forked = zip(*workers.map(job, range(40), 3))
    print(results == tuple(range(0, 400, 10)), set(forked))
"""


def start(script, *arguments, cores=2):
    command = [sys.executable, "-c", OPENING + script, str(cores), *map(str, arguments)]
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, start_new_session=True
    )


def printed(script, *arguments, cores=2):
    with start(script, *arguments, cores=cores) as process:
        out, errors = process.communicate(timeout=60)
    assert (process.returncode, errors) == (0, "")
    return out.strip()


FORKS_LEFT = """
def fork(left=[os.fork] * {}):
    if not left:
        raise BlockingIOError(11, "Resource temporarily unavailable")
    return left.pop()()
os.fork = fork
"""


@pytest.mark.parametrize(
    ("before", "cores", "forked"),
    [
        ("", 2, True),
        ("", 1, False),
        ("threading.Thread(target=time.sleep, args=[60], daemon=True).start()", 2, False),
        (FORKS_LEFT.format(0), 2, False),
        (FORKS_LEFT.format(1), 2, True),
    ],
    ids=["two cores", "one core", "another thread", "no more processes", "one more process"],
)
def test_jobs_run_in_forks_only_where_that_is_safe(before, cores, forked):
    assert printed(f"{before}\nshow(times)", cores=cores) == f"True {{{forked}}}"


@pytest.mark.parametrize("fault", ["os.kill(os.getpid(), signal.SIGKILL)", "raise MemoryError"])
def test_a_job_that_fails_in_a_fork_is_done_here(fault):
    script = f"""
def faulty(owner, number):
    if os.getpid() != parent:
        {fault}
    return times(owner, number)
show(faulty)"""
    assert printed(script) == "True {False}"


def test_a_fork_that_is_killed_halfway_through_a_result_is_made_good():
    script = """
import multiprocessing
def large(owner, number):
    return bytes([number]) * 5_000_000
with workers:
    results = workers.map(large, range(4))
    assert all(pipe.poll(30) for pipe in workers._forks)
    multiprocessing.active_children()[0].kill()
    print(list(results) == [large(10, number) for number in range(4)])"""
    assert printed(script) == "True"


def test_results_that_were_never_read_are_not_taken_for_later_ones():
    script = """
with workers:
    workers.map(times, [1, 2])
    print([result for result, _ in workers.map(times, [3, 4])])"""
    assert printed(script) == "[30, 40]"


def test_closed_forks_give_their_results_and_end_and_later_jobs_run_here():
    script = """
import multiprocessing
with workers:
    forks, results = multiprocessing.active_children(), workers.map(times, [1, 2])
    workers.close()
    for fork in forks:
        fork.join(30)
    print([fork.exitcode for fork in forks], *results, *workers.map(times, [3]))"""
    assert printed(script) == "[0, 0] (10, True) (20, True) (30, False)"


def test_leaving_does_not_wait_for_jobs():
    script = """
import multiprocessing
def slow(owner, number):
    time.sleep(600)
with workers:
    workers.map(slow, [1, 2])
print(multiprocessing.active_children())"""
    assert printed(script) == "[]"


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_the_forks_end_with_their_parent_and_say_nothing(stop):
    script = """
import contextlib, multiprocessing
signal.signal(signal.SIGINT, signal.default_int_handler)
with contextlib.suppress(KeyboardInterrupt), workers:
    print(*(each.pid for each in multiprocessing.active_children()), flush=True)
    time.sleep(60)"""
    with start(script) as process:
        forks = process.stdout.readline().split()
        (os.kill if stop == signal.SIGKILL else os.killpg)(process.pid, stop)
        assert process.communicate(timeout=60) == ("", "")
    deadline = time.monotonic() + 30
    while any(map(is_running, forks)) and time.monotonic() < deadline:
        time.sleep(0.01)
    assert list(map(is_running, forks)) == [False, False]


def test_a_bench_is_the_same_on_one_core_and_on_several(tmp_path):
    repo = Repo(tmp_path / "project")
    # Only its use makes docs/render.py code, and the forks start before that is known.
    repo.commit("Start", {"app.py": "import docs.render\n", "docs/__init__.py": "", "docs/render.py": ""})
    for number in range(1, 8):
        files = {"docs/render.py": f"x = {number}\n", "test_app.py": f"y = {number}\n"}
        mixed = {
            "pyproject.toml": f"[project]\nversion = '{number}'\n[tool.pytest.ini_options]\nn = {number}\n"
        }
        repo.commit(f"Fixes #{number}", files | (mixed if number % 2 else {}))
    script = """
import mining.miner, fixmill.cli.main
mining.miner._MEASURES_AT_ONCE = mining.miner._SPLITS_AT_ONCE = 2
os.environ["FIXMILL_CACHE"] = f"{sys.argv[2]}-cache"
os.register_at_fork(before=lambda: print("fork", flush=True))
fixmill.cli.main.cli(["-C", sys.argv[2], "mine", "--json"])"""

    def mined(cores):
        (bench := tmp_path / str(cores)).mkdir()
        (bench / "fixmill.toml").write_text(f"repository = '{repo.path}'\n")
        forks = printed(script, bench, cores=cores).count("fork")
        return forks, {
            path.relative_to(bench): path.read_bytes() for path in bench.rglob("*") if path.is_file()
        }

    (no_forks, alone), (forks, together) = mined(1), mined(3)
    assert (no_forks, forks, together) == (0, 3, alone)
    assert sum(path.name == "task.json" for path in alone) == 7
    assert sum(path.name == "files.json" for path in alone) == 8
