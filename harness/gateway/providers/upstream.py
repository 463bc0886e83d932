"""Sending one request to a provider."""

from collections.abc import AsyncIterator, Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Protocol
from urllib.parse import urlsplit

from harness.gateway.policy import Request

CONNECT_SECONDS = 30
ANTHROPIC_VERSION = "2023-06-01"
"""For requests that name none."""


class ConnectionBroke(Exception):
    """The provider could not be reached, or stopped answering."""


@dataclass(frozen=True)
class Response:
    status: int
    headers: Mapping[str, str]
    chunks: AsyncIterator[bytes]


class Upstream(Protocol):
    def send(
        self, request: Request, key: str | None, patience: float
    ) -> AbstractAsyncContextManager[Response]:
        """Raises ConnectionBroke, also after `patience` seconds of silence."""

    async def close(self) -> None: ...


def is_local(url: str | None) -> bool:
    """A proxy from the environment could not reach a server on this machine."""
    return urlsplit(url or "").hostname in ("localhost", "127.0.0.1", "::1")


def described(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ")


def merged_headers(request: Request, configured: Mapping[str, str]) -> dict[str, str]:
    """The user's headers replace the agent's, but betas add up: the request's fields depend on them."""
    headers = {**request.headers, **configured}
    if "anthropic-beta" in request.headers and "anthropic-beta" in configured:
        headers["anthropic-beta"] += f",{request.headers['anthropic-beta']}"
    return headers
