"""A service as a recipe names it: `postgresql://shop:secret@db:5433/shop?version=16`."""

import re
from dataclasses import dataclass
from urllib.parse import parse_qs, unquote, urlsplit

PORTS = {"postgresql": 5432, "mysql": 3306, "redis": 6379, "smtp": 1025}
SYNONYMS = {"postgres": "postgresql", "mariadb": "mysql", "mail": "smtp"}
_OPTIONS = {
    "version": r"\d+(\.\d+)*",
    "host": r"[\w.-]+",
    "root_password": r".*",
    "extension": r"postgis|pgvector",
    "web_port": r"\d{4,5}",
}


@dataclass(frozen=True)
class Address:
    kind: str
    port: int
    hosts: tuple[str, ...]
    user: str
    password: str
    database: str
    options: dict[str, str]

    @classmethod
    def parse(cls, url: str) -> "Address":
        """Raises ValueError."""
        parts = urlsplit(url.strip())
        kind, options = SYNONYMS.get(parts.scheme, parts.scheme), parse_qs(parts.query)
        if kind not in PORTS:
            raise ValueError(
                f"a service's address starts with one of {', '.join(f'{each}://' for each in PORTS)}"
            )
        options["host"] = [parts.hostname or "localhost", *options.get("host", ())]
        for name, values in options.items():
            if name not in _OPTIONS:
                raise ValueError(f"{name!r} is not an option of a service; they are {', '.join(_OPTIONS)}")
            if wrong := next((value for value in values if not re.fullmatch(_OPTIONS[name], value)), None):
                raise ValueError(f"{wrong!r} cannot be a service's {name}")
        if (port := parts.port or PORTS[kind]) < 1024:
            raise ValueError("a service's port must be 1024 or above, as it does not run as root")
        hosts = tuple(host for host in options.pop("host") if not re.fullmatch(r"localhost|[\d.]+", host))
        user, password, database = (
            unquote(part or "") for part in (parts.username, parts.password, parts.path[1:])
        )
        if not f"{user}{password}{database}".isprintable():
            raise ValueError("a service's user, password and database are one line of text each")
        return cls(
            kind, port, hosts, user, password, database, {name: each[-1] for name, each in options.items()}
        )
