"""Shapes that real providers send and the stand-in does not."""

import asyncio
import json
from datetime import UTC, datetime

import pytest

from harness.gateway import sse
from harness.gateway.dialects import DIALECTS
from harness.gateway.failures import Failure
from harness.gateway.prices import Bill, find_pricer
from harness.gateway.records import CallOutcome, Tokens
from harness.gateway.routes import find_route


def streamed(dialect, *events):
    reader = DIALECTS[dialect].stream_reader()
    for event in events:
        reader.feed(event if isinstance(event, str) else json.dumps(event))
    return reader.reply()


def test_events_survive_any_line_ending_and_any_split():
    async def one_byte_at_a_time():
        for byte in ": waiting\r\n\r\ndata: café\r\ndata:2\r\n\r\ndata: [DONE]\n".encode():
            yield bytes([byte])

    async def read():
        return [sse.data_of(event) async for event in sse.events(one_byte_at_a_time())]

    assert asyncio.run(read()) == ["", "café\n2", "[DONE]"]


@pytest.mark.parametrize(
    ("closing", "usage"),
    [
        ({"input_tokens": None, "output_tokens": 9}, Tokens(50, 7, 0, 9)),
        ({"input_tokens": 0, "cache_read_input_tokens": 0, "output_tokens": 9}, Tokens(50, 7, 0, 9)),
        ({"input_tokens": 0, "cache_read_input_tokens": 57, "output_tokens": 9}, Tokens(0, 57, 0, 9)),
        (
            {
                "output_tokens": 9,
                "iterations": [{"type": kind, "input_tokens": 50} for kind in ("compaction", "message")],
            },
            Tokens(100, 7, 0, 9),
        ),
    ],
)
def test_the_last_counts_of_a_messages_stream_replace_the_first(closing, usage):
    opening = {"input_tokens": 50, "cache_read_input_tokens": 7, "output_tokens": 1}
    start = {"type": "message_start", "message": {"usage": opening}}

    assert streamed("messages", start, {"type": "message_delta", "usage": closing}).usage == usage


@pytest.mark.parametrize(
    "extra", [{"cache_creation": {"ephemeral_1h_input_tokens": 1000}}, {"speed": "fast"}]
)
def test_an_hours_cache_and_fast_mode_cost_more(extra):
    pricer = find_pricer(find_route("anthropic/claude-opus-5", {}), datetime.now(UTC))

    def cost(more):
        reply = DIALECTS["messages"].read({"usage": {"cache_creation_input_tokens": 1000} | more})
        return pricer(Bill(reply.usage, reply.hour_cache_write, reply.terms))

    assert cost(extra) > cost({})


@pytest.mark.parametrize("completion_tokens", [30, 10])
def test_reasoning_is_counted_once_whether_or_not_the_server_includes_it(completion_tokens):
    usage = {"prompt_tokens": 5, "completion_tokens": completion_tokens, "total_tokens": 35}
    usage["completion_tokens_details"] = {"reasoning_tokens": 20}

    assert DIALECTS["chat"].read({"usage": usage}).usage == Tokens(fresh=5, output=30)


def test_a_chat_stream_is_whole_only_with_a_finish_reason():
    words = {"choices": [{"delta": {"content": "Half"}}]}

    assert not streamed("chat", words, "[DONE]").complete
    assert not streamed("chat", words, {"choices": [{"finish_reason": "error"}]}, "[DONE]").complete
    assert streamed("chat", words, {"choices": [{"finish_reason": "stop"}]}).complete


@pytest.mark.parametrize(
    ("code", "outcome"),
    [
        ("context_length_exceeded", CallOutcome.CONTEXT_OVERFLOW),
        ("invalid_prompt", CallOutcome.REJECTED),
        ("rate_limit_exceeded", CallOutcome.PROVIDER_FAILED),
        ("server_error", CallOutcome.PROVIDER_FAILED),
        (502, CallOutcome.PROVIDER_FAILED),
    ],
)
def test_an_error_inside_a_200_is_judged_by_its_code(code, outcome):
    failed = {"type": "response.failed", "response": {"error": {"code": code, "message": "No."}}}

    assert Failure.from_answer(streamed("responses", failed).error).outcome is outcome
