"""Put fixmill's own questions to a model, through the gateway and within a budget."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import TypeVar

from corpus.statements.restating import NoUsableAnswer
from fixmill.bench import Bench
from harness.gateway.errors import AccessDenied, BudgetSpent, PromptRejected, ProviderFailed
from harness.gateway.gateway import Gateway
from harness.gateway.records import Answer, Call, Tokens, Totals
from harness.gateway.settings import Budget

Item = TypeVar("Item")
Done = TypeVar("Done")

NOT_ANSWERED = (AccessDenied, BudgetSpent, ProviderFailed)
"""No fault of the question's, so the same command may yet get an answer."""
_CHARACTERS_PER_TOKEN = 3.5
_GUESSED_OUTPUT_TOKENS = 1000
_MOST_OUTPUT_TOKENS = 16_000


def estimate(bench: Bench, questions: Iterable[str], model: str) -> tuple[int, float | None]:
    """Tokens and dollars."""
    usages = [
        Tokens(fresh=round(len(text) / _CHARACTERS_PER_TOKEN), output=_GUESSED_OUTPUT_TOKENS)
        for text in questions
    ]
    prices = Gateway(bench.config.providers)
    costs = [prices.cost(model, usage) for usage in usages]
    return sum(usage.total for usage in usages), None if None in costs else sum(filter(None, costs), 0.0)


def finished_text(answer: Answer) -> str:
    """Raises NoUsableAnswer."""
    if answer.stop_reason != "end":
        how = {"refusal": "refused to answer", "length": "was cut off"}.get(answer.stop_reason)
        raise NoUsableAnswer(f"the model {how or f'did not finish its answer ({answer.stop_reason})'}")
    return answer.text


@dataclass
class Asker:
    gateway: Gateway
    name: str
    effort: str | None
    at_once: int
    calls: list[Call] = field(default_factory=list)

    def ask(self, system: str, prompt: str) -> str:
        return finished_text(self.answer(system, prompt, []))

    def answer(self, system: str, prompt: str, calls: list[Call]) -> Answer:
        """Adds what it cost to `calls`, even if it raises NoUsableAnswer or one of NOT_ANSWERED."""
        try:
            with self.gateway.session(self.name, on_call=calls.append) as session:
                try:
                    answer = session.ask(
                        prompt, system=system, max_tokens=_MOST_OUTPUT_TOKENS, effort=self.effort
                    )
                    return replace(answer, text=session.scrub(answer.text))
                except PromptRejected as error:
                    raise NoUsableAnswer(session.scrub(str(error))) from None
                except AccessDenied:
                    pass  # The session must end well for the gateway to refuse the next ones.
            raise AccessDenied(session.ruling.detail)
        finally:
            self.calls.extend(calls)

    def each(self, items: Sequence[Item], do: Callable[[Item], Done]) -> list[Done]:
        pool = ThreadPoolExecutor(self.at_once)
        try:
            return list(pool.map(do, items))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def totals(self, calls: Sequence[Call] | None = None) -> Totals:
        priced = self.gateway.cost(self.name, Tokens()) is not None
        return Totals.of(self.calls if calls is None else calls, priced=priced)


@contextmanager
def open_asker(bench: Bench, model: str, effort: str | None, budget: Budget | None) -> Iterator[Asker]:
    with Gateway(bench.config.providers, budget) as gateway:
        route = gateway.check(model)
        # Calls under way can overshoot a budget, so under one they go singly.
        yield Asker(gateway, model, effort, 1 if budget else route.settings.concurrency)
