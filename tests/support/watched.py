"""A task's grading, with a note of the files that each run was asked for."""

from contextlib import contextmanager
from dataclasses import replace

from corpus.grading import testbed
from fixmill.bench import Bench


@contextmanager
def watched_spec(fixmill):
    """Gives the one task of a bench, its spec, the limits and the list to which each run adds its files."""
    bench, runs = Bench(fixmill.bench), []

    class Watched(testbed.Testbed):
        def run(self, filtered, selection, limits):
            runs.append(sorted(selection.files))
            return super().run(filtered, selection, limits)

    (task,) = bench.store.all()
    with bench.task_validator() as task_validator:
        spec = task_validator.grading_spec(task, bench.store.split(task))
        yield task, replace(spec, testbed=Watched(**vars(spec.testbed))), task_validator.limits, runs
