"""Reading a provider's errors, and writing the gateway's own."""

import json
import re
from dataclasses import dataclass

from harness.gateway.dialects.base import Json, as_text, error_in, parsed, string
from harness.gateway.records import CallOutcome

_OVERFLOW = re.compile(
    r"(prompt|input) is too long|context[ _](length|window|size|limit)|maximum (prompt|model) length"
    r"|exceeds? the (available )?context|input token count.*exceeds|request_too_large",
    re.IGNORECASE,
)
_NO_CREDIT = re.compile(
    r"credit balance|insufficient[ _](quota|credits|balance)|billing_|api usage limits|budget_exceeded"
    r"|organization has been disabled|api key not valid|incorrect api key",
    re.IGNORECASE,
)
_STATUS_BY_WORD = {
    "rate_?limit|throttl": 429,
    "overloaded|unavailable|slow_down": 503,
    "timeout": 504,
    "authentication|invalid_api_key": 401,
    "permission": 403,
    "invalid|validation|policy|content_filter|bad_?request": 400,
}
_BUSY = (408, 409, 425, 429, 499, 503, 504, 529)


@dataclass(frozen=True)
class Failure:
    status: int | None
    """None when the connection broke or the answer stopped short."""
    message: str
    code: str = ""

    @classmethod
    def from_status(cls, status: int, body: str) -> "Failure":
        error = error_in(parsed(body)) or parsed(body)
        return cls(status, string(error.get("message")) or body.strip() or "no reason given", _code(error))

    @classmethod
    def from_answer(cls, error: Json) -> "Failure":
        """For an error that came inside a 200."""
        code = _code(error)
        status = error.get("code")
        if not (isinstance(status, int) and 400 <= status < 600):
            found = (one for word, one in _STATUS_BY_WORD.items() if re.search(word, code, re.IGNORECASE))
            status = next(found, 500)
        return cls(status, string(error.get("message")) or as_text(error), code)

    @property
    def outcome(self) -> CallOutcome:
        """On the face of it."""
        if self.status is None or self.is_busy:
            return CallOutcome.PROVIDER_FAILED
        if self.status == 413 or _OVERFLOW.search(f"{self.code} {self.message}"):
            return CallOutcome.CONTEXT_OVERFLOW
        if self.blames_key or self.blames_address or self.status >= 500:
            return CallOutcome.PROVIDER_FAILED
        return CallOutcome.REJECTED

    @property
    def is_busy(self) -> bool:
        return self.status in _BUSY

    @property
    def blames_key(self) -> bool:
        if self.status in (400, 429):
            return bool(_NO_CREDIT.search(f"{self.code} {self.message}"))
        return self.status in (401, 402, 403, 407)

    @property
    def blames_address(self) -> bool:
        return self.status is not None and (self.status < 400 or self.status in (404, 405, 410))

    @property
    def may_pass(self) -> bool:
        """Whether waiting could cure it."""
        return self.outcome is CallOutcome.PROVIDER_FAILED and not (self.blames_key or self.blames_address)

    def __str__(self) -> str:
        return f"{self.status}: {self.message}" if self.status else self.message


def error_body(message: str, kind: str = "invalid_request_error") -> str:
    """In a shape that the clients of every dialect read."""
    return json.dumps({"type": "error", "error": {"type": kind, "message": f"fixmill gateway: {message}"}})


def _code(error: Json) -> str:
    return f"{error.get('type') or ''} {error.get('code') or ''}".strip()
