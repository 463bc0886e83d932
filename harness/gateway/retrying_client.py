"""One attempt's line to its model: budgets, retries and the record. It lives on the gateway's thread."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from harness.gateway.delivery import Delivery
from harness.gateway.exchange import Exchange
from harness.gateway.fault_attribution import FaultAttribution
from harness.gateway.meter import Meter
from harness.gateway.policy import PROBE_PROMPT, Request, filter_submission
from harness.gateway.providers.provider import Provider
from harness.gateway.records import Call, CallOutcome, Fault, Ruling
from harness.gateway.routes import Route
from harness.gateway.spending import Spending
from harness.gateway.transcript import Transcript

_PROBE_TOKENS = 256
_PROBE_SECONDS = 120
_FIRST_WAIT_SECONDS = 0.5
_LONGEST_WAIT_SECONDS = 60
_MOST_UNSENT_RECORDS = 1000


@dataclass
class RetryingClient:
    route: Route
    provider: Provider
    meter: Meter
    own_spending: Spending
    run_spending: Spending
    transcript: Transcript | None
    on_call: Callable[[Call], object] | None
    calls: list[Call] = field(default_factory=list)
    own_ids: set[str] = field(default_factory=set)
    attribution: FaultAttribution = field(default_factory=FaultAttribution)
    host_error: Exception | None = None
    """The first thing that went wrong on fixmill's side, which the caller must hear of."""
    _unsent: int = 0

    async def call(self, request: Request, delivery: Delivery | None) -> Exchange | Ruling:
        """The last try, or the reason why there can be no more."""
        conversation = None
        if self.transcript:
            with self.noting_errors():
                conversation = self.transcript.add_request(request)
        retries_left, has_renewed = self.provider.settings.retries, False
        while not (obstacle := self._obstacle()):
            exchange = Exchange(self.provider, request, delivery, is_first=not self.attribution.has_answers)
            is_stale = False
            try:
                await exchange.run()
                is_stale = (
                    exchange.status in (401, 403) and not has_renewed and self.provider.credentials.expire()
                )
                if not is_stale:
                    await self._check_access(exchange)
            finally:
                self._note(exchange, conversation)
            if self.attribution.denial:
                return self.attribution.denial
            if delivery and (delivery.started or delivery.is_left):
                return exchange
            if is_stale:
                has_renewed = True
            elif retries_left and exchange.failure and exchange.failure.may_pass:
                await asyncio.sleep(_wait(exchange, self.provider.settings.retries - retries_left))
                retries_left -= 1
                if delivery and delivery.is_left:
                    return exchange
            else:
                return exchange
        return obstacle

    def note_unsent(self, outcome: CallOutcome, detail: str) -> None:
        self.attribution.note_unsent(outcome, detail)
        self._unsent += 1
        if self._unsent <= _MOST_UNSENT_RECORDS:
            call = self.meter.unsent(outcome, detail)
            if self.transcript:
                with self.noting_errors():
                    self.transcript.add_call(call)
            self._record(call)

    async def rule(self) -> Ruling:
        return await self.attribution.rule(self._plain_request, self._probe)

    @contextmanager
    def noting_errors(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Raised again in the caller's thread, when the session ends.
            self.host_error = self.host_error or error

    def _obstacle(self) -> Ruling | None:
        if self.attribution.denial:
            return self.attribution.denial
        # Its own budget comes first: the attempt would have ended there whatever the run had left.
        for spending, fault, outcome, whose in (
            (self.own_spending, Fault.AGENT, CallOutcome.OVER_BUDGET, "attempt"),
            (self.run_spending, Fault.RUN_BUDGET, CallOutcome.OVER_RUN_BUDGET, "run"),
        ):
            if spending.is_spent:
                detail = f"The {whose}'s budget is spent. More calls need a larger one."
                self.note_unsent(outcome, detail)
                return Ruling(fault, outcome, detail)
        return None

    async def _check_access(self, exchange: Exchange) -> None:
        """An agent can draw a 401 or 404 on purpose, so only a plain request's failure may stop the run."""
        failure = exchange.failure
        is_first_rejection = exchange.outcome is CallOutcome.REJECTED and not self.attribution.has_answers
        if not failure or not (failure.blames_key or failure.blames_address or is_first_rejection):
            return
        confirmed = (await self._probe(self._plain_request(exchange.request))).failure
        if confirmed is None or confirmed.may_pass:
            return
        if confirmed.blames_key:
            exchange.outcome = CallOutcome.KEY_REFUSED
            remedy = self.provider.credentials.remedy()
        elif self.attribution.has_answers and not confirmed.blames_address:
            return  # The model has answered before, so it is the plain request that does not suit it.
        else:
            exchange.outcome = CallOutcome.MODEL_UNAVAILABLE
            remedy = "Check the model's name, and the provider's base_url, dialects and aliases."
        detail = f"{self.route} turns down even a plain request ({confirmed}). {remedy}"
        self.attribution.denial = Ruling(Fault.ACCESS, exchange.outcome, detail)

    def _plain_request(self, like: Request) -> Request:
        body = like.dialect.prompt(PROBE_PROMPT, None, _PROBE_TOKENS, None)
        return filter_submission(
            self.route, like.dialect, body | {"model": self.route.name, "stream": like.streamed}
        )

    async def _probe(self, request: Request) -> Exchange:
        exchange = Exchange(self.provider, request, None)
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(exchange.run(), _PROBE_SECONDS)
        finally:
            self._record(self.meter.charge(exchange, probe=True))
        return exchange

    def _note(self, exchange: Exchange, conversation: int | None) -> None:
        call = exchange.record = self.meter.charge(exchange, probe=False)
        self.own_ids.update(exchange.reply.ids)
        self.attribution.note(exchange)
        if self.transcript:
            with self.noting_errors():
                self.transcript.add_call(call, conversation, exchange.reply)
        self._record(call)

    def _record(self, call: Call) -> None:
        self.calls.append(call)
        if self.on_call:
            with self.noting_errors():
                self.on_call(call)


def _wait(exchange: Exchange, retries_so_far: int) -> float:
    asked = exchange.headers.get("retry-after", "")
    seconds: float = int(asked) if asked.isdecimal() else _FIRST_WAIT_SECONDS * 4**retries_so_far
    return min(seconds, _LONGEST_WAIT_SECONDS)
