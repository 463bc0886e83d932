"""The files that decide what is installed, without all that does not, so that commits share an install."""

import json
import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import yaml

from env_recipes.ecosystems.files import table
from env_recipes.ecosystems.javascript.managers import Manager
from env_recipes.ecosystems.javascript.package_json import read_object
from env_recipes.ecosystems.javascript.packages import KINDS, RUN_TIME_KINDS, Package

_KEPT = (
    *("name", *KINDS, "peerDependenciesMeta", "dependenciesMeta", "workspaces", "private"),
    *("overrides", "resolutions", "pnpm", "installConfig", "publishConfig"),
)
_YARN_SETTINGS = (
    "packageExtensions",
    "compressionLevel",
    "npmScopes",
    "catalog",
    "catalogs",
    "nmHoistingLimits",
)
_PATCH = re.compile(r"(\.yarn/)?patches/.*\.patch")
# A token that the file spells out would be stored with the task; `${NPM_TOKEN}` is not one.
_LEFT_OUT_OF_NPMRC = re.compile(
    r"\s*([#;]|.*(_auth|_authToken|_password)\s*=\s*[^$\s]|(use-)?node-(version|options))"
)
_RELEASE = re.compile(r"(\d+)\.(\d+)\.(\d+)(-.*)?")


def _wanted(root: Package, kinds: Sequence[str] = KINDS) -> set[tuple[str, str, str]]:
    return {
        (folder, name, wanted)
        for folder, package in root.installed_together.items()
        for name, wanted in package.dependencies(kinds).items()
    }


def _names(root: Package, kinds: Sequence[str] = KINDS) -> set[str]:
    return {name for _, name, _ in _wanted(root, kinds)}


class Dependencies:
    """The base's, plus those that the fix adds."""

    def __init__(self, base: Package, fix: Package) -> None:
        self._base = base
        drops = bool(_names(base) - _names(fix))
        self.root = base if drops and _wanted(fix) <= _wanted(base) else fix
        self.need_a_new_lock = drops and self.root is fix
        """The fix both drops and adds some, so neither side's lock has them all."""
        self.added = tuple(sorted(_names(fix, RUN_TIME_KINDS) - _names(base)))

    def files(self, manager: Manager, more: Sequence[str], *, with_lock: bool) -> dict[str, str]:
        """By path from the root. `more` are packages to install as well."""
        root = self.root
        manifests = {folder: self._manifest(folder, manager) for folder in root.installed_together}
        for name in more:
            manifests["."].setdefault("devDependencies", {}).setdefault(name, "*")
        if manager.name == "npm":
            _write_for_npm(manifests, root)
        files = {
            posixpath.normpath(f"{folder}/package.json"): json.dumps(manifest, indent=2) + "\n"
            for folder, manifest in manifests.items()
        }
        files |= {path: root.text(path) for path in root.paths if _PATCH.fullmatch(path)}
        if settings := [
            line for line in root.text(".npmrc").splitlines() if not _LEFT_OUT_OF_NPMRC.match(line)
        ]:
            files[".npmrc"] = "\n".join(settings) + "\n"
        if manager.name == "pnpm":
            files |= {
                name: root.text(name) for name in ("pnpm-workspace.yaml", ".pnpmfile.cjs") if root.has(name)
            }
        if manager.is_berry:
            kept = {key: value for key, value in root.yaml(".yarnrc.yml").items() if key in _YARN_SETTINGS}
            files[".yarnrc.yml"] = yaml.safe_dump(kept)
        if with_lock:
            files[manager.lock] = root.text(manager.lock)
            if manager.name == "npm":
                files[manager.lock] = without_own_version(files[manager.lock])
        return files

    def _manifest(self, folder: str, manager: Manager) -> dict[str, Any]:
        package = self.root.installed_together[folder]
        # Siblings ask for each other by version, and Yarn's lock lists each package's programs.
        has_siblings = len(self.root.installed_together) > 1 or manager.is_berry
        kept = (*_KEPT, *(["version"] if has_siblings else []), *(["bin"] if manager.is_berry else []))
        manifest = json.loads(
            json.dumps({key: package.manifest[key] for key in kept if key in package.manifest})
        )
        if self.need_a_new_lock and (before := self._base.installed_together.get(folder)):
            dropped = before.dependencies().items()
            manifest["devDependencies"] = table(manifest, "devDependencies") | {
                name: wanted for name, wanted in dropped if name not in package.dependencies()
            }
        return dict(manifest)


def _write_for_npm(manifests: dict[str, dict[str, Any]], root: Package) -> None:
    """Put the protocols of pnpm and Yarn in npm's terms."""
    settings = root.yaml("pnpm-workspace.yaml") or root.yaml(".yarnrc.yml")
    catalogs = {
        "": table(settings, "catalog"),
        "default": table(settings, "catalog"),
        **table(settings, "catalogs"),
    }
    if root.members and "workspaces" not in manifests["."]:
        manifests["."]["workspaces"] = list(root.members)
    for listed in (table(manifest, kind) for manifest in manifests.values() for kind in KINDS):
        for name, wanted in listed.items():
            protocol, _, rest = str(wanted).partition(":")
            if protocol == "workspace":
                listed[name] = "*"
            elif protocol == "catalog":
                listed[name] = str(table(catalogs, rest).get(name, "*"))
            elif protocol in ("link", "portal"):
                listed[name] = f"file:{rest}"


def without_own_version(npm_lock: str) -> str:
    try:
        lock = read_object(npm_lock.encode())
    except ValueError:
        return npm_lock
    for holder in (lock, table(table(lock, "packages"), "")):
        holder.pop("version", None)
    return json.dumps(lock, separators=(",", ":"))


def earlier_releases(lock: str, packages: Mapping[str, str]) -> list[str]:
    """The project's releases in a lock that are no later than the versions of its `packages`.

    Given a lock from before the fix, they cannot hold it, and test runners often need them.
    """
    return sorted(
        {
            f"{name}@{version}"
            for name, own in packages.items()
            for version in _locked_versions(lock, name)
            if _is_no_later(version, own)
        }
    )


def _locked_versions(lock: str, name: str) -> Iterator[str]:
    package, version = re.escape(name), r"(\d+\.\d+\.\d+(?:-[\w.]+)?)"
    for pattern in (
        rf'(?:"|node_modules/){package}":\s*\{{\s*"version":\s*"{version}',  # npm
        rf"^  '?/?{package}[@/]{version}",  # pnpm
        rf'^"?{package}@.*:\r?\n  version:? "?{version}',  # Yarn
    ):
        yield from re.findall(pattern, lock, re.MULTILINE)


def _is_no_later(version: str, own: str) -> bool:
    theirs, ours = _RELEASE.fullmatch(version), _RELEASE.fullmatch(own)
    if not theirs or not ours:
        return False
    return version == own or [*map(int, theirs.groups()[:3])] < [*map(int, ours.groups()[:3])]
