"""One transcript format for every agent, derived from the calls that pass through the gateway."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict
from datetime import UTC, datetime
from itertools import takewhile
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from harness.gateway.dialects.base import Part, Reply, is_too_deep, parsed
from harness.gateway.policy import Request
from harness.gateway.records import Call, CallOutcome, Tokens

MOST_CHARACTERS = 200_000_000
"""Far more than honest work writes: an agent must not be able to fill the host's disk."""


class ToolCall(BaseModel):
    model_config = ConfigDict(frozen=True)

    id: str
    name: str
    arguments: dict[str, Any]
    """Free text, or JSON that is not an object, is under "input"."""


class Entry(BaseModel):
    """One line of the file. docs/gateway.md describes the fields."""

    model_config = ConfigDict(frozen=True)

    kind: Literal["system", "user", "assistant", "tool_result", "failure"]
    at: datetime
    conversation: int | None = None
    text: str = ""
    call_id: str | None = None
    reasoning: str | None = None
    tool_calls: tuple[ToolCall, ...] = ()
    outcome: CallOutcome | None = None
    model: str | None = None
    effort: str | None = None
    stop_reason: str | None = None
    usage: Tokens | None = None
    cost_usd: float | None = None


def read_transcript(path: Path) -> Iterator[Entry]:
    """A last line that is still being written, or that a crash cut short, is left out."""
    with path.open("rb") as lines:
        yield from (Entry.model_validate_json(line) for line in lines if line.endswith(b"\n"))


class Transcript:
    def __init__(self, path: Path, scrub: Callable[[str], str]) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        self._path = path
        self._scrub = scrub
        self._room = MOST_CHARACTERS
        self._written: list[Counter[int]] = []
        """For each conversation, how often each part has been written."""
        self._by_opening: dict[int, int] = {}
        self._by_id: dict[str, int] = {}

    def add_request(self, request: Request) -> int:
        """Write what the history has gained, and return the conversation's number."""
        if self._room < 0:
            return 0
        conversation = self._conversation_of(request)
        written = self._written[conversation - 1]
        sent: Counter[int] = Counter()
        for part in request.history:
            # The model's own words were written when they arrived.
            if part.kind in ("system", "user", "tool_result"):
                sent[hash(part)] += 1
                if sent[hash(part)] > written[hash(part)] or (request.follows and part.kind != "system"):
                    self._append(part.kind, conversation, text=part.text, call_id=part.call_id)
        written |= sent
        return conversation

    def add_call(self, call: Call, conversation: int | None = None, reply: Reply | None = None) -> None:
        fields = {"model": call.model, "effort": call.effort, "outcome": call.outcome}
        billing = {"usage": asdict(call.usage), "cost_usd": call.cost_usd}
        if reply is None or conversation is None or call.outcome is not CallOutcome.ANSWERED:
            self._append("failure", conversation, text=call.detail, **fields, **billing)
            return
        calls = [part for part in reply.parts if part.kind == "tool_call"]
        self._by_id |= dict.fromkeys(
            filter(None, [*reply.ids, *(one.call_id for one in calls)]), conversation
        )
        self._append(
            "assistant",
            conversation,
            text=reply.text(),
            reasoning=reply.text("reasoning"),
            tool_calls=[{"id": one.call_id, "name": one.name, "arguments": _arguments(one)} for one in calls],
            stop_reason=call.stop_reason,
            **fields,
            **billing,
        )

    def _conversation_of(self, request: Request) -> int:
        """Subagents and summaries run beside the main conversation, and each opens with its own words."""
        if request.follows in self._by_id:
            return self._by_id[request.follows]
        opening = hash(
            tuple(part.text for part in _before_first_answer(request.history) if part.kind == "user")
        )
        if opening not in self._by_opening:
            known = [self._by_id[part.call_id] for part in request.history if part.call_id in self._by_id]
            if not known:
                self._written.append(Counter())
            self._by_opening[opening] = known[-1] if known else len(self._written)
        return self._by_opening[opening]

    def _append(self, kind: str, conversation: int | None, **fields: object) -> None:
        if self._room < 0:
            return
        entry = {"kind": kind, "at": datetime.now(UTC).isoformat(), "conversation": conversation, **fields}
        present = {name: value for name, value in entry.items() if value not in (None, "", [])}
        line = self._scrub(json.dumps(present, ensure_ascii=False))
        self._room -= len(line)
        if self._room < 0:
            line = json.dumps({"kind": "failure", "at": entry["at"], "text": "The transcript is full."})
        with self._path.open("a", encoding="utf-8", errors="replace") as file:
            file.write(f"{line}\n")


def _before_first_answer(history: Iterable[Part]) -> Iterator[Part]:
    return takewhile(lambda part: part.kind in ("system", "user"), history)


def _arguments(call: Part) -> dict[str, Any]:
    arguments = parsed(call.text)
    if arguments and not is_too_deep(arguments):
        return arguments
    return {} if call.text.strip() in ("", "{}") else {"input": call.text}
