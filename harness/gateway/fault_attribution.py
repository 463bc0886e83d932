"""Whose fault it was when an attempt's calls ended badly."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from harness.gateway.exchange import Exchange
from harness.gateway.policy import Request
from harness.gateway.records import CallOutcome, Fault, Ruling

Prober = Callable[[Request], Awaitable[Exchange]]

_INQUIRY_ROUNDS = 2
_CHANGING_FIELDS = frozenset(
    {"messages", "input", "system", "instructions", "tools", "stream", "stream_options", "thread"}
    | {"max_tokens", "max_output_tokens", "max_completion_tokens", "previous_response_id"}
    | {"metadata", "client_metadata", "diagnostics"}
)


@dataclass(frozen=True)
class _Setback:
    exchange: Exchange
    is_next_turn: bool
    """It only carried on a conversation that had been going well."""


class FaultAttribution:
    """Follows an attempt's calls, keeping only what the ruling needs."""

    def __init__(self) -> None:
        self.denial: Ruling | None = None
        self.has_answers = False
        self._said: set[str] = set()
        self._good_settings: list[dict[str, object]] = []
        self._failed_tries: list[_Setback] = []
        self._out_of_budget: Ruling | None = None
        self._last_trouble: Ruling | None = None

    def note_unsent(self, outcome: CallOutcome, detail: str) -> None:
        if outcome is CallOutcome.REFUSED:
            self._last_trouble = Ruling(Fault.AGENT, outcome, detail)
        elif self._out_of_budget is None:
            fault = Fault.AGENT if outcome is CallOutcome.OVER_BUDGET else Fault.RUN_BUDGET
            self._out_of_budget = Ruling(fault, outcome, detail)

    def note(self, exchange: Exchange) -> None:
        if exchange.outcome is CallOutcome.PROVIDER_FAILED:
            # Retries differ in nothing that matters, so the latest of each sort stands for the others.
            failed_try = _Setback(exchange, self._is_next_turn(exchange.request))
            others = [one for one in self._failed_tries if one.is_next_turn != failed_try.is_next_turn]
            self._failed_tries = [*others, failed_try]
            return
        if exchange.outcome is CallOutcome.ANSWERED:
            self.has_answers = True
            self._last_trouble = None
            self._said |= {part.call_id or part.text for part in exchange.reply.parts}
            if (settings := _settings(exchange.request)) not in self._good_settings:
                self._good_settings.append(settings)
        else:
            self._last_trouble = Ruling(Fault.AGENT, exchange.outcome, str(exchange.failure or ""))
        self._failed_tries = [one for one in self._failed_tries if not _is_settled_by(exchange, one.exchange)]
        if _shows_recovery(exchange):
            # An answer that was already under way does not bring back a conversation that died meanwhile.
            self._failed_tries = [
                one for one in self._failed_tries if one.is_next_turn and one.exchange.ended > exchange.began
            ]

    async def rule(self, plain: Callable[[Request], Request], probe: Prober) -> Ruling:
        """`plain` gives a request that no working provider turns down, to compare with the agent's."""
        if self.denial:
            return self.denial
        if self._out_of_budget and self._out_of_budget.fault is Fault.RUN_BUDGET:
            return self._out_of_budget
        for failed_try in self._failed_tries:
            failed = failed_try.exchange
            if not (self._is_suspect(failed_try) and await _is_reproducible(failed, plain, probe)):
                detail = f"The provider cut the attempt short ({failed.failure}). Try again later."
                return Ruling(Fault.PROVIDER, CallOutcome.PROVIDER_FAILED, detail)
            detail = f"The provider fails on the agent's request and on no other ({failed.failure})."
            self._last_trouble = Ruling(Fault.AGENT, CallOutcome.REJECTED, detail)
        return self._out_of_budget or self._last_trouble or Ruling(Fault.NONE)

    def _is_next_turn(self, request: Request) -> bool:
        said = (part for part in request.history if part.kind in ("assistant", "tool_call"))
        carries_on = request.follows or any((part.call_id or part.text) in self._said for part in said)
        return bool(carries_on) and _settings(request) in self._good_settings

    def _is_suspect(self, failed_try: _Setback) -> bool:
        """Load and cut streams strike long requests more than short ones, so a comparison proves nothing."""
        failure = failed_try.exchange.failure
        if failure is None or failure.status is None or failure.is_busy or failed_try.is_next_turn:
            return False
        # Before its first answer, a model has had no chance to do anything on purpose.
        return self.has_answers or failure.status < 500


def _shows_recovery(exchange: Exchange) -> bool:
    if exchange.outcome is CallOutcome.ABANDONED:
        return bool(exchange.reply.parts) and exchange.failure is None
    return exchange.outcome is not CallOutcome.REJECTED


def _is_settled_by(retry: Exchange, failed: Exchange) -> bool:
    """The agent never saw a failure that the gateway's own retry replaced with a rejection."""
    return retry.request is failed.request and retry.outcome is CallOutcome.REJECTED


async def _is_reproducible(failed: Exchange, plain: Callable[[Request], Request], probe: Prober) -> bool:
    """Whether the request keeps failing the same way between plain ones that succeed."""
    for _ in range(_INQUIRY_ROUNDS):
        if (await probe(plain(failed.request))).outcome is not CallOutcome.ANSWERED:
            return False
        again = await probe(failed.request)
        if not (again.failure and failed.failure and again.failure.status == failed.failure.status):
            return False
    return (await probe(plain(failed.request))).outcome is CallOutcome.ANSWERED


def _settings(request: Request) -> dict[str, object]:
    return {name: value for name, value in request.body.items() if name not in _CHANGING_FIELDS}
