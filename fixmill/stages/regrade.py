"""Grade stored submissions again, without running their agents."""

from collections.abc import Mapping, Sequence
from typing import Any

from corpus.grading.grader import Grade
from fixmill.bench import Bench
from fixmill.executor import open_executor
from fixmill.progress import Advance, Progress
from fixmill.stages.grade import Grading
from fixmill.stages.validate.validator import Validator
from results.store.writer import ResultWriter


def regrade(bench: Bench, attempts: Sequence[Mapping[str, Any]], progress: Progress) -> dict[int, Grade]:
    """By attempt. Those with no submission, or whose task can no longer be graded, are passed over."""
    wanted = {attempt["task"] for attempt in attempts if attempt["gradable"]}
    grades: dict[int, Grade] = {}
    with open_executor(bench, progress) as executor:
        gradable = [task for task in bench.store.all() if task.id in wanted and task.is_gradable]
        validator = Validator(bench, executor, progress)
        tasks = {task.id: task for task in validator.proved_here(gradable)}
        todo = [attempt for attempt in attempts if attempt["gradable"] and attempt["task"] in tasks]
        with bench.results() as database:
            grading = Grading(bench, executor, ResultWriter(database))

            def again(attempt: Mapping[str, Any], advance: Advance) -> None:
                grade = grades[attempt["id"]] = grading.grade(
                    tasks[attempt["task"]], attempt["id"], attempt["evidence"]
                )
                advance(f"attempt {attempt['id']}: {attempt['verdict']}, now {grade.verdict}")

            with progress.stage("Regrading", len(todo)) as advance:
                executor.for_each(todo, lambda each: tasks[each["task"]], lambda each: again(each, advance))
    validator.bugs.refuse_if_any()
    return grades
