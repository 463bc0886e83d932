"""A commit's packages: which one holds the tests, and which are installed together with it."""

import posixpath
import re
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

import yaml
from pathspec import GitIgnoreSpec

from env_recipes.ecosystems.files import folders_above, table
from env_recipes.ecosystems.javascript.package_json import read_object

LOCKS = ("pnpm-lock.yaml", "yarn.lock", "npm-shrinkwrap.json", "package-lock.json")
RUN_TIME_KINDS = ("dependencies", "optionalDependencies", "peerDependencies")
KINDS = (*RUN_TIME_KINDS, "devDependencies")
SCRIPT_FILE = re.compile(r"\.[cm]?[jt]sx?$")
_IN_TESTS = re.compile(r"(^|/)(node_modules|(__)?fixtures?(__)?|__tests__|testdata)(/|$)")
_LOCAL = re.compile(r"(?:file|link|portal):(.*)")


class Package:
    """One folder of a commit, which may have a package.json."""

    def __init__(self, files: Mapping[str, bytes], folder: str) -> None:
        self.files, self.folder = files, folder

    def path(self, name: str) -> str:
        return posixpath.normpath(posixpath.join(self.folder, name))

    def has(self, name: str) -> bool:
        return self.path(name) in self.files

    def text(self, name: str) -> str:
        return self.files.get(self.path(name), b"").decode("utf-8-sig", errors="replace")

    def yaml(self, name: str) -> dict[str, Any]:
        try:
            document = yaml.safe_load(self.text(name))
        except yaml.YAMLError:
            return {}
        return document if isinstance(document, dict) else {}

    @cached_property
    def paths(self) -> list[str]:
        """From this folder."""
        prefix = f"{self.folder}/" if self.folder else ""
        return [path.removeprefix(prefix) for path in self.files if path.startswith(prefix)]

    @cached_property
    def manifest(self) -> dict[str, Any]:
        try:
            return read_object(self.files.get(self.path("package.json"), b""))
        except ValueError:
            return {}

    @property
    def name(self) -> str:
        return str(self.manifest.get("name") or "")

    @property
    def scripts(self) -> dict[str, str]:
        return {name: str(script) for name, script in table(self.manifest, "scripts").items()}

    def dependencies(self, kinds: Iterable[str] = KINDS) -> dict[str, str]:
        return {name: str(wanted) for kind in kinds for name, wanted in table(self.manifest, kind).items()}

    @cached_property
    def members(self) -> dict[str, "Package"]:
        """The packages of its workspace, by their folders within this one."""
        listed = self.yaml("pnpm-workspace.yaml").get("packages") or self.manifest.get("workspaces")
        listed = listed.get("packages") if isinstance(listed, dict) else listed
        patterns = [
            re.sub(r"^(!?)(\./)?(.*?)/?$", r"\1/\3/package.json", str(pattern))
            for pattern in (listed if isinstance(listed, list) else ())
        ]
        spec = GitIgnoreSpec.from_lines(patterns)
        manifests = (path for path in self.paths if path.endswith("/package.json"))
        folders = [
            posixpath.dirname(path)
            for path in manifests
            if spec.match_file(path) and "node_modules/" not in path
        ]
        return {folder: Package(self.files, self.path(folder)) for folder in folders}

    @cached_property
    def installed_together(self) -> dict[str, "Package"]:
        """Itself, its members, and the folders that any of them depends on."""
        found = {".": self, **self.members}
        pending = list(found.values())
        while pending:
            package = pending.pop()
            for local in filter(None, map(_LOCAL.fullmatch, package.dependencies().values())):
                other = Package(self.files, package.path(local[1]))
                folder = posixpath.relpath(f"/{other.folder}", f"/{self.folder}")
                if other.has("package.json") and folder not in found:
                    found[folder] = other
                    pending.append(other)
        return found

    def enclosing(self) -> list["Package"]:
        """Itself, then each package that it lies in."""
        above = (Package(self.files, folder) for folder in folders_above(self.path("package.json")))
        return [package for package in above if package.has("package.json")]

    def install_root(self) -> "Package":
        """The workspace that it is a member of, or else the nearest package with anything to install."""
        enclosing = self.enclosing()
        for outer in enclosing[1:]:
            if any(member.folder == self.folder for member in outer.members.values()):
                return outer
        return next((each for each in enclosing if each.dependencies() or each.members), self)


def package_of(files: Mapping[str, bytes], path: str) -> Package | None:
    """The nearest package above the path that is not a fixture, or a bare `{"type": "module"}`."""
    above = [Package(files, folder) for folder in folders_above(path) if not _IN_TESTS.search(folder)]
    present = [package for package in above if package.has("package.json")]
    real = (package for package in present if package.scripts or package.dependencies() or package.name)
    return next(real, present[-1] if present else None)
