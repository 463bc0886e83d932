"""Choose attempts by id, run, agent and task, in the same way for every command."""

from collections.abc import Sequence
from typing import Any

from fixmill.bench import Bench
from fixmill.cli import options
from results.errors import BadResults
from results.store.listings import find_agents, find_run, list_attempts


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
