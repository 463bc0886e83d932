"""Keeping keys out of answers, records and transcripts."""

import json
import threading
from base64 import b64encode
from urllib.parse import quote

MASK = "[secret]"


class Secrets:
    def __init__(self) -> None:
        # Replaced whole, never changed, as other threads read them.
        self._all: tuple[str, ...] = ()
        self._distinctive: tuple[str, ...] = ()
        self._adding = threading.Lock()

    def add(self, secret: str) -> None:
        secret = secret.removeprefix("Bearer ").removeprefix("Basic ")
        if len(secret) < 4 or secret in self._all:
            return
        escaped = json.dumps(secret)[1:-1]
        forms = {secret, escaped, escaped.replace("/", "\\/"), quote(secret, safe="")}
        forms.add(b64encode(secret.encode()).decode())
        with self._adding:
            self._all = _longest_first({*self._all, *forms})
            if len(secret) >= 12 or (len(secret) >= 8 and any(letter.isdigit() for letter in secret)):
                self._distinctive = _longest_first({*self._distinctive, *forms})

    def scrub(self, text: str) -> str:
        """Spares stand-in keys such as "dummy": masking a common word would corrupt the model's code."""
        return _masked(text, self._distinctive)

    def may_begin_in(self, text: str) -> bool:
        """Whether the text ends with the start of a secret."""
        return any(
            secret.startswith(text[start:])
            for secret in self._distinctive
            for start in range(max(len(text) - len(secret), 0), len(text))
            if text[start] == secret[0]
        )

    def scrub_error(self, text: str) -> str:
        return _masked(text, self._all)


def _longest_first(secrets: set[str]) -> tuple[str, ...]:
    return tuple(sorted(secrets, key=len, reverse=True))


def _masked(text: str, secrets: tuple[str, ...]) -> str:
    for secret in secrets:
        text = text.replace(secret, MASK)
    return text
