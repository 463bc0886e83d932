"""One request to the provider, and whatever came back."""

import asyncio
import re
import time
from collections.abc import AsyncIterator
from dataclasses import replace
from datetime import UTC, datetime

from harness.gateway import sse
from harness.gateway.delivery import Delivery
from harness.gateway.dialects.base import Reply, parsed
from harness.gateway.errors import ProviderFailed
from harness.gateway.failures import Failure, error_body
from harness.gateway.policy import Request
from harness.gateway.providers.provider import Provider
from harness.gateway.providers.upstream import ConnectionBroke, Response
from harness.gateway.records import Call, CallOutcome
from harness.gateway.stream_redaction import scrubbed

_PASSED_HEADER = re.compile(
    "content-type|retry-after(-ms)?|(x-)?request-id|x-should-retry|x-codex-turn-state"
)
_LONGEST_MESSAGE = 500
_FIRST_CALL_SHARE = 0.1
"""An agent that never heard a word from its model was not tried, even under a short time limit."""


class Exchange:
    """A stream is passed on as it comes, but for its end: the call is recorded before the agent can act."""

    def __init__(
        self, provider: Provider, request: Request, delivery: Delivery | None, *, is_first: bool = False
    ) -> None:
        self.request = request
        self.started = datetime.now(UTC)
        self.began = self.ended = time.monotonic()
        self.first_byte_seconds: float | None = None
        self.status: int | None = None
        self.headers: dict[str, str] = {}
        self.reply = Reply()
        self.failure: Failure | None = None
        self.outcome = CallOutcome.ABANDONED
        self.record: Call | None = None
        self._provider = provider
        self._delivery = delivery
        self._stall_seconds = provider.settings.silence_seconds * (1 if request.streamed else 2)
        self._is_first = is_first
        self._was_heard_out: bool | None = None
        self._held_back = ""

    async def run(self) -> None:
        """Leaves an outcome, even when it is cancelled."""
        try:
            key = await asyncio.to_thread(self._provider.credentials.key)
            async with self._provider.upstream.send(self.request, key, 3 * self._stall_seconds) as response:
                await self._receive(response)
        except (ConnectionBroke, ProviderFailed) as error:
            if not self.reply.complete:
                self._fail(Failure(None, str(error)))
        finally:
            self.ended = time.monotonic()
            self._decide()

    def hand_over(self, delivery: Delivery) -> None:
        failure = self.failure
        if delivery.started:
            # Some clients take a stream that ends early but cleanly for a whole answer.
            delivery.finish(self._held_back, cut=failure is not None and failure.status is None)
            return
        status = (failure.status or 502) if failure else 200
        if failure and (failure.blames_key or status != self.status or status < 400):
            # The provider's own words about a key may quote a part of it.
            message = "The provider denied this request." if failure.blames_key else str(failure)
            delivery.start(status if status >= 400 else 502, {"content-type": "application/json"})
            delivery.finish(error_body(message, "api_error"))
        else:
            delivery.start(status, self.headers)
            delivery.finish(self._held_back)

    async def _receive(self, response: Response) -> None:
        secrets = self._provider.secrets
        self.status = response.status
        self.headers = {
            name.lower(): secrets.scrub(value)
            for name, value in response.headers.items()
            if _PASSED_HEADER.fullmatch(name.lower()) and value.isascii() and value.isprintable()
        }
        chunks = self._timed(response.chunks)
        is_json = "json" in self.headers.get("content-type", "")
        if response.status == 200 and self.request.streamed and not is_json:
            await self._receive_stream(chunks)
        else:
            body = b"".join([chunk async for chunk in chunks]).decode(errors="replace")
            if response.status != 200:
                self._held_back = secrets.scrub_error(body)
                self._fail(Failure.from_status(response.status, self._held_back))
                return
            self._held_back = secrets.scrub(body)
            self.reply = self.request.dialect.read(parsed(self._held_back))
        if self.reply.error:
            self._held_back = secrets.scrub_error(self._held_back)
            self._fail(Failure.from_answer(self.reply.error))
        elif not self.reply.complete:
            self._held_back = ""
            self._fail(Failure(None, "The answer stopped before its end."))

    async def _receive_stream(self, chunks: AsyncIterator[bytes]) -> None:
        reader = self.request.dialect.stream_reader()
        try:
            async for event in scrubbed(sse.events(chunks), self._provider.secrets):
                if self._delivery and self._delivery.is_left and self._was_heard_out is None:
                    # Some clients hang up at the stop reason, without waiting for the last events.
                    self._was_heard_out = bool(reader.reply().stop_reason)
                data = sse.data_of(event)
                if reader.feed(data):
                    self._held_back = f"{event}\n\n"
                    return
                is_hidden = self.request.hides_usage and parsed(data).get("choices") == []
                if self._delivery and not is_hidden:
                    if not self._delivery.started:
                        self._delivery.start(200, self.headers)
                    self._delivery.write(f"{event}\n\n")
        finally:
            self.reply = reader.reply()

    async def _timed(self, chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
        async for chunk in chunks:
            if self.first_byte_seconds is None:
                self.first_byte_seconds = time.monotonic() - self.began
            if self._delivery:
                self._delivery.last_heard = time.monotonic()
            yield chunk

    def _fail(self, failure: Failure) -> None:
        message = " ".join(self._provider.secrets.scrub_error(failure.message).split())
        self.failure = replace(failure, message=message[:_LONGEST_MESSAGE].encode(errors="replace").decode())

    def _decide(self) -> None:
        silence = self._delivery.silence_when_left if self._delivery else None
        if silence is not None and not self._was_heard_out:
            is_unheard_of = self._is_first and self.first_byte_seconds is None
            if silence < self._stall_seconds * (_FIRST_CALL_SHARE if is_unheard_of else 1):
                return  # What happened after the agent had left did not cut it short.
            self._fail(Failure(None, f"The provider was silent for {silence:.0f} seconds."))
        if self.failure:
            self.outcome = self.failure.outcome
        elif self.reply.complete:
            self.outcome = CallOutcome.ANSWERED
