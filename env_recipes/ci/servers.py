"""The service that stands in for each container of a CI job."""

import re
from collections.abc import Iterable
from urllib.parse import quote, urlencode, urlunsplit

from env_recipes.ci.jobs import UNKNOWN, Container, image_name
from env_recipes.custom.addresses import PORTS

_KINDS = {
    r"postgres(ql)?(-.*)?|postgis|pgvector|timescaledb.*": "postgresql",
    r"mysql(-server)?|mariadb|percona(-server)?": "mysql",
    r"redis(-stack.*)?|valkey|keydb": "redis",
    r"mailhog|mailpit|mailcatcher|maildev|smtp4dev|mailcrab|inbucket": "smtp",
}
_PREFIXES = {
    "postgresql": "POSTGRES(QL)?_",
    "mysql": "(MYSQL|MARIADB)_",
    "redis": "(REDIS|VALKEY)_",
    "smtp": "-",
}
# Only these images' tags give a version that conda-forge has too.
_VERSIONED = r"postgres(ql)?|postgis|pgvector|mysql(-server)?"
_FIRST_PORT_FOR_USERS = 1024


def service_address(container: Container) -> str | None:
    """As a recipe's `services` takes it; None for a server that fixmill cannot start."""
    image, version = image_name(container.image)
    kind = next((kind for pattern, kind in _KINDS.items() if re.fullmatch(pattern, image)), None)
    if (
        kind is None
        or not _FIRST_PORT_FOR_USERS <= (port := container.ports.get(PORTS[kind], PORTS[kind])) < 2**16
    ):
        return None

    def given(name: str) -> str:
        pattern, variables = f"({_PREFIXES[kind]})?({name})", container.variables.items()
        return next(
            (value for key, value in variables if re.fullmatch(pattern, key) and _is_plain(value)), ""
        )

    required = re.search(r"--requirepass[ =][\"']?([^\s\"']+)", container.command)
    user, password = (
        given("USER(NAME)?") if kind != "redis" else "",
        required[1] if required else given("PASSWORD"),
    )
    host, *aliases = list(dict.fromkeys(filter(re.compile(r"[\w.-]+").fullmatch, container.hosts))) or [
        "localhost"
    ]
    options = [
        ("version", _release(kind, version) if re.fullmatch(_VERSIONED, image) else ""),
        ("root_password", given("ROOT_PASSWORD")),
        ("extension", image if image in ("postgis", "pgvector") else ""),
        ("web_port", str(container.ports.get(8025, "")) if kind == "smtp" else ""),
        *(("host", alias) for alias in aliases),
    ]
    login = quote(user, safe="") + (f":{quote(password, safe='')}" if password else "")
    path, query = quote(given("DB|DATABASE"), safe=""), urlencode([pair for pair in options if pair[1]])
    return urlunsplit((kind, f"{login}@{host}:{port}" if login else f"{host}:{port}", path, query, ""))


def _is_plain(value: str) -> bool:
    return value.isprintable() and UNKNOWN not in value


def _release(kind: str, version: str) -> str:
    """Without the patch number, which conda-forge may lack."""
    parts = version.split(".")
    if kind == "mysql":
        return "" if parts[0] == "5" else ".".join(parts[:2])  # conda-forge's server starts at 8.0.
    return ".".join(parts[: 2 if parts[0] == "9" else 1]) if parts[0] != "0" else ""


def stand_in_note(container: Container) -> str:
    image = image_name(container.image)[0]
    others = {"mariadb": "MySQL", "valkey": "Redis", "keydb": "Redis", "mailhog": "Mailpit"}
    return f" ({others[image]} in place of {image})" if image in others else ""


def port_in(texts: Iterable[str]) -> int | None:
    """The first port of this machine that is not a service's."""
    local = r"(?:localhost|127\.0\.0\.1|0\.0\.0\.0|tcp:|wait-port)[: ]?(\d{4,5})\b"
    ports = (int(port) for text in texts for port in re.findall(local, text))
    return next((port for port in ports if port not in PORTS.values() and port < 2**16), None)
