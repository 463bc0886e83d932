"""Transcripts in the Agent Trajectory Interchange Format."""

import json
from collections import defaultdict
from typing import Any

from harness.evidence import TRANSCRIPT
from harness.gateway.transcript import Entry
from results.errors import BadResults
from results.exports.request import Export, file_name
from results.reports.formats import counted
from results.store.evidence import evidence_file, readable_entries

_VERSION = "ATIF-v1.8"
_SOURCES = {
    "system": "system",
    "user": "user",
    "assistant": "agent",
    "failure": "agent",
    "tool_result": "system",
}
_ABOUT_ATTEMPT = (
    *("id", "run", "task", "kind", "round", "verdict", "reason_code", "left_out", "flags"),
    *("scores", "judgements"),
)


def write_atif(export: Export) -> None:
    agents = {entrant.agent.id: entrant.agent for entrant in export.scores.entrants}
    without = 0
    for attempt in export.attempts():
        path = evidence_file(export.bench, f"{attempt['evidence']}/{TRANSCRIPT}")
        entries, is_whole = readable_entries(path) if path else ([], True)
        if not is_whole:
            export.notes.append(f"The transcript of attempt {attempt['id']} is damaged, and ends early.")
        if not entries:
            without += 1
            continue
        agent = agents[attempt["agent_id"]]
        about = _known(
            name=agent.label, version=agent.id, model_name=agent.model, extra={"harness": agent.harness}
        )
        document = _trajectory(f"fixmill-attempt-{attempt['id']}", about, entries)
        task = export.scores.tasks[attempt["task"]]
        document["extra"] = {
            "attempt": {name: attempt[name] for name in _ABOUT_ATTEMPT},
            "statement_origin": task.statement_origin,
            "source": task.source,
        }
        document["final_metrics"] = _totals(entries, attempt["cost_usd"], len(document["steps"]))
        name = f"{file_name(agent.label)}/{file_name(attempt['task'])}-{attempt['id']}.json"
        export.write(name, json.dumps(document, indent=1).encode())
    if not export.written:
        raise BadResults(
            "No attempt here has a transcript: only agents that call a model through the gateway do."
        )
    if without:
        export.notes.append(f"Left out: {counted(without, 'attempt')} with no transcript.")


def _known(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value not in (None, [], {})}


def _trajectory(name: str, agent: dict[str, Any], entries: list[Entry]) -> dict[str, Any]:
    """The first conversation, holding each other one."""
    first = min(entry.conversation or 1 for entry in entries)
    conversations: dict[int, list[Entry]] = defaultdict(list)
    for entry in entries:
        conversations[entry.conversation or first].append(entry)
    main, *others = (
        {
            "schema_version": _VERSION,
            "session_id": name,
            "trajectory_id": f"{name}-{number}",
            "agent": agent,
            "steps": _steps(own),
        }
        for number, own in sorted(conversations.items())
    )
    return main | _known(subagent_trajectories=others)


def _steps(entries: list[Entry]) -> list[dict[str, Any]]:
    steps: list[dict[str, Any]] = []
    callers: dict[str | None, dict[str, Any]] = {}
    for entry in entries:
        if entry.kind == "tool_result" and entry.call_id in callers:
            observation = callers[entry.call_id].setdefault("observation", {"results": []})
            observation["results"].append({"source_call_id": entry.call_id, "content": entry.text})
            continue
        step = {"step_id": len(steps) + 1, "timestamp": entry.at.isoformat(), "source": _SOURCES[entry.kind]}
        steps.append(step | {"message": entry.text} | (_by_model(entry) if step["source"] == "agent" else {}))
        callers |= {call.id: steps[-1] for call in entry.tool_calls}
    return steps


def _by_model(entry: Entry) -> dict[str, Any]:
    usage = entry.usage
    tokens = usage and {
        "prompt_tokens": usage.input,
        "completion_tokens": usage.output,
        "cached_tokens": usage.cache_read,
    }
    return _known(
        model_name=entry.model,
        reasoning_content=entry.reasoning,
        tool_calls=[
            {"tool_call_id": call.id, "function_name": call.name, "arguments": call.arguments}
            for call in entry.tool_calls
        ],
        metrics=_known(**(tokens or {}), cost_usd=entry.cost_usd),
        extra=_known(outcome=entry.outcome, stop_reason=entry.stop_reason, effort=entry.effort),
    )


def _totals(entries: list[Entry], cost: float | None, steps: int) -> dict[str, Any]:
    usages = [entry.usage for entry in entries if entry.usage]
    counts = {"prompt": "input", "completion": "output", "cached": "cache_read"}
    tokens = {
        f"total_{name}_tokens": sum(getattr(each, own) for each in usages) for name, own in counts.items()
    }
    return _known(**(tokens if usages else {}), total_cost_usd=cost, total_steps=steps)
