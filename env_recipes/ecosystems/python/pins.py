"""What a Python project pins: the versions in its lock file, and the packages that it takes from git."""

import json
import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any
from urllib.parse import parse_qs, urlsplit

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from env_recipes.ecosystems.python.manifests import Manifests, dig
from env_recipes.network import URL_CREDENTIALS

_LOCKS = ("uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock")
_NamedTable = tuple[str, Any]


class Pins:
    def __init__(self, manifests: Manifests) -> None:
        self._manifests = manifests
        # In a workspace, the one lock file is at the top.
        self._locker = next(
            (each for each in (manifests, manifests.workspace) if each and any(map(each.text, _LOCKS))),
            manifests,
        )

    @cached_property
    def versions(self) -> list[str]:
        """`name==version` for all that the lock file pins."""
        return sorted(
            {
                f"{canonicalize_name(name)}=={str(package['version']).lstrip('=')}"
                for name, package in self._locked
                if "version" in package
                and not {"editable", "virtual", "directory"} & set(dig(package, "source"))
            }
        )

    def at_its_source(self, line: str) -> str:
        """The requirement with its address, if it has one. A login there is dropped: tasks are shared."""
        requirement = Requirement(line)
        if url := self._git_urls.get(canonicalize_name(requirement.name), requirement.url):
            extras = f"[{','.join(sorted(requirement.extras))}]" if requirement.extras else ""
            marker = f" ; {requirement.marker}" if requirement.marker else ""
            return f"{requirement.name}{extras} @ {URL_CREDENTIALS.sub('', url)}{marker}"
        return line

    @cached_property
    def _git_urls(self) -> dict[str, str]:
        tables = (*self._declared(), *self._locked)
        urls = ((name, _git_url(table) or _archive_url(table)) for name, table in tables)
        return {canonicalize_name(name): url for name, url in urls if url}

    def _declared(self) -> Iterator[_NamedTable]:
        for manifests in filter(None, (self._manifests.workspace, self._manifests)):
            tool, pipfile = dig(manifests.pyproject, "tool"), manifests.toml("Pipfile")
            poetry = dig(tool, "poetry")
            for table in (
                *(dig(tool, "uv", "sources"), dig(pipfile, "packages"), dig(pipfile, "dev-packages")),
                *(dig(poetry, "dependencies"), dig(poetry, "dev-dependencies")),
                *(dig(group, "dependencies") for group in dig(poetry, "group").values()),
            ):
                yield from table.items()

    @cached_property
    def _locked(self) -> list[_NamedTable]:
        return list(self._read_locks())

    def _read_locks(self) -> Iterator[_NamedTable]:
        for name in _LOCKS[:-1]:
            for package in self._locker.toml(name).get("package", []):
                yield package["name"], package
        try:
            pipenv = json.loads(self._locker.text("Pipfile.lock") or "{}")
        except ValueError:
            return
        for group in ("default", "develop"):
            yield from dig(pipenv, group).items()


def _archive_url(package: Any) -> str | None:
    source = dig(package, "source") or package
    url = dig(source, "url") or dig(source, "file")
    # A Poetry lock gives a private index's address under the same key.
    return url if isinstance(url, str) and "://" in url and source.get("type", "url") == "url" else None


def _git_url(package: Any) -> str | None:
    """Each tool has its own keys for the address, the commit and the folder."""
    source: Mapping[str, Any] = dig(package, "source") or package
    if not isinstance(source, dict):
        return None
    address = source.get("url") if source.get("type") == "git" else source.get("git")
    if not isinstance(address, str):
        return None
    address = re.sub(r"^git@([^:/]+):", r"ssh://git@\1/", address.removeprefix("git+"))
    parts = urlsplit(address)
    given = {key: values[0] for key, values in parse_qs(parts.query).items()} | source
    keys = ("resolved_reference", "revision", "rev", "ref", "tag", "branch")
    commit = parts.fragment or next((given[key] for key in keys if key in given), "")
    folder = f"#subdirectory={given['subdirectory']}" if "subdirectory" in given else ""
    return f"git+{parts._replace(query='', fragment='').geturl()}{f'@{commit}' if commit else ''}{folder}"
