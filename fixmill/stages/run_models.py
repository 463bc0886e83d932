"""What a run's agents need to reach their models: the gateway, and their programs installed."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

from corpus.kinds import Kind
from env_recipes.workshop import Workshop
from fixmill.bench import Bench
from fixmill.progress import Progress
from fixmill.stages.run_request import RunRequest
from fixmill.stages.run_tally import Tally
from harness.agent import Agent
from harness.channel import RELAY_KIT
from harness.gateway.settings import Budget
from harness.kits import install

if TYPE_CHECKING:  # The gateway is slow to import, and a run without a model does not need it.
    from harness.gateway.gateway import Gateway


@dataclass(frozen=True)
class Models:
    gateway: "Gateway | None" = None
    metered: dict[str, Agent] = field(default_factory=dict)
    """By the agent's id."""

    @property
    def is_spent(self) -> bool:
        return self.gateway is not None and self.gateway.is_spent

    def outfitted(self, agent: Agent) -> Agent:
        return self.metered.get(agent.profile.id, agent)


def spent_on(bench: Bench, run: int | None) -> tuple[float, int]:
    """Dollars and tokens, as a budget counts them: an estimate stands in for a cost that is unknown."""
    from harness.gateway.gateway import Gateway
    from harness.metering import recorded_calls

    prices = Gateway(bench.config.providers)
    calls = list(recorded_calls(bench.folder / "evidence" / str(run))) if run else []
    costs = (prices.cost(model, usage) if cost is None else cost for model, usage, cost in calls)
    return sum(filter(None, costs), 0.0), sum(usage.total for _, usage, _ in calls)


def check_models(bench: Bench, request: RunRequest, *, needs_keys: bool = True) -> None:
    """Raises BadProvider for all that can be known to be wrong without calling a provider."""
    from harness.gateway.gateway import Gateway

    with Gateway(bench.config.providers, request.budget) as gateway:
        for agent in request.with_models:
            check = gateway.check if needs_keys else gateway.check_settings
            check(str(agent.setup.route), agent.setup.budget, agent.setup.dialect)


@contextmanager
def open_models(
    bench: Bench, workshop: Workshop, request: RunRequest, run: int, tally: Tally, progress: Progress
) -> Iterator[Models]:
    if not request.with_models:
        yield Models()
        return
    from harness.gateway.gateway import Gateway
    from harness.metering import Metered

    dollars, tokens = spent_on(bench, run)
    budget = request.budget or Budget()
    with Gateway(bench.config.providers, budget, spent_dollars=dollars, spent_tokens=tokens) as gateway:
        models = Models(gateway)
        for agent in request.with_models:
            gateway.check(str(agent.setup.route), agent.setup.budget, agent.setup.dialect)
            recipes = filter(None, [] if request.kind is Kind.CLOSED_BOOK else [RELAY_KIT, agent.kit])
            kits = [install(recipe, workshop, bench.cache, progress.note) for recipe in recipes]
            on_call = partial(tally.add_call, agent.profile.id)
            models.metered[agent.profile.id] = Metered(agent, gateway, kits, on_call)
        yield models
