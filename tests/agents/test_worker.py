"""What is kept of an attempt that the machine cuts short."""

from env_recipes.errors import SandboxFault
from fixmill.bench import Bench
from fixmill.worker import Worker
from harness.agent import Profile
from harness.kinds import kind_named
from tests.support.tally import bench_of, tally_repo


class Unlucky:
    profile = Profile("unlucky", "command")

    def work(self, desk):
        raise SandboxFault("the engine went away")


def test_a_sandbox_fault_is_recorded_with_the_machine_that_had_it(tmp_path, any_sandbox):
    bench = Bench(bench_of(tally_repo(tmp_path), any_sandbox).bench)
    (task,) = bench.store.all()
    with bench.task_validator() as task_validator:
        worker = Worker(task_validator, bench.cache, print)
        work = worker.attempt(task, Unlucky(), kind_named("fix"), tmp_path / "evidence", None)
    verdict, reason = work.unjudged
    assert (verdict, reason.code) == ("error", "sandbox_fault")
    assert work.provenance["sandbox"] == any_sandbox
    assert work.provenance["grading_hash"] == task.grading_hash
    assert "python" in work.provenance["tools"]
