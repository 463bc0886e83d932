"""The Go modules of one commit, and what their code imports."""

import posixpath
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from env_recipes.ecosystems.compiled.projects import nearest, text
from env_recipes.ecosystems.files import join
from env_recipes.ecosystems.go import gomod

NOT_BUILT = re.compile(r"(^|/)(vendor/|testdata/|[._])")
"""Paths that the go command passes over."""
_IMPORTS = re.compile(rb'^import\s*(\((?:[^)/]|//.*|/(?!/))*\)|[\w. ]*"[^"]+")', re.MULTILINE)
_QUOTED = re.compile(rb'^[^"/\n]*"(\w[\w./~+-]*)"', re.MULTILINE)
_MANIFESTS = ("go.mod", "go.sum", "go.work", "go.work.sum")


def module_of(package: str, modules: Iterable[str]) -> str | None:
    return max((name for name in modules if f"{package}/".startswith(f"{name}/")), key=len, default=None)


class Modules:
    def __init__(self, files: Mapping[str, bytes], changed: Sequence[str]) -> None:
        """`changed` are the folders of the modules that the fix touches."""
        self._files = files
        self.manifests = {
            path: text(files, "", path)
            for path in files
            if posixpath.basename(path) in _MANIFESTS and not NOT_BUILT.search(path)
        }
        self.names = {
            posixpath.dirname(path): gomod.value(content, "module")
            for path, content in self.manifests.items()
            if posixpath.basename(path) == "go.mod"
        }
        """By folder."""
        self._changed = [folder for folder in changed if folder in self.names]

    def go_mod(self, folder: str) -> str:
        return text(self._files, folder, "go.mod")

    @cached_property
    def workspace(self) -> str | None:
        """The folder of the go.work that governs the changed modules."""
        folder = nearest(self._files, join(self._changed[0], "go.mod"), "go.work") if self._changed else None
        return folder if folder is not None and set(self._changed) <= set(self._used(folder)) else None

    @cached_property
    def in_use(self) -> list[str]:
        """The folders of the modules whose tests can run."""
        if self.workspace is not None:
            return self._used(self.workspace)
        return [*self._changed, *self.published_siblings]

    @cached_property
    def published_siblings(self) -> list[str]:
        """Modules of this repository that would be downloaded, in a version that may hold the fix."""
        if self.workspace is not None or self.is_vendored:
            return []
        reached, needed = list(self._changed), False
        for folder in reached:
            required = gomod.requirements(self.go_mod(folder))
            replaced = {words[0] for words in gomod.directives(self.go_mod(folder), "replace")}
            for other, name in self.names.items():
                if name in required and other not in reached:
                    reached.append(other)
                    needed |= name not in replaced
        return reached[len(self._changed) :] if needed else []

    @property
    def is_vendored(self) -> bool:
        folders = self._changed if self.workspace is None else [self.workspace]
        return bool(folders) and all(join(folder, "vendor/modules.txt") in self._files for folder in folders)

    @property
    def least_go(self) -> int:
        """The minor version."""
        texts = [self.go_mod(folder) for folder in self.in_use]
        texts += [] if self.workspace is None else [text(self._files, self.workspace, "go.work")]
        named = " ".join(gomod.value(each, verb) for each in texts for verb in ("go", "toolchain"))
        return max(map(int, re.findall(r"(?<![\d.])1\.(\d+)", named)), default=0)

    def imports(self, *, tests: bool) -> set[str]:
        """Packages from outside the repository, those of the standard library included."""
        required = {name for folder in self.in_use for name in gomod.requirements(self.go_mod(folder))}
        own = set(self.names.values())
        found = {name for is_test, names in self._imports if tests or not is_test for name in names}
        return {name for name in found if module_of(name, own | required) not in own}

    @cached_property
    def _imports(self) -> list[tuple[bool, list[str]]]:
        return [
            (
                path.endswith("_test.go"),
                [
                    name.decode()
                    for block in _IMPORTS.findall(self._files[path])
                    for name in _QUOTED.findall(block)
                ],
            )
            for path in self._files
            if path.endswith(".go") and not NOT_BUILT.search(path)
        ]

    def _used(self, workspace: str) -> list[str]:
        used = gomod.directives(text(self._files, workspace, "go.work"), "use")
        return [join(workspace, words[0]) for words in used if join(workspace, words[0]) in self.names]
