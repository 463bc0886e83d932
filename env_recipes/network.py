"""The host's proxy, certificate and package index settings, for jobs that download dependencies."""

import base64
import os
import re
import ssl
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import unquote

from env_recipes.errors import BadSetup
from env_recipes.languages import languages
from env_recipes.sandboxes.base import JOB

_BUNDLE = "certificates.pem"
_BUNDLE_VARIABLES = (
    *("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "PIP_CERT", "GIT_SSL_CAINFO"),
    *("NODE_EXTRA_CA_CERTS", "CARGO_HTTP_CAINFO"),
)
_FOR_ANY_DOWNLOAD = ("(?i:(https?|all|no)_proxy)", r"GIT_CONFIG_(COUNT|(KEY|VALUE)_\d+)")
URL_CREDENTIALS = re.compile(r"(?<=://)(?!git@)([^/@\s]+)@")
_HEADER_CREDENTIALS = re.compile(r"(?i)authorization:\s*\w+\s+(\S+)")
_UNMISTAKABLE_LENGTH = 16
_SHORTEST_SECRET_LINE = 8


class Network:
    def __init__(self) -> None:
        aliases = {name: alias for each in languages() for name, alias in each.variable_aliases.items()}
        wanted = "|".join(
            [*_FOR_ANY_DOWNLOAD, *(name for each in languages() for name in each.network_variables)]
        )
        self.variables = {alias: os.environ[name] for name, alias in aliases.items() if name in os.environ}
        self.variables |= {name: value for name, value in os.environ.items() if re.fullmatch(wanted, name)}
        self._named_secrets: set[str] = set()
        self.indexes = sorted(self.redact(value) for name, value in self.variables.items() if "INDEX" in name)
        self.files: dict[str, bytes | Path] = {}
        if bundle := _certificate_bundle():
            self.files[_BUNDLE] = bundle.read_bytes()
            self.variables |= dict.fromkeys(_BUNDLE_VARIABLES, f"{JOB}/{_BUNDLE}")

    def secrets(self, names: Iterable[str]) -> dict[str, str]:
        """Further variables of the host's, which are kept out of logs from now on."""
        if missing := [name for name in names if name not in os.environ]:
            raise BadSetup(f"A recipe's `install_secrets` names {missing[0]}, which is not set. Export it.")
        found = {name: os.environ[name] for name in names}
        self._named_secrets = self._named_secrets | set(found.values())
        return found

    def redact(self, text: str) -> str:
        secrets = self._secrets()
        # A live log is redacted a line at a time, and a private key has many.
        lines = {line.strip() for secret in secrets for line in secret.splitlines()}
        secrets |= {line for line in lines if len(line) >= _SHORTEST_SECRET_LINE}
        for secret in sorted(secrets, key=len, reverse=True):
            text = text.replace(secret, "***")
        return URL_CREDENTIALS.sub("***@", text)

    def without_secrets(self, lock: str) -> str:
        """For a text that must go on working: a short password may be part of a package's name."""
        secrets = self._secrets()
        lock = URL_CREDENTIALS.sub(
            lambda login: "" if login[1].rpartition(":")[2] in secrets else login[0], lock
        )
        for secret in secrets:
            lock = lock.replace(secret, "***") if len(secret) >= _UNMISTAKABLE_LENGTH else lock
        return lock

    def _secrets(self) -> set[str]:
        secrets = {value for name, value in self.variables.items() if name.endswith(("PASSWORD", "TOKEN"))}
        secrets |= self._named_secrets
        for value in self.variables.values():
            secrets.update(_HEADER_CREDENTIALS.findall(value))
            for login in URL_CREDENTIALS.findall(value):
                password = login.rpartition(":")[2]
                secrets |= {password, unquote(password), base64.b64encode(unquote(login).encode()).decode()}
        return {secret for secret in secrets if len(secret) >= 4}


def _certificate_bundle() -> Path | None:
    named = [os.environ.get(name) for name in ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "PIP_CERT")]
    system = [
        ssl.get_default_verify_paths().cafile,
        "/etc/ssl/certs/ca-certificates.crt",
        "/etc/ssl/cert.pem",
    ]
    return next((Path(path) for path in [*named, *system] if path and Path(path).is_file()), None)
