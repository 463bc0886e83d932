"""The other Python projects in a repository. They come from the checkout, never from an index."""

import posixpath
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from packaging.requirements import Requirement

from env_recipes.ecosystems.python.manifests import MANIFESTS, Manifests
from env_recipes.ecosystems.python.requirements import Metadata, Needs, name_of

# A project in such a folder may bear the name of a real dependency.
_HOLDS_NO_SIBLING = re.compile(
    r"(^|/)(tests?|testing|test_?data|fixtures|docs?|examples?|templates?|_?vendor(ed)?|third_party"
    r"|node_modules|site-packages|\.[^/]*)/"
)


@dataclass(frozen=True)
class Project:
    manifests: Manifests
    metadata: Metadata

    @cached_property
    def needs(self) -> Needs:
        return Needs(self.manifests, self.metadata)


class Siblings:
    """Those that one commit's project needs, gathered as they are asked for."""

    def __init__(
        self, files: Mapping[str, bytes], root: str, describe: Callable[[Manifests], Metadata]
    ) -> None:
        self._files, self._root, self._describe = files, root, describe
        folders = {
            posixpath.dirname(path)
            for path in files
            if posixpath.basename(path) in MANIFESTS and not _HOLDS_NO_SIBLING.search(path)
        }
        named = ((Manifests(files, folder).name, folder) for folder in sorted(folders, reverse=True))
        own_name = Manifests(files, root).name
        self.folders = {name: folder for name, folder in named if name not in ("", own_name)}
        self.needed: dict[str, Project] = {}
        """By name."""

    def holding(self, paths: Iterable[str]) -> list[str]:
        """The names of those, inside the project's own folder, that hold any of these Python files."""
        inside = {
            folder: name
            for name, folder in self.folders.items()
            if folder.startswith(f"{self._root}/" if self._root else "") and folder != self._root
        }
        innermost = (
            max((folder for folder in inside if path.startswith(f"{folder}/")), key=len, default="")
            for path in paths
            if path.endswith(".py")
        )
        return sorted({inside[folder] for folder in innermost if folder})

    def project(self, name: str) -> Project:
        if name not in self.needed:
            manifests = Manifests(self._files, self.folders[name])
            self.needed[name] = Project(manifests, self._describe(manifests))
        return self.needed[name]

    def third_party(self, lines: Iterable[str]) -> list[str]:
        """These requirements, with each sibling among them replaced by its own."""
        pending, seen = list(lines), set()
        while pending:
            line = pending.pop()
            if line not in seen and name_of(line) in self.folders:
                pending += self.project(name_of(line)).needs.to_run(Requirement(line).extras)
            seen.add(line)
        return sorted(line for line in seen if name_of(line) not in self.folders)
