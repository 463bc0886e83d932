"""What the Python API returns. Each field is the JSON field of that name."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Literal, TypeVar


@dataclass(frozen=True, kw_only=True)
class _Record:
    json: Mapping[str, Any] = field(repr=False, compare=False)
    """All that `--json` gives, of which the other fields are a part."""


Record = TypeVar("Record", bound=_Record)


def read_record(kind: type[Record], document: Mapping[str, Any]) -> Record:
    given = {each.name: document[each.name] for each in fields(kind) if each.name != "json"}
    frozen: dict[str, Any] = {name: tuple(own) for name, own in given.items() if isinstance(own, list)}
    return kind(json=document, **given | frozen)


@dataclass(frozen=True, kw_only=True)
class Task(_Record):
    id: str
    title: str
    status: Literal["candidate", "validated", "held", "rejected"]
    reason_code: str | None
    """Why it is not validated, such as `no_statement`."""
    reason: str | None
    """An older name for `reason_code`."""
    detail: str | None
    """The reason in words."""
    flags: tuple[str, ...]
    fix_commit: str | None
    """None only for a task that no commit solves. Every mined or imported task has one."""
    base_commit: str
    issues: tuple[int | str, ...]
    code_files: tuple[str, ...] = field(repr=False)
    test_files: tuple[str, ...] = field(repr=False)
    statement: str | None = field(repr=False)
    fail_to_pass: tuple[str, ...] = field(repr=False)
    pass_to_pass: tuple[str, ...] = field(repr=False)
    found_by: str = field(default="", repr=False)


@dataclass(frozen=True, kw_only=True)
class Run(_Record):
    id: int
    agents: Mapping[str, Mapping[str, int]]
    """How many of each verdict each agent got."""


@dataclass(frozen=True, kw_only=True)
class Attempt(_Record):
    id: int
    run: int
    task: str
    agent: str
    kind: str
    verdict: Literal["pass", "fail", "error", "skipped"]
    reason_code: str | None
    """Why it is not a pass, such as `target_tests_fail`."""
    detail: str | None
    """The reason in words."""
    reason: str | None
    """An older name for `detail`."""
    flags: tuple[str, ...]
    cost_usd: float | None
    """None is unknown."""


@dataclass(frozen=True, kw_only=True)
class Standing(_Record):
    """One agent's row of a report."""

    agent: str
    kind: str
    scored: int
    passed: int
    rate: float | None
    """None when nothing is scored."""
    interval: tuple[float, float] | None
    coverage: float | None
    cost_usd: float | None


@dataclass(frozen=True, kw_only=True)
class Comparison(_Record):
    tasks: int
    difference: float
    """The first agent's rate less the second's, on the tasks that they share."""
    interval: tuple[float, float] | None
    p_value: float
    conclusive: bool
