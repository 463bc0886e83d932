"""Claude on Bedrock and Vertex, through the anthropic SDK, which signs and reshapes the requests."""

import json
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any, cast

import anthropic
import httpx2
from anthropic import AsyncAnthropicBedrock, AsyncAnthropicVertex

from harness.gateway.errors import BadProvider
from harness.gateway.policy import Request
from harness.gateway.providers.upstream import (
    ANTHROPIC_VERSION,
    CONNECT_SECONDS,
    ConnectionBroke,
    Response,
    described,
    is_local,
    merged_headers,
)
from harness.gateway.redaction import Secrets
from harness.gateway.routes import Route

_LOG_IN_ERRORS = ("Credential", "RefreshError", "Token", "SSO", "ProfileNotFound", "RuntimeError")
"""Words in the names of what boto3, google-auth and the SDK raise when nobody is logged in."""
_FIRST_VERSION = {"bedrock": "bedrock-2023-05-31", "vertex": "vertex-2023-10-16"}
"""Each cloud's name for API version 2023-06-01."""


class Cloud:
    def __init__(self, route: Route, headers: Mapping[str, str], key: str | None, secrets: Secrets) -> None:
        settings = route.settings
        self._kind = settings.kind
        self._headers = headers
        self._secrets = secrets
        self._client: AsyncAnthropicBedrock | AsyncAnthropicVertex
        direct: dict[str, Any] = {}
        if is_local(settings.base_url):
            direct["transport"] = httpx2.AsyncHTTPTransport()
        shared: dict[str, Any] = {
            "base_url": settings.base_url,
            "max_retries": 0,
            # With any middleware, the SDK turns Bedrock's binary stream into ordinary events.
            "middleware": [_unchanged],
            "http_client": anthropic.DefaultAsyncHttpxClient(
                follow_redirects=False,
                event_hooks={"request": [self._note_secrets]},
                **direct,
            ),
        }
        try:
            if settings.kind == "bedrock":
                self._client = AsyncAnthropicBedrock(
                    aws_region=settings.region, aws_profile=settings.profile, api_key=key, **shared
                )
            else:
                place = {"region": settings.region, "project_id": settings.project}
                shared |= {name: value for name, value in place.items() if value}
                self._client = AsyncAnthropicVertex(access_token=key, **shared)
        except Exception as error:  # boto3 and the SDK share no base class.
            raise BadProvider(
                f"[providers.{route.provider}] cannot be used: {secrets.scrub_error(str(error))} "
                "Check its region, profile or project in fixmill.toml."
            ) from None

    @asynccontextmanager
    async def send(self, request: Request, key: str | None, patience: float) -> AsyncIterator[Response]:
        try:
            response = await self._post(request, key, patience)
            try:
                yield Response(response.status_code, response.headers, _chunks(response))
            finally:
                await response.aclose()
        except httpx2.HTTPError as error:
            raise ConnectionBroke(described(error)) from None

    async def close(self) -> None:
        await self._client.close()

    async def _post(self, request: Request, key: str | None, patience: float) -> httpx2.Response:
        if key and isinstance(self._client, AsyncAnthropicBedrock):
            self._client.api_key = key
        elif key and isinstance(self._client, AsyncAnthropicVertex):
            self._client.access_token = key
        passed = merged_headers(request, self._headers).items()
        try:
            response: Any = await self._client.post(
                "/v1/messages",
                cast_to=httpx2.Response,
                body=request.body | {"anthropic_version": self._version(request)},
                options={
                    "headers": {name: v for name, v in passed if name in (*self._headers, "anthropic-beta")},
                    "timeout": httpx2.Timeout(patience, connect=CONNECT_SECONDS),
                },
                stream=request.streamed,
                stream_cls=anthropic.AsyncStream[Any],
            )
        except anthropic.APIStatusError as error:
            return error.response
        except UnicodeError as error:
            return _own_error(400, f"The request is not valid Unicode: {error.args[-1]}")
        except Exception as error:  # boto3, google-auth and the SDK share no base class.
            cause = error.__cause__ or error
            if any(word in type(one).__name__ for word in _LOG_IN_ERRORS for one in (error, cause)):
                return _own_error(401, described(cause))
            raise ConnectionBroke(described(cause)) from None
        return cast(httpx2.Response, response)

    def _version(self, request: Request) -> str:
        """The agent's, not the SDK's: the newer one rejects `temperature`, which older agents send."""
        version = merged_headers(request, self._headers).get("anthropic-version", ANTHROPIC_VERSION)
        return _FIRST_VERSION[self._kind] if version == ANTHROPIC_VERSION else version

    async def _note_secrets(self, request: httpx2.Request) -> None:
        """The SDK finds these by itself, and AWS quotes them when it rejects a signature."""
        self._secrets.add(request.headers.get("x-amz-security-token", ""))
        if (authorization := request.headers.get("authorization", "")).startswith("Bearer "):
            self._secrets.add(authorization)


async def _unchanged(request: Any, call_next: Any) -> Any:
    return await call_next(request)


def _own_error(status: int, message: str) -> httpx2.Response:
    return httpx2.Response(status, content=json.dumps({"error": {"message": message}}))


async def _chunks(response: httpx2.Response) -> AsyncIterator[bytes]:
    try:
        async for chunk in response.aiter_bytes():
            yield chunk
    except Exception as error:  # A damaged Bedrock frame raises one of botocore's parser errors.
        raise ConnectionBroke(described(error)) from None
