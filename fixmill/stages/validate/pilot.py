"""Where each environment takes many minutes, prove one task before starting on the rest."""

from collections.abc import Sequence

from corpus.task import Task
from fixmill.executor import is_proved_for
from fixmill.stages.validate.validator import Goal, Validator

_MOST_PILOTS = 3


def validate_after_a_pilot(validator: Validator, tasks: Sequence[Task], goal: Goal) -> list[Task]:
    """The tasks that were tried. The rest are left alone if the recipe seems to be broken."""
    bench = validator.bench
    is_costly = len(tasks) > 1 and any(recipe.provision for recipe in bench.config.recipes)
    if not is_costly or any(is_proved_for(validator.executor, task) for task in bench.store.all()):
        return validator.validate(tasks, goal=goal)
    # One that failed before comes last, so that a fault of its own cannot stop the others for good.
    rest, tried = sorted(tasks, key=lambda task: task.failure is not None), list[Task]()
    for _ in range(min(_MOST_PILOTS, len(rest))):
        pilots = validator.validate([rest.pop(0)], title="Trying the recipe on one task", goal=goal)
        tried += pilots
        failure = pilots[0].failure if pilots else None
        if failure is None or failure.tests_pass_with_fix:
            return tried + validator.validate(rest, goal=goal)
        if not failure.is_final:
            break
    if rest:
        validator.progress.note(
            f"The recipe has not worked for any task yet, so {len(rest):,} more were not started. "
            "The same command tries the next."
        )
    return tried
