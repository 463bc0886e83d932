"""Tasks that their attempts cast doubt on. They are only listed: a person decides."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean

from harness.kinds import DEFAULT_KIND
from mining.reason import Reason
from results.reports import formats
from results.scoring.scores import Entrant, Scores
from results.store.reader import Reader

_FEWEST_AGENTS = 2
_FEWEST_OTHER_TASKS = 4
_SMALLEST_GAP = 0.2
_VARYING = re.compile(r"0x[0-9a-f]+|[0-9a-f]{8}-[0-9a-f-]{27}|/tmp/\S+")


def doubted_tasks(database: Reader, scores: Scores) -> dict[str, list[Reason]]:
    """Only attempts of the default kind count, and no control's."""
    entrants = [
        each for each in scores.entrants if each.kind == DEFAULT_KIND and each.agent.role != "control"
    ]
    rates = [{task: cell.rate for task, cell in each.scored().items()} for each in entrants]
    found: dict[str, list[Reason]] = defaultdict(list)
    for task in (task for task, facts in scores.tasks.items() if facts.gradable):
        tried = [(each, own) for each, own in zip(entrants, rates, strict=True) if task in own]
        if len(tried) < _FEWEST_AGENTS:
            continue
        if any(own[task] for _, own in tried):
            found[task] += _weak_ahead(task, tried)
        else:
            found[task] += _same_failure(database, scores, task, [each for each, _ in tried])
    return {task: reasons for task, reasons in found.items() if reasons}


def _same_failure(
    database: Reader, scores: Scores, task: str, entrants: Sequence[Entrant]
) -> Iterator[Reason]:
    """An attempt that changed nothing, or did not build, says nothing about the tests."""
    agents, failures, seen = {each.agent.id for each in entrants}, [], set()
    for agent, details in database.tuples(
        "select agent_id, details from outcomes join grades on grades.id = grade "
        "where task = ?1 and kind = ?2 and left_out is null "
        "and outcomes.reason_code in ('target_tests_fail', 'broke_other_tests') and (?3 is null or run = ?3)",
        *(task, DEFAULT_KIND, scores.run),
    ):
        if agent in agents:
            seen.add(agent)
            failed = json.loads(details).get("failures", {})
            failures.append({(test, _assertion(each)) for test, each in failed.items()})
    if len(seen) >= _FEWEST_AGENTS and (shared := set.intersection(*failures)):
        test, message = min(shared)
        who = f"all {len(failures)} attempts of {len(seen)} agents"
        yield Reason("same_failure", f"{who} fail {test} in the same way: {message[:200]}")


def _assertion(failure: dict[str, str]) -> str:
    """What a test looked for in an output is the same, even where the outputs are not."""
    first = _VARYING.sub("...", failure["message"].strip().partition("\n")[0])
    return re.split(r"(?<=['\"]) (?:not found )?in ", first)[0] or failure["cause"]


def _weak_ahead(task: str, tried: Sequence[tuple[Entrant, dict[str, float]]]) -> Iterator[Reason]:
    """Strength is the rate on the other tasks that all of them attempted."""
    if all(own[task] for _, own in tried):
        return
    others = set.intersection(*(set(own) for _, own in tried)) - {task}
    if len(others) < _FEWEST_OTHER_TASKS:
        return
    ranked = sorted(
        (fmean(own[each] for each in others), own[task], entrant.agent.label) for entrant, own in tried
    )
    passing = [each for each in ranked if each[1]]
    stronger = [each for each in ranked if each[0] >= passing[-1][0] + _SMALLEST_GAP]
    if stronger and max(rate for _, rate, _ in passing) >= 0.5:
        weak, strong = (
            formats.listed([f"{label} ({formats.percent(rate)})" for rate, _, label in side], 4)
            for side in (passing, stronger)
        )
        detail = f"it is passed by {weak}, and failed by {strong}; the rates are on {len(others)} other tasks"
        yield Reason("weak_agents_pass", detail)
