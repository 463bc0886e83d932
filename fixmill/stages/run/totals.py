"""Each agent's verdicts and spending while a run goes on."""

import threading
from collections import Counter

from corpus.grading.grader import Verdict
from fixmill.progress import Progress, RunningTotal
from fixmill.stages.run.request import RunRequest, Slot, latest_attempts
from harness.gateway.records import Call
from results.store.database import ResultsDatabase
from results.store.lookups import spending


class RunTotals:
    def __init__(self, database: ResultsDatabase, run: int, request: RunRequest, progress: Progress) -> None:
        self._names = {agent.profile.id: agent.profile.name for agent in request.agents}
        self._verdicts = {key: row["verdict"] for key, row in latest_attempts(database, run).items()}
        self._spent = spending(database, run)
        self._progress, self._lock = progress, threading.Lock()
        self._show()

    def add_verdict(self, slot: Slot, verdict: Verdict) -> None:
        with self._lock:
            self._verdicts[slot.agent.profile.id, slot.task.id, slot.round] = verdict.value
            self._show()

    def add_call(self, agent: str, call: Call) -> None:
        with self._lock:
            tokens, cost = self._spent.get(agent, (0, None))
            is_known = call.cost_usd is not None and (cost is not None or not tokens)
            total = (cost or 0) + (call.cost_usd or 0) if is_known else None
            self._spent[agent] = tokens + call.usage.total, total
            self._show()

    def _show(self) -> None:
        counts = Counter((key[0], verdict) for key, verdict in self._verdicts.items())
        rows = []
        for agent, name in self._names.items():
            passed, failed, errors = (counts[agent, verdict] for verdict in ("pass", "fail", "error"))
            rows.append(RunningTotal(name, passed, failed, errors, *self._spent.get(agent, (0, None))))
        self._progress.totals(rows)
