"""Read what a Python project's files say about it, without running any of them."""

import ast
import json
import posixpath
import re
import tomllib
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from packaging.utils import canonicalize_name

from env_recipes.ecosystems.files import folders_above, join
from env_recipes.keys import digest
from env_recipes.mixed_files import read_ini

MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg")
_REQUIREMENTS_FILE = re.compile(
    r"(?:(?:tests?|testing|ci)/)?(?:[\w.-]*requirements[\w.-]*|requirements/[\w.-]+)\.(?:txt|pip)"
)
_MARKS_OF_A_PROJECT = (*MANIFESTS, "requirements.txt", "requirements/base.txt", "Pipfile")
_NAMES_DEPENDENCIES = re.compile(
    r"(^|/)(pyproject\.toml|setup\.cfg|Pipfile|[^/]*\.lock)$|requirements.*\.txt$"
)
_LEGACY_BACKEND = "setuptools.build_meta:__legacy__"


def project_root(files: Mapping[str, bytes], changed: Sequence[str], tests: Sequence[str]) -> str:
    """The innermost folder with a manifest that holds all the changed Python files, or else the tests."""
    sources = [[path for path in paths if path.endswith(".py")] for paths in (changed, tests)]
    manifests = [] if tests else [path for path in changed if _NAMES_DEPENDENCIES.search(path)]
    for paths in filter(None, [*sources, manifests]):
        for folder in folders_above(join(posixpath.commonpath(map(posixpath.dirname, paths)), "file")):
            if any(join(folder, name) in files for name in _MARKS_OF_A_PROJECT):
                return folder
    return ""


def dig(table: Any, *keys: str) -> Any:
    """A nested value, or an empty table. Manifests from any point in a history can hold anything."""
    for key in keys:
        table = table.get(key, {}) if isinstance(table, dict) else {}
    return table


class Manifests:
    def __init__(self, files: Mapping[str, bytes], root: str) -> None:
        self._files = files
        self.root = root

    def text(self, name: str) -> str:
        data = self._files.get(posixpath.normpath(posixpath.join(self.root, name)), b"")
        return data.decode(json.detect_encoding(data), errors="replace")

    def has(self, name: str) -> bool:
        return join(self.root, name) in self._files

    def toml(self, name: str) -> dict[str, Any]:
        try:
            return tomllib.loads(self.text(name))
        except ValueError:
            return {}

    def ini(self, name: str) -> dict[str, dict[str, str]]:
        try:
            return read_ini(self.text(name).encode())
        except ValueError:
            return {}

    @cached_property
    def paths(self) -> list[str]:
        prefix = f"{self.root}/" if self.root else ""
        return [path.removeprefix(prefix) for path in self._files if path.startswith(prefix)]

    @cached_property
    def pyproject(self) -> dict[str, Any]:
        return self.toml("pyproject.toml")

    @cached_property
    def name(self) -> str:
        """The project's name where it is written out plainly, or else ""."""
        names = (
            dig(self.pyproject, "project", "name"),
            dig(self.pyproject, "tool", "poetry", "name"),
            dig(self.ini("setup.cfg"), "metadata", "name"),
        )
        found = next(filter(None, names), None) or next(iter(self.setup_option("name")), "")
        return canonicalize_name(found) if isinstance(found, str) else ""

    @cached_property
    def workspace(self) -> "Manifests | None":
        """The uv workspace that this project is a member of."""
        if not self.root:
            return None
        above = self.at("..")
        return above if dig(above.pyproject, "tool", "uv", "workspace") else above.workspace

    @cached_property
    def top(self) -> "Manifests":
        """Of the whole repository."""
        return Manifests(self._files, "")

    def at(self, folder: str) -> "Manifests":
        return Manifests(self._files, join(self.root, folder))

    @cached_property
    def requirements_files(self) -> list[str]:
        return [path for path in self.paths if _REQUIREMENTS_FILE.fullmatch(path)]

    @cached_property
    def key(self) -> str:
        """Changes when the build backend's account of the dependencies may."""
        return digest(self.root, [self.text(name) for name in (*MANIFESTS, *self.requirements_files)])

    @property
    def is_packaged(self) -> bool:
        if False in (
            dig(self.pyproject, "tool", "uv", "package"),
            dig(self.pyproject, "tool", "poetry", "package-mode"),
        ):
            return False
        declared = "build-system" in self.pyproject or "project" in self.pyproject
        return declared or bool(self.text("setup.py")) or "name" in self.ini("setup.cfg").get("metadata", {})

    @property
    def build_backend(self) -> str:
        return str(dig(self.pyproject, "build-system", "build-backend") or _LEGACY_BACKEND)

    @property
    def build_system(self) -> str:
        """The backend and where to import it from, as JSON."""
        return json.dumps([self.build_backend, list(dig(self.pyproject, "build-system", "backend-path"))])

    @property
    def build_requirements(self) -> list[str]:
        declared = list(dig(self.pyproject, "build-system", "requires"))
        if not self.build_backend.startswith("setuptools"):
            return declared
        return [*declared, "setuptools", "wheel", *self.setup_option("setup_requires")]

    def setup_option(self, name: str) -> list[str]:
        """An argument of `setup()` where it is written out plainly, or its twin in setup.cfg."""
        lines = self.ini("setup.cfg").get("options", {}).get(name, "").strip().splitlines()
        try:
            nodes = list(ast.walk(ast.parse(self.text("setup.py"))))
        except (SyntaxError, ValueError):
            return lines
        assigned = {
            target.id: node.value
            for node in nodes
            if isinstance(node, ast.Assign)
            for target in node.targets
            if isinstance(target, ast.Name)
        }
        for node in nodes:
            if isinstance(node, ast.keyword) and node.arg == name:
                value = assigned.get(node.value.id) if isinstance(node.value, ast.Name) else node.value
                items = value.elts if isinstance(value, ast.List | ast.Tuple) else [value]
                lines += [
                    item.value
                    for item in items
                    if isinstance(item, ast.Constant) and isinstance(item.value, str)
                ]
        return lines
