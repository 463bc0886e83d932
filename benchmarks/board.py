"""How the leaderboard and the grid slow down as attempts grow tenfold.

    python benchmarks/board.py

The results are simulated: 20 agents, 5 rounds, and 100 or 1,000 tasks. Times are CPU seconds, so that
other work on the machine does not bend the ratio.
"""

import asyncio
import json
import os
import random
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import httpx
from filelock import FileLock

from results.store.database import ResultsDatabase
from results.web.server import application

AGENTS, ROUNDS, REPEATS, MOST_RATIO = 20, 5, 5, 12
PAGES = {"leaderboard": "/", "grid": "/-/fixmill/grid"}
WHEN = "2026-01-01T00:00:00+00:00"


def simulate(path: Path, tasks: int) -> None:
    dice = random.Random(0)
    hardness = {f"task-{number}": dice.betavariate(0.5, 0.5) for number in range(tasks)}
    skill = {f"agent-{number}": dice.uniform(0.3, 3) for number in range(AGENTS)}
    slots = [(task, agent, round) for round in range(1, ROUNDS + 1) for task in hardness for agent in skill]
    task = {
        "status": "validated",
        "gradable": 1,
        "kind": "bug",
        "language": "python",
        "folder": "",
        "size": "small",
    }
    task |= {"files": 1, "lines": 5, "fix_date": WHEN, "statement": "x" * 2000, "gold_patch": "x" * 3000}
    task |= dict.fromkeys(("fix_commit", "base_commit", "prompt_hash", "grading_hash", "digest"), "")
    task |= dict.fromkeys(("issues", "tags", "flags"), "[]") | {"statement_origin": "issue"}
    with closing(ResultsDatabase(path, FileLock(f"{path}.lock"))) as database, database.writing() as db:
        db.table("tasks").insert_all(task | {"id": name, "title": name} for name in hardness)
        db.table("agents").insert_all(
            {"id": name, "name": name, "role": "agent", "harness": "command", "settings": "{}"}
            for name in skill
        )
        plan = {"agents": json.dumps(list(skill)), "tasks": json.dumps(list(hardness)), "arguments": ""}
        db.table("runs").insert(plan | {"started": WHEN, "finished": WHEN, "kind": "fix", "rounds": ROUNDS})
        db.conn.executemany(
            "insert into attempts (task, agent, round, seconds, cost_usd, provenance, run, kind, "
            "prompt_hash, started, gradable, flags, evidence) "
            f"values (?, ?, ?, ?, ?, ?, 1, 'fix', '', '{WHEN}', 1, '[]', '')",
            (
                (
                    *slot,
                    dice.uniform(60, 600),
                    dice.random() / skill[slot[1]],
                    json.dumps({"tools": "x" * 1200}),
                )
                for slot in slots
            ),
        )
        db.conn.executemany(
            "insert into grades (attempt, verdict, details, grading_hash, flags, graded, seconds) "
            f"values (?, ?, ?, '', '[]', '{WHEN}', 1)",
            (
                (
                    attempt,
                    "pass" if dice.random() < hardness[task] ** skill[agent] else "fail",
                    json.dumps({"x": "x" * 400}),
                )
                for attempt, (task, agent, _) in enumerate(slots, 1)
            ),
        )


async def measure(path: Path) -> dict[tuple[str, str], float]:
    """The best time of each page: just after the database changed, and again."""
    times: dict[tuple[str, str], list[float]] = {}
    transport = httpx.ASGITransport(application(path, "simulated"))
    async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as client:
        for page, address in list(PAGES.items()) * REPEATS:
            os.utime(path)
            for state in ("changed", "again"):
                started = time.process_time()
                (await client.get(address)).raise_for_status()
                times.setdefault((page, state), []).append(time.process_time() - started)
    return {key: min(own) for key, own in times.items()}


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        measured = []
        for tasks in (100, 1000):
            path = Path(folder, f"results-{tasks}.db")
            simulate(path, tasks)
            measured.append(asyncio.run(measure(path)))
    small, large = measured
    print(f"{'page':<22}{'10,000':>10}{'100,000':>10}{'ratio':>8}")
    for key in small:
        print(f"{', '.join(key):<22}{small[key]:>9.3f}s{large[key]:>9.3f}s{large[key] / small[key]:>8.1f}")
    return any(large[key] > MOST_RATIO * small[key] for key in small)


if __name__ == "__main__":
    sys.exit(main())
