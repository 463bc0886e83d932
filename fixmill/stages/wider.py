"""Count how many more tasks each wider setting would give."""

from dataclasses import dataclass
from typing import Any

from corpus.rules import split_rules
from corpus.task import Task
from fixmill.bench import Bench
from fixmill.stages.mine import mined_tasks, roles_at
from mining.fix import Fix
from mining.miner import Miner
from mining.settings import MineSettings

_NARROWING = ("since", "until", "folder", "limit")
_SIZES = ("max_files", "max_lines", "max_folders")


@dataclass(frozen=True)
class Widening:
    setting: str
    """As an option, where `overrides` are given, and otherwise in words."""
    more: int
    """Candidates: not all of them will be validated."""
    overrides: dict[str, dict[str, Any]]


def widenings(bench: Bench) -> list[Widening]:
    """Those that give any, the mildest first."""
    if not bench.config.repository:
        return []
    config, known = bench.config, mined_tasks(bench)
    mining, rules, roles = config.mine, split_rules(config.split), roles_at(bench, config.mine.branch)

    def more(changes: dict[str, Any]) -> int:
        wider = mining.model_copy(update=changes)
        miner = Miner(bench.repository, wider, rules, config.tracker.project, lambda _: roles)
        with miner.workers:
            decisions = miner.mine(known, wider.since)
        usable = (each for each in decisions.values() if isinstance(each, Fix) and not each.rejection)
        return sum(
            fix.commit not in known or known[fix.commit].mining_rejection is not None for fix in usable
        )

    unstated = 0 if config.uses_commit_messages else sum(map(_lacks_only_a_statement, known.values()))
    found = [Widening("--statement commit", unstated, {"statement": {"fallback": "commit"}})]
    for name in ("pull_requests", "all_changes"):
        if not (getattr(mining, name) or mining.all_changes):
            found.append(Widening(f"--{name.replace('_', '-')}", more({name: True}), {"mine": {name: True}}))
    for name in (name for name in _NARROWING if getattr(mining, name)):
        found.append(Widening(f"no `{name}`", more({name: MineSettings.model_fields[name].default}), {}))
    if any(task.mining_rejection for task in known.values()):
        doubled = more({name: 2 * getattr(mining, name) for name in _SIZES})
        found.append(Widening(f"twice the {', '.join(_SIZES)} of [mine]", doubled, {}))
    return [each for each in found if each.more]


def _lacks_only_a_statement(task: Task) -> bool:
    return task.statement is None and not (task.objections or task.failure)
