"""One conversation with a model, in each of the three APIs."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import httpx2

from harness.agents.loop.tools import Tool
from harness.channel import GATEWAY_URL

Json = dict[str, Any]
_DEFAULT_MESSAGES_TOKENS = 32_000


class ToolCall(NamedTuple):
    id: str
    name: str
    arguments: str


class Turn(NamedTuple):
    calls: list[ToolCall]
    was_cut_off: bool
    """It reached the limit on output tokens."""


class Unfinished(Exception):
    """The stream ended before the answer did."""


class Refused(Exception):
    """The API answered with an error, before its stream or within it."""

    def __init__(self, text: str, status_code: int = 0) -> None:
        super().__init__(f"{status_code} {text}" if status_code else text)
        self.status_code = status_code


@dataclass
class Conversation:
    http: httpx2.Client
    token: str
    model: str
    effort: str | None
    system: str
    tools: Sequence[Tool]
    max_tokens: int | None
    extra_body: Mapping[str, Any]
    history: list[Any] = field(default_factory=list)

    def say(self, text: str) -> None:
        self.history.append({"role": "user", "content": text})

    def next_turn(self) -> Turn:
        """The history grows only if the call succeeds."""
        raise NotImplementedError

    def give_results(self, results: Mapping[str, str]) -> None:
        """By the id of each call."""
        raise NotImplementedError

    def _openai_events(self, path: str, request: Json) -> Iterator[Json]:
        body: Json = request | {"stream": True}
        body |= body.pop("extra_body")
        url, headers = f"{GATEWAY_URL}/v1/{path}", {"authorization": f"Bearer {self.token}"}
        with self.http.sse(url, method="POST", json=body, headers=headers, max_event_size=None) as events:
            if (response := events.response).is_error:
                raise Refused(response.read().decode(errors="replace"), response.status_code)
            for data in (event.data for event in events if event.data):
                if data.startswith("[DONE]"):
                    return
                event = json.loads(data)
                if event.get("error"):
                    raise Refused(data)
                yield event

    def _request(self, **fields: object) -> Json:
        present = {name: value for name, value in fields.items() if value is not None}
        return {"model": self.model, "extra_body": dict(self.extra_body), **present}


class Messages(Conversation):
    def next_turn(self) -> Turn:
        import anthropic  # Slow to import, and only this API needs it.

        client = anthropic.Anthropic(
            base_url=GATEWAY_URL, api_key=self.token, http_client=self.http, max_retries=0
        )
        request = self._request(
            system=self.system,
            messages=[*self.history[:-1], _marked_for_cache(self.history[-1])],
            tools=[
                {"name": tool.name, "description": tool.description, "input_schema": tool.schema}
                for tool in self.tools
            ],
            max_tokens=self.max_tokens or _DEFAULT_MESSAGES_TOKENS,
            thinking=self.effort and {"type": "adaptive"},
            output_config=self.effort and {"effort": self.effort},
        )
        with client.messages.stream(**request) as stream:
            if "message_stop" not in [event.type for event in stream]:
                raise Unfinished
            message = stream.get_final_message()
        # The API refuses an empty text, even one that it wrote.
        blocks = [block for block in message.content if block.type != "text" or block.text.strip()]
        if blocks:
            self.history.append({"role": "assistant", "content": blocks})
        return Turn(
            [ToolCall(one.id, one.name, json.dumps(one.input)) for one in blocks if one.type == "tool_use"],
            message.stop_reason == "max_tokens",
        )

    def say(self, text: str) -> None:
        self.history.append({"role": "user", "content": [{"type": "text", "text": text}]})

    def give_results(self, results: Mapping[str, str]) -> None:
        blocks = [{"type": "tool_result", "tool_use_id": id, "content": text} for id, text in results.items()]
        self.history.append({"role": "user", "content": blocks})


def _marked_for_cache(message: Json) -> Json:
    """The other APIs cache by themselves. Without this, Anthropic's models would seem too dear."""
    *others, last = message["content"]
    return message | {"content": [*others, last | {"cache_control": {"type": "ephemeral"}}]}


class Responses(Conversation):
    def next_turn(self) -> Turn:
        request = self._request(
            instructions=self.system,
            input=self.history,
            tools=[{"type": "function", "strict": False, **_function(tool)} for tool in self.tools],
            max_output_tokens=self.max_tokens,
            reasoning=self.effort and {"effort": self.effort},
            include=self.effort and ["reasoning.encrypted_content"],
            store=False,
        )
        items, response = [], None
        for event in self._openai_events("responses", request):
            if event.get("type") == "response.output_item.done":
                items.append(event["item"])
            elif event.get("type") in ("response.completed", "response.incomplete"):
                response = event["response"]
        if response is None:
            raise Unfinished
        output: list[Json] = response.get("output") or items
        self.history += output
        calls = [item for item in output if item["type"] == "function_call"]
        return Turn(
            [ToolCall(call["call_id"], call["name"], call["arguments"]) for call in calls],
            (response.get("incomplete_details") or {}).get("reason") == "max_output_tokens",
        )

    def give_results(self, results: Mapping[str, str]) -> None:
        self.history += [
            {"type": "function_call_output", "call_id": id, "output": text} for id, text in results.items()
        ]


class Chat(Conversation):
    def next_turn(self) -> Turn:
        request = self._request(
            messages=[{"role": "system", "content": self.system}, *self.history],
            tools=[{"type": "function", "function": _function(tool)} for tool in self.tools],
            max_completion_tokens=self.max_tokens,
            reasoning_effort=self.effort,
        )
        message: Json = {"role": "assistant", "content": ""}
        pieces: dict[int, Json] = {}
        finish = None
        for chunk in self._openai_events("chat/completions", request):
            for choice in chunk.get("choices") or ():
                finish = choice.get("finish_reason") or finish
                _add_delta(message, pieces, choice.get("delta") or {})
        if finish is None:
            raise Unfinished
        calls = [ToolCall(**piece) for piece in pieces.values()]
        if calls:
            message["tool_calls"] = [
                {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}
                for id, name, arguments in calls
            ]
        self.history.append(message)
        return Turn(calls, finish == "length")

    def give_results(self, results: Mapping[str, str]) -> None:
        self.history += [
            {"role": "tool", "tool_call_id": id, "content": text} for id, text in results.items()
        ]


def _add_delta(message: Json, calls: dict[int, Json], delta: Json) -> None:
    """Some servers repeat a call's id and name in each chunk, so those are not joined."""
    for name in ("content", "reasoning_content", "reasoning"):
        if delta.get(name):
            message[name] = message.get(name, "") + delta[name]
    for piece in delta.get("tool_calls") or ():
        index, function = piece.get("index") or 0, piece.get("function") or {}
        call = calls.setdefault(index, {"id": f"call_{index}", "name": "", "arguments": ""})
        call["id"], call["name"] = piece.get("id") or call["id"], function.get("name") or call["name"]
        call["arguments"] += function.get("arguments") or ""


def _function(tool: Tool) -> Json:
    return {"name": tool.name, "description": tool.description, "parameters": tool.schema}


CONVERSATIONS: dict[str, type[Conversation]] = {"messages": Messages, "responses": Responses, "chat": Chat}
