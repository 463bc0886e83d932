"""Servers that tests need, run inside the sandbox. Their data is in the build, so each job's is fresh."""

import re
import shlex
from collections.abc import Sequence

from env_recipes.custom.addresses import PORTS, SYNONYMS, Address
from env_recipes.custom.built_in import BY_NAME, at_address
from env_recipes.custom.service_settings import ServiceSettings
from env_recipes.sandboxes.base import SERVICE_DATA

_WAIT_TENTHS = 1200
_IMAGES = {
    "postgresql": r"postgres\w*|postgis|pgvector",
    "mysql": r"mysql|mariadb",
    "redis": r"redis|valkey",
    "memcached": r"memcached",
}


def service_for(wanted: str | ServiceSettings) -> ServiceSettings:
    """Raises ValueError."""
    if isinstance(wanted, ServiceSettings):
        return wanted
    if "://" in wanted:
        return at_address(Address.parse(wanted))
    name, equals, version = wanted.replace(" ", "").lower().partition("=")
    name = SYNONYMS.get(name, name)
    if name in PORTS.keys() - BY_NAME.keys():
        return at_address(Address.parse(f"{name}://?version={version}"))
    if name not in BY_NAME:
        known = ", ".join(dict.fromkeys([*BY_NAME, *PORTS]))
        raise ValueError(f"{wanted!r} is not one of {known}; give a table with name, start and ready")
    service = BY_NAME[name]
    if version and not service.tools:
        raise ValueError(f"{name} comes from the system's packages, so it takes no version")
    return service.model_copy(update={"tools": tuple(f"{tool}{equals}{version}" for tool in service.tools)})


def system_packages_for(services: Sequence[str | ServiceSettings]) -> list[str]:
    """For the built-in ones that conda-forge lacks."""
    built_in = [service_for(each) for each in services if isinstance(each, str)]
    return [service.name for service in built_in if not service.tools]


def services_named_in(text: str) -> list[str]:
    """The built-in services whose images a Compose or CI file uses."""
    used = r"(?:image:|^\s*-)\s*[\"']?(?:[\w.-]+/)*(?:{})(?::[\w.${{}}-]+)?[\"']?\s*$"
    return [name for name, image in _IMAGES.items() if re.search(used.format(image), text, re.MULTILINE)]


def _with_data(service: ServiceSettings, command: str) -> str:
    return f"DATA={SERVICE_DATA}/{service.name} sh -c {shlex.quote(command)}"


def _log(service: ServiceSettings) -> str:
    return f"/tmp/service-{service.name}.log"


def start_script(services: Sequence[ServiceSettings]) -> str:
    """Silent, unless one of them fails."""
    lines = []
    for service in services:
        data, log = f"{SERVICE_DATA}/{service.name}", _log(service)
        give_up = f"{{ cat {log}; echo 'The service {service.name} did not start.'; exit 1; }}"
        create = f"mkdir -p {data} && {_with_data(service, service.create or ':')}"
        lines += [
            f"[ -d {data} ] || {{ {create}; }} >{log} 2>&1 || {give_up}",
            f"{_with_data(service, f'exec {service.start}')} >>{log} 2>&1 </dev/null &",
            f"echo $! >/tmp/service-{service.name}.pid; tries=0",
            f"until {_with_data(service, service.ready)} >/dev/null 2>&1; do",
            f"    [ $((tries += 1)) -lt {_WAIT_TENTHS} ] && kill -0 $! 2>/dev/null || {give_up}; sleep 0.1",
            "done",
        ]
    return "\n".join(lines)


def stop_script(services: Sequence[ServiceSettings]) -> str:
    lines = []
    for service in services:
        process = f"$(cat /tmp/service-{service.name}.pid)"
        stop = _with_data(service, service.stop) if service.stop else f"kill {process}"
        lines.append(f"{stop} >>{_log(service)} 2>&1; wait {process} || true")
    return "\n".join(lines)
