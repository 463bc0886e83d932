"""What the stand-in provider can be told to answer, and how each dialect spells it."""

import json
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal
from uuid import uuid4

from harness.gateway.dialects.base import Json, as_text, table
from harness.gateway.records import Tokens

_ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}


@dataclass(frozen=True)
class Use:
    """A call to one of the agent's tools."""

    name: str
    arguments: Json | str
    """Text is for a custom tool in Responses, which takes no JSON."""
    namespace: str | None = None


@dataclass(frozen=True)
class Say:
    text: str = ""
    tools: tuple[Use, ...] = ()
    usage: Tokens | None = field(default=Tokens(fresh=100, output=20))
    ending: Literal["whole", "cut", "truncated", "error"] = "whole"
    """Part of the way in, `cut` drops the connection, `truncated` closes it cleanly, `error` sends one."""
    out_of_tokens: bool = False
    refuses: bool = False


@dataclass(frozen=True)
class Fail:
    status: int
    message: str = "The stand-in was told to fail."
    headers: Mapping[str, str] = field(default_factory=dict)


def error_answer(dialect: str, step: Fail) -> Json:
    kind = _ERROR_TYPES.get(step.status, "api_error")
    if dialect == "messages":
        return {"type": "error", "error": {"type": kind, "message": step.message}}
    return {"error": {"type": kind, "message": step.message, "param": None, "code": None}}


def whole_answer(dialect: str, request: Json, step: Say) -> Json:
    build = {"messages": _message, "responses": _response, "chat": _completion}[dialect]
    answer = build(step, step.usage or Tokens()) | {"model": request.get("model")}
    return answer if step.usage else answer | {"usage": None}


