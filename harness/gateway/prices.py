"""What tokens cost: the user's own prices, or those bundled with genai-prices."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial

from harness.gateway.records import Tokens
from harness.gateway.routes import Route
from harness.gateway.settings import Price

_CLOUD_PRICE_LISTS = {"bedrock": "aws", "vertex": "google"}


@dataclass(frozen=True)
class Bill:
    usage: Tokens
    hour_cache_write: int = 0
    """The part of the cache writes that is kept for an hour, which costs more."""
    terms: Mapping[str, str] = field(default_factory=dict)
    """The speed or service tier that the provider says it gave."""


Pricer = Callable[[Bill], float]


def find_pricer(route: Route, moment: datetime) -> Pricer | None:
    """Prices stay those of `moment`, so that a change during a run favours no agent."""
    prices = route.settings.prices
    if price := prices.get(route.name) or prices.get(route.model_id):
        return partial(_own_cost, price)
    for model in (route.model_id, route.name):
        pricer = partial(_listed_cost, route, model, moment)
        try:
            pricer(Bill(Tokens(1, 1, 1, 1)))
        except LookupError:
            continue
        return pricer
    return None


def _own_cost(price: Price, bill: Bill) -> float:
    usage = bill.usage
    return (
        usage.fresh * price.input
        + usage.cache_read * (price.input if price.cache_read is None else price.cache_read)
        + usage.cache_write * (price.input if price.cache_write is None else price.cache_write)
        + usage.output * price.output
    ) / 1e6


def _listed_cost(route: Route, model: str, moment: datetime, bill: Bill) -> float:
    import genai_prices

    usage = genai_prices.Usage(
        input_tokens=bill.usage.input,
        cache_read_tokens=bill.usage.cache_read,
        cache_write_tokens=bill.usage.cache_write,
        cache_write_1h_tokens=min(bill.hour_cache_write, bill.usage.cache_write) or None,
        output_tokens=bill.usage.output,
    )
    calculate = partial(
        genai_prices.calc_price, usage, model, genai_request_timestamp=moment, price_context=dict(bill.terms)
    )
    if price_list := route.settings.price_list or _CLOUD_PRICE_LISTS.get(route.settings.kind):
        return float(calculate(provider_id=price_list).total_price)
    # Never by the model's name alone: a self-hosted model does not cost what its maker charges.
    return float(calculate(provider_api_url=route.settings.base_url).total_price)
