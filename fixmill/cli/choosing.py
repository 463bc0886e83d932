"""Choose attempts and scores by id, run, agent and task, in the same way for every command."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from corpus.filters import TaskFilter
from fixmill.bench import Bench
from fixmill.cli import options
from results.errors import BadResults
from results.scoring.scores import Scores, load_scores
from results.store.database import ResultsDatabase
from results.store.listings import find_agents, find_run, list_attempts

Attempts = Sequence[dict[str, Any]]
"""As `fixmill attempts --json` gives them."""


def chosen_attempts(
    bench: Bench, ids: Sequence[int], run: str | None, agents: Sequence[str], verdicts: Sequence[str]
) -> list[dict[str, Any]]:
    tasks, wanted = bench.store.all(), options.task_filter()
    with bench.results(tasks) as database:
        rows = list_attempts(
            database,
            run=find_run(database, run) if run else None,
            agents=[agent for name in agents for agent in find_agents(database, name)],
            tasks={task.id for task in wanted.apply(tasks)} if wanted else None,
        )
    rows = [
        row for row in rows if (not verdicts or row["verdict"] in verdicts) and (not ids or row["id"] in ids)
    ]
    if missing := set(ids) - {row["id"] for row in rows}:
        raise BadResults(
            f"There is no attempt {min(missing)} among those chosen. `fixmill attempts` lists them."
        )
    if not rows and (agents or verdicts or wanted):
        raise BadResults("No attempt matches those filters. `fixmill attempts` lists them all.")
    return rows


@contextmanager
def chosen_results(bench: Bench, wanted: TaskFilter) -> Iterator[tuple[ResultsDatabase, set[str] | None]]:
    """The database, and the ids of the tasks that the filter leaves; None without a filter."""
    tasks = bench.store.all()
    with bench.results(tasks) as database:
        yield database, {task.id for task in wanted.apply(tasks)} if wanted else None


def chosen_scores(
    database: ResultsDatabase, tasks: set[str] | None, run: str | None, agents: Sequence[str] = ()
) -> Scores:
    scores = load_scores(database, find_run(database, run) if run else None)
    if tasks is not None:
        scores = scores.within(tasks)
        if not scores.tasks:
            raise BadResults(f"Run {scores.run} has no task that matches the filters. Drop some of them.")
    if agents:
        scores = scores.of_agents([agent for name in agents for agent in find_agents(database, name)])
        if not scores.entrants:
            raise BadResults("No attempt of those agents matches. `fixmill attempts` lists them all.")
    return scores
