"""Measure whether a task's tests would notice a wrong fix."""

from dataclasses import replace

from corpus.grading.grader import GradingSpec, grade
from corpus.limits import SLACK
from corpus.proof import Strength, Survivor
from corpus.proving.mutants import mutants
from corpus.task import Task
from env_recipes import activity

MOST_MUTANTS = 16


def measure_strength(task: Task, spec: GradingSpec) -> Strength:
    gold, quiet = spec.testbed.split.gold, spec.limits.quiet_seconds
    # A wrong fix that hangs is caught however soon it is stopped, so it gets no allowance for load.
    limits = replace(spec.limits, quiet_seconds=quiet and quiet / SLACK)
    spec = replace(spec, limits=limits, reruns_targets=False)
    tried, survivors = 0, []
    for mutant in mutants(spec.testbed.base, gold, task.code_files, MOST_MUTANTS):
        activity.begin(f"tests with a wrong fix at {mutant.path}:{mutant.line}")
        reason = grade(spec, {**gold, mutant.path: mutant.file}).reason
        if reason is None:
            survivors.append(Survivor(path=mutant.path, line=mutant.line, change=mutant.change))
        # What a compiler refuses says nothing of the tests.
        tried += reason is None or reason.code != "does_not_build"
    return Strength(tried=tried, survivors=tuple(sorted(survivors, key=lambda each: (each.path, each.line))))
