"""Runs and attempts, as the commands list them."""

import json
from collections.abc import Collection
from typing import Any

from results.errors import BadResults
from results.store.judgements import judgements_by_attempt
from results.store.reader import Reader


def find_run(database: Reader, name: str) -> int:
    """By its id, or `latest`."""
    ids = [int(row["id"]) for row in database.rows("select id from runs order by id")]
    if not ids:
        raise BadResults("There are no runs yet. Start one: fixmill run --agent gold --agent empty")
    if name == "latest":
        return ids[-1]
    if name not in map(str, ids):
        raise BadResults(f"There is no run {name!r}. `fixmill runs` lists them.")
    return int(name)


def find_agents(database: Reader, name: str) -> list[str]:
    """The ids of the agents with this label, name or id."""
    rows = database.rows("select id, name, label from agents join agent_labels using (id)")
    found = [row["id"] for row in rows if name in (row["id"], row["name"], row["label"])]
    if not found:
        known = ", ".join(sorted(row["label"] for row in rows)) or "none yet"
        raise BadResults(f"No agent {name!r} has run here. Those that have: {known}.")
    return found


def list_runs(database: Reader) -> list[dict[str, Any]]:
    """Oldest first."""
    labels = {row["id"]: row["label"] for row in database.rows("select * from agent_labels")}
    runs = database.rows("select id, started, finished, kind, rounds, agents, tasks from runs order by id")
    counts = database.rows(
        "select run, verdict, count(*) as count from outcomes where left_out is not 'superseded' "
        "group by run, verdict"
    )
    for run in runs:
        run["agents"] = [labels[agent] for agent in json.loads(run["agents"])]
        run["tasks"] = len(json.loads(run["tasks"]))
        run["verdicts"] = {row["verdict"]: row["count"] for row in counts if row["run"] == run["id"]}
    return runs


def list_attempts(
    database: Reader,
    *,
    run: int | None = None,
    agents: Collection[str] = (),
    tasks: Collection[str] | None = None,
) -> list[dict[str, Any]]:
    """Oldest first, each with its latest grade. `agents` are ids."""
    rows = database.rows("select * from outcomes where ?1 is null or run = ?1 order by id", run)
    rows = [
        row
        for row in rows
        if (not agents or row["agent_id"] in agents) and (tasks is None or row["task"] in tasks)
    ]
    judgements = judgements_by_attempt(database)
    for row in rows:
        row["judgements"] = judgements.get(row["id"], [])
        flags = json.loads(row.pop("attempt_flags")) + json.loads(row.pop("grade_flags"))
        row["flags"] = list(dict.fromkeys(flag["code"] for flag in flags))
        row["flag_evidence"] = flags
        row["excluded"] = row["left_out"] == "excluded"
        row["scores"] = json.loads(row["scores"])
        row["gradable"] = bool(row["gradable"])
    return rows
