"""Each agent's rate on parts of the bench."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from datetime import date
from typing import Any

from corpus.filters import SIDES, SIZES, STRONG, side_of
from results.errors import BadResults
from results.scoring.scores import AgentFacts, Entrant, Scores, TaskFacts
from results.scoring.standings import Measure, measure

CUTOFF = "cutoff"
_STRENGTHS = ("strong", "weak", "not measured")
_AGES = ("up to the cut-off", "after the cut-off", "no cut-off given")
_ORDER = (*SIZES, *_STRENGTHS, *SIDES, *_AGES)


def _strength(task: TaskFacts) -> str:
    return _STRENGTHS[2 if task.strength is None else task.strength < STRONG]


TASK_SLICES: dict[str, Callable[[TaskFacts, int], str]] = {
    "language": lambda task, seed: task.language,
    "folder": lambda task, seed: task.folder or "(top)",
    "size": lambda task, seed: task.size,
    "strength": lambda task, seed: _strength(task),
    "type": lambda task, seed: task.kind,
    "origin": lambda task, seed: task.statement_origin or "none",
    "found": lambda task, seed: task.found_by or "unknown",
    "source": lambda task, seed: task.source,
    "year": lambda task, seed: task.fix_date[:4],
    "split": lambda task, seed: side_of(task.id, seed),
}
SLICES = (*TASK_SLICES, CUTOFF)


def in_order(values: set[str]) -> list[str]:
    return sorted(values, key=lambda value: (_ORDER.index(value) if value in _ORDER else len(_ORDER), value))


@dataclass(frozen=True)
class Cutoffs:
    """The last day, or month, of each model's training data; under "" for those not named."""

    ends: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def parse(cls, given: Sequence[str], agents: Sequence[AgentFacts]) -> "Cutoffs":
        ends = {}
        known = {name for agent in agents for name in _names(agent)}
        for text in given:
            name, _, end = (part.strip() for part in text.rpartition("="))
            end = end.replace("/", "-")
            try:
                day = date.fromisoformat(f"{end}-01" if len(end) == len("2026-01") else end)
            except ValueError:
                raise BadResults(
                    f"{text!r} is not a cut-off. Write 2026-01, 2026-01-31, or MODEL=2026-01."
                ) from None
            if name and name not in known:
                raise BadResults(
                    f"No agent or model is named {name!r}. There are: {', '.join(sorted(known))}."
                )
            ends[name] = end if len(end) == len("2026-01") else day.isoformat()
        return cls(ends)

    def age(self, task: TaskFacts, agent: AgentFacts) -> str:
        end = next((self.ends[name] for name in (*_names(agent), "") if name in self.ends), None)
        return _AGES[2 if end is None else task.fix_date[: len(end)] > end]


def _names(agent: AgentFacts) -> list[str]:
    return [
        agent.label,
        agent.name,
        *([agent.model, f"{agent.provider}/{agent.model}"] if agent.model else []),
    ]


@dataclass(frozen=True)
class Slice:
    by: str
    value: str
    entrant: Entrant
    own: Measure
    coverage: float

    def as_json(self) -> dict[str, Any]:
        agent = self.entrant.agent
        names = {"agent": agent.label, "role": agent.role, "kind": self.entrant.kind}
        return {"by": self.by, "slice": self.value, **names, **asdict(self.own), "coverage": self.coverage}


def slices(scores: Scores, by: str, cutoffs: Sequence[str] = (), seed: int = 0) -> list[Slice]:
    if by == CUTOFF and not cutoffs:
        raise BadResults(
            "fixmill does not know when a model's training data ends. Give it: --cutoff 2026-01, "
            "or --cutoff MODEL=2026-01 for each."
        )
    ends = Cutoffs.parse(cutoffs, [entrant.agent for entrant in scores.entrants])
    values = {task: TASK_SLICES[by](facts, seed) for task, facts in scores.tasks.items() if by != CUTOFF}
    found = []
    for entrant in scores.entrants:
        parts: dict[str, list[str]] = defaultdict(list)
        for task in scores.expected(entrant):
            parts[values.get(task) or ends.age(scores.tasks[task], entrant.agent)].append(task)
        scored = entrant.scored()
        for value, tasks in parts.items():
            own = measure([scored[task] for task in tasks if task in scored])
            found.append(Slice(by, value, entrant, own, own.tasks / len(tasks)))
    places = {value: place for place, value in enumerate(in_order({each.value for each in found}))}
    kinds = scores.kinds

    def place(part: Slice) -> tuple[int, int, bool, float]:
        is_control = part.entrant.agent.role == "control"
        return kinds.index(part.entrant.kind), places[part.value], is_control, -(part.own.rate or 0)

    return sorted(found, key=place)
