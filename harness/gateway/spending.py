"""Spending against a budget."""

from dataclasses import dataclass

from harness.gateway.settings import Budget


@dataclass
class Spending:
    """Only the gateway's own thread adds to it."""

    budget: Budget
    dollars: float = 0.0
    tokens: int = 0

    def charge(self, dollars: float, tokens: int) -> None:
        self.dollars += dollars
        self.tokens += tokens

    @property
    def is_spent(self) -> bool:
        limits = ((round(self.dollars, 9), self.budget.dollars), (self.tokens, self.budget.tokens))
        return any(limit is not None and spent >= limit for spent, limit in limits)
