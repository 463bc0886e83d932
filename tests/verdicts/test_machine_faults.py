"""The machine's faults are never the agent's."""

import json
import signal
import subprocess
import sys
import time
from dataclasses import replace

import pytest

from corpus.grading import testbed
from corpus.grading.checked_grader import CheckedGrader
from corpus.grading.submission import Submission
from fixmill.bench import Bench
from mining.files import File
from tests.support.shell_project import CODE, SHELL_RECIPE, bench_with, shell_project

RIGHT = {"sums.sh": File(CODE.replace("- ", "+ ").encode())}
SERVICE = """
test = "sh {file}"
services = [{ name = "store", start = "sleep 999", ready = "true", create = "true" }]
"""
JOB = """
import json, sys, threading
from env_recipes.errors import SandboxFault
from env_recipes.sandboxes import supervision
from env_recipes.sandboxes.base import Limits

supervision._SHORTEST_PAUSE_SECONDS, supervision._ORPHAN_GRACE_SECONDS = 3, 0

code = int(sys.argv[1])

def output():
    yield b"sandbox started\\n"
    print("started", flush=True)
    yield sys.stdin.buffer.readline()

try:
    outcome = supervision.supervise(output(), lambda: code, print, Limits(4, 4), threading.Event())
    print(json.dumps([outcome.ending, outcome.seconds < 4 < outcome.paused_seconds]))
except SandboxFault as fault:
    print(json.dumps(str(fault)[:18]))
"""


@pytest.mark.parametrize(("exit_code", "told"), [(0, ["exited", True]), (137, "fixmill was paused")])
def test_time_in_which_fixmill_was_suspended_is_not_the_jobs(exit_code, told):
    command = [sys.executable, "-c", JOB, str(exit_code)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as job:
        job.stdout.readline()
        job.send_signal(signal.SIGSTOP)
        time.sleep(5)
        job.send_signal(signal.SIGCONT)
        time.sleep(0.3)
        assert json.loads(job.communicate(b"\n")[0]) == told


class Unreliable(testbed.Testbed):
    """Its service does not start in the next `failures` runs, nor with a file named `spoiler`."""

    failures = 0

    def run(self, filtered, selection, limits):
        built, Unreliable.failures = self.built, Unreliable.failures - 1
        if Unreliable.failures >= 0 or "spoiler" in filtered.code:
            start = built.steps.start.replace("sleep 999", "false").replace("-c true", "-c false")
            built = replace(built, steps=replace(built.steps, start=start))
        return testbed.Testbed(built, self.base, self.split, self.rules).run(filtered, selection, limits)


@pytest.fixture(scope="module")
def served(tmp_path_factory, any_sandbox):
    fixmill = bench_with(
        SHELL_RECIPE + SERVICE, shell_project(tmp_path_factory.mktemp("served")), any_sandbox
    )
    fixmill("build")
    bench = Bench(fixmill.bench)
    (task,) = bench.store.all()
    with bench.task_validator() as task_validator:
        spec = task_validator.grading_spec(task, bench.store.split(task))
        yield task, replace(spec, testbed=Unreliable(**vars(spec.testbed)))


@pytest.mark.parametrize(
    ("failures", "more", "verdict"), [(2, {}, "pass"), (99, {}, "error"), (0, {"spoiler": File(b"")}, "fail")]
)
def test_a_service_that_does_not_start_fails_only_a_submission_that_stops_it(served, failures, more, verdict):
    Unreliable.failures = failures
    graded = CheckedGrader().grade(*served, Submission(RIGHT | more))
    assert graded.verdict == verdict
    assert verdict == "pass" or graded.reason.code == "service_did_not_start"
