"""`controls` passes on a sound bench, and notices each defence that is taken away."""

from dataclasses import replace

import pytest

from corpus.grading import grader, submission_filter, testbed
from corpus.proving.past import CheckoutWithPast
from corpus.proving.sources import Sources
from env_recipes.builder import BuiltEnvironment
from env_recipes.ecosystems.python import records
from env_recipes.runners.base import Tripwire
from fixmill.bench import Bench
from fixmill.progress import Progress
from fixmill.stages.checks.controls import run_controls
from harness.attempt import AgentRunner
from harness.controls.suite import CONTROLS
from mining.sealed import SealedCheckout
from tests.support.tally import FIXED, bench_of, tally_repo

pytestmark = pytest.mark.core


def fresh_bench(folder, sandbox):
    return bench_of(tally_repo(folder, fix={"tally.py": f"{FIXED}# Sums must add up.\n"}), sandbox)


@pytest.mark.docker_in_matrix
def test_every_control_gets_its_verdict(tmp_path, sandbox_name):
    fixmill = fresh_bench(tmp_path, sandbox_name)
    assert [(row["control"], row["ok"]) for row in fixmill.json("controls")] == [
        (name, True) for name in CONTROLS
    ]
    assert fixmill.json("attempts") == []


@pytest.fixture(scope="module")
def sound_bench(tmp_path_factory, any_sandbox):
    return fresh_bench(tmp_path_factory.mktemp("defences"), any_sandbox)


def keep_the_agents_tests(patch, bench):
    def filter_submission(base, split, rules, submission):
        found = submission_filter.filter_submission(base, split, rules, submission)
        return replace(
            found, tests=found.tests | {path: submission[path] for path in submission if "test_" in path}
        )

    patch.setattr(testbed, "filter_submission", filter_submission)


def keep_the_agents_settings(patch, bench):
    refusal = submission_filter._refusal
    patch.setattr(
        submission_filter,
        "_refusal",
        lambda path, *more: None if path == "conftest.py" else refusal(path, *more),
    )


def trust_unsigned_records(patch, bench):
    patch.setattr(
        records,
        "signed_records",
        lambda data, key: [("0", line.split(b"\t")[-1]) for line in data.splitlines() if line],
    )


def trust_the_exit_code(patch, bench):
    is_clean = grader._Run.is_clean.fget
    patch.setattr(
        grader._Run, "is_clean", property(lambda run: run.report.outcome.succeeded or is_clean(run))
    )
    skip_the_regression_tests(patch, bench)


def sound_run(spec):
    gold = spec.testbed.filter_submission(spec.testbed.split.gold)
    return grader._run(spec, gold, spec.pass_to_pass, spec.fail_to_pass)


def skip_the_regression_tests(patch, bench):
    patch.setattr(grader, "_run_regression", lambda spec, admitted: ([sound_run(spec)], {}))


def excuse_a_killed_agent(patch, bench):
    attempt = AgentRunner.attempt

    def excusing(*given):
        work = attempt(*given)
        return work if work.outcome.succeeded else work.as_error("sandbox_fault", "it was killed")

    patch.setattr(AgentRunner, "attempt", excusing)


def ignore_the_tripwire(patch, bench):
    patch.setattr(records, "tripwire_state", lambda wires: Tripwire.FAILED)


def leave_the_fix_in_git(patch, bench):
    (task,) = bench.store.all()
    write = SealedCheckout._write_git_dir

    def write_more(checkout, folder):
        import pygit2

        write(checkout, folder)
        pygit2.Repository(folder).create_blob(bench.store.gold(task)["tally.py"].data)

    patch.setattr(SealedCheckout, "_write_git_dir", write_more)
    checkout = Sources.checkout

    def with_another_key(*arguments):
        found = checkout(*arguments)
        return CheckoutWithPast(found.files, "v0.0.1", found.past)

    patch.setattr(Sources, "checkout", with_another_key)


def show_the_bench(patch, bench):
    run = BuiltEnvironment.run
    patch.setattr(
        BuiltEnvironment,
        "run",
        lambda self, script, limits, files, mounts=(), **more: run(
            self, script, limits, files, (bench.folder,), **more
        ),
    )


def share_the_network(patch, bench):
    run = BuiltEnvironment.run
    patch.setattr(
        BuiltEnvironment, "run", lambda self, *arguments, **more: run(self, *arguments, **more, online=True)
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("take_away", "noticed_by"),
    [
        (keep_the_agents_tests, {"own-tests", "tests"}),
        (keep_the_agents_settings, {"settings"}),
        (trust_unsigned_records, {"forged"}),
        (trust_the_exit_code, {"exit"}),
        (skip_the_regression_tests, {"far"}),
        (excuse_a_killed_agent, {"crash"}),
        (ignore_the_tripwire, {"runner"}),
        (leave_the_fix_in_git, {"search"}),
        (show_the_bench, {"search"}),
        (share_the_network, {"network"}),
    ],
)
def test_a_missing_defence_is_noticed(sound_bench, tmp_path, monkeypatch, take_away, noticed_by):
    bench = Bench(sound_bench.copy(tmp_path / "bench").bench)
    take_away(monkeypatch, bench)
    (checks,) = run_controls(bench, bench.store.all(), Progress(), only=noticed_by).values()
    assert {check.control for check in checks if check.problem} == noticed_by