def answer_events(dialect: str, request: Json, step: Say) -> list[str]:
    answer = whole_answer(dialect, request, step)
    if dialect == "chat":
        wants_usage = bool(table(request.get("stream_options")).get("include_usage"))
        events = list(_completion_events(answer, wants_usage))
    elif dialect == "responses":
        events = [event | {"sequence_number": n} for n, event in enumerate(_response_events(answer))]
    else:
        events = list(_message_events(answer))
    if step.ending != "whole":
        events = events[: 2 if dialect == "chat" else len(events) // 2 + 1]
    if step.ending == "error":
        flat = {"type": "error", "code": "server_error", "message": "Overloaded", "param": None}
        events.append(flat if dialect == "responses" else error_answer(dialect, Fail(529, "Overloaded")))
    if dialect == "chat":
        return [f"data: {json.dumps(one)}\n\n" for one in events] + (
            ["data: [DONE]\n\n"] if step.ending == "whole" else []
        )
    return [f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events]


def _id(prefix: str) -> str:
    return f"{prefix}_{uuid4().hex[:24]}"


def _halves(text: str) -> tuple[str, str]:
    return text[: len(text) // 2], text[len(text) // 2 :]


def _message(step: Say, usage: Tokens) -> Json:
    content: list[Json] = [{"type": "text", "text": step.text}] if step.text else []
    content += [
        {"type": "tool_use", "id": _id("toolu"), "name": use.name, "input": use.arguments}
        for use in step.tools
    ]
    stop = "max_tokens" if step.out_of_tokens else "tool_use" if step.tools else "end_turn"
    return {
        "id": _id("msg"),
        "type": "message",
        "role": "assistant",
        "content": content,
        "stop_reason": "refusal" if step.refuses else stop,
        "stop_sequence": None,
        "usage": {
            "input_tokens": usage.fresh,
            "cache_read_input_tokens": usage.cache_read,
            "cache_creation_input_tokens": usage.cache_write,
            "output_tokens": usage.output,
        },
    }


def _message_events(message: Json) -> Iterator[Json]:
    usage = message["usage"] or {"input_tokens": 0, "output_tokens": 0}
    opening: Json = {
        "content": [],
        "stop_reason": None,
        "usage": usage | {"output_tokens": min(usage["output_tokens"], 1)},
    }
    yield {"type": "message_start", "message": message | opening}
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            empty: Json = {"text": ""}
            deltas = [{"type": "text_delta", "text": half} for half in _halves(block["text"])]
        else:
            empty = {"input": {}}
            halves = _halves(json.dumps(block["input"]))
            deltas = [{"type": "input_json_delta", "partial_json": half} for half in halves]
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop", "index": index}
    ending = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": ending, "usage": {"output_tokens": usage["output_tokens"]}}
    yield {"type": "message_stop"}


def _openai_usage(usage: Tokens, input_name: str, output_name: str) -> Json:
    return {
        input_name: usage.input,
        f"{input_name}_details": {"cached_tokens": usage.cache_read, "cache_write_tokens": usage.cache_write},
        output_name: usage.output,
        f"{output_name}_details": {"reasoning_tokens": 0},
        "total_tokens": usage.total,
    }


def _response(step: Say, usage: Tokens) -> Json:
    output: list[Json] = []
    if step.text:
        content = [{"type": "output_text", "text": step.text, "annotations": []}]
        output.append({"type": "message", "id": _id("msg"), "role": "assistant", "content": content})
    for use in step.tools:
        call = {"call_id": _id("call"), "name": use.name} | (
            {"namespace": use.namespace} if use.namespace else {}
        )
        if isinstance(use.arguments, str):
            output.append(call | {"type": "custom_tool_call", "id": _id("ctc"), "input": use.arguments})
        else:
            output.append(
                call | {"type": "function_call", "id": _id("fc"), "arguments": as_text(use.arguments)}
            )
    stop = "content_filter" if step.refuses else "max_output_tokens" if step.out_of_tokens else None
    return {
        "id": _id("resp"),
        "object": "response",
        "created_at": int(time.time()),
        "status": "incomplete" if stop else "completed",
        "incomplete_details": {"reason": stop} if stop else None,
        "error": None,
        "output": [item | {"status": "completed"} for item in output],
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": _openai_usage(usage, "input_tokens", "output_tokens"),
    }


def _response_events(response: Json) -> Iterator[Json]:
    opening: Json = {"status": "in_progress", "incomplete_details": None, "output": [], "usage": None}
    yield {"type": "response.created", "response": response | opening}
    for index, item in enumerate(response["output"]):
        name = next(name for name in ("content", "arguments", "input") if name in item)
        empty = item | {"status": "in_progress", name: [] if name == "content" else ""}
        yield {"type": "response.output_item.added", "output_index": index, "item": empty}
        place = {"output_index": index, "item_id": item["id"]}
        if name == "content":
            place |= {"content_index": 0}
            part = item["content"][0]
            yield place | {"type": "response.content_part.added", "part": part | {"text": ""}}
            yield from _deltas(place | {"logprobs": []}, "output_text", "text", part["text"])
            yield place | {"type": "response.content_part.done", "part": part}
        else:
            yield from _deltas(place, f"{item['type']}_{name}", name, item[name])
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    yield {"type": f"response.{response['status']}", "response": response}


def _deltas(place: Json, subject: str, name: str, text: str) -> Iterator[Json]:
    yield from (place | {"type": f"response.{subject}.delta", "delta": half} for half in _halves(text))
    yield place | {"type": f"response.{subject}.done", name: text}


def _completion(step: Say, usage: Tokens) -> Json:
    message: Json = {"role": "assistant", "content": step.text or None}
    if step.tools:
        functions = ({"name": use.name, "arguments": as_text(use.arguments)} for use in step.tools)
        message["tool_calls"] = [
            {"id": _id("call"), "type": "function", "function": one} for one in functions
        ]
    finish = "length" if step.out_of_tokens else "tool_calls" if step.tools else "stop"
    finish = "content_filter" if step.refuses else finish
    return {
        "id": _id("chatcmpl"),
        "object": "chat.completion",
        "created": int(time.time()),
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": _openai_usage(usage, "prompt_tokens", "completion_tokens"),
    }


def _completion_events(completion: Json, wants_usage: bool) -> Iterator[Json]:
    [choice] = completion["choices"]
    deltas: list[Json] = [{"role": "assistant", "content": ""}]
    deltas += [{"content": half} for half in _halves(choice["message"]["content"] or "")]
    for index, call in enumerate(choice["message"].get("tool_calls", ())):
        first, second = _halves(call["function"]["arguments"])
        opening = call | {"index": index, "function": call["function"] | {"arguments": first}}
        deltas += [
            {"tool_calls": [opening]},
            {"tool_calls": [{"index": index, "function": {"arguments": second}}]},
        ]
    chunk = completion | {"object": "chat.completion.chunk", "usage": None}
    yield from (
        chunk | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]} for delta in deltas
    )
    yield chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]}
    if wants_usage and completion["usage"]:
        yield chunk | {"choices": [], "usage": completion["usage"]}
