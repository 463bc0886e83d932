"""The Maven modules of one commit."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from xml.dom.minidom import Element

from env_recipes.ecosystems.compiled.projects import text
from env_recipes.ecosystems.files import folders_above, join
from env_recipes.ecosystems.java.pom import children, parse, remove, value

_PROSE = (
    *("name", "description", "url", "inceptionYear", "organization", "licenses", "developers"),
    *("contributors", "mailingLists", "scm", "issueManagement", "ciManagement", "distributionManagement"),
)
_SETTINGS = (".mvn/maven.config", ".mvn/jvm.config", ".mvn/extensions.xml")
_LEVEL = re.compile(
    r"<(?:(?:maven\.compiler\.)?(?:source|target|release)|(?:java|jdk)\.?[vV]ersion)>(?:1\.)?(\d+)<"
)
_ANY_VERSION = "0-SNAPSHOT"


class Reactor:
    def __init__(self, files: Mapping[str, bytes], root: str) -> None:
        self._files, self.root = files, root
        self.poms: dict[str, Element] = {}
        """By folder."""
        self._read(root)

    @classmethod
    def around(cls, files: Mapping[str, bytes], module: str) -> "Reactor":
        """The outermost build that this module is part of."""
        reactors = (cls(files, folder) for folder in reversed(folders_above(join(module, "pom.xml"))))
        return next((reactor for reactor in reactors if module in reactor.poms), cls(files, module))

    def _read(self, folder: str) -> None:
        if folder in self.poms or join(folder, "pom.xml") not in self._files:
            return
        with suppress(ValueError):  # Maven says what is wrong with it, if it is needed.
            pom = self.poms[folder] = parse(self._files[join(folder, "pom.xml")])
            for path in (("modules", "module"), ("profiles", "profile", "modules", "module")):
                for module in children(pom, *path):
                    self._read(join(folder, value(module).removesuffix("pom.xml")))

    @property
    def artifacts(self) -> set[str]:
        return {value(pom, "artifactId") for pom in self.poms.values() if value(pom, "packaging") != "pom"}

    def dependencies(self, *, tests: bool) -> set[str]:
        """Third-party ones, as group:artifact."""
        return {
            f"{value(each, 'groupId')}:{value(each, 'artifactId')}"
            for pom in self.poms.values()
            for each in children(pom, "dependencies", "dependency")
            if (tests or value(each, "scope") != "test") and value(each, "artifactId") not in self.artifacts
        }

    @property
    def language_levels(self) -> list[int]:
        """Profiles are left out: they tend to suit the build to whichever JDK runs it."""
        parts = (
            each for pom in self.poms.values() for each in children(pom, "*") if each.tagName != "profiles"
        )
        return [int(level) for part in parts for level in _LEVEL.findall(part.toxml())]

    @property
    def has_junit_3_alone(self) -> bool:
        used = (each for pom in self.poms.values() for each in pom.getElementsByTagName("dependency"))
        return any(
            value(each, "artifactId") == "junit" and value(each, "version")[:2] == "3." for each in used
        )

    def skeleton(self) -> dict[str, str]:
        """What decides the dependencies, less the project's own version, which changes with every release."""
        poms = {path: parse(self._files[path]) for path in self._pom_files()}
        own = {
            (value(pom, "artifactId"), value(pom, "version") or value(pom, "parent", "version"))
            for pom in poms.values()
        }
        found = {join(self.root, name): text(self._files, self.root, name) for name in _SETTINGS}
        for path, pom in poms.items():
            for element in (each for tag in _PROSE for each in children(pom, tag)):
                remove(element)
            for version in pom.getElementsByTagName("version"):
                holder = version.parentNode
                if isinstance(holder, Element) and (value(holder, "artifactId"), value(version)) in own:
                    version.childNodes[:] = [pom.ownerDocument.createTextNode(_ANY_VERSION)]  # type: ignore[union-attr]
            found[path] = re.sub(r"(?s)<!--.*?-->|(?<=>)\s+(?=<)", "", pom.toxml())
        return {path: content for path, content in found.items() if content}

    def _pom_files(self) -> Iterator[str]:
        """Those of the modules, and of their parents in the repository."""
        paths = [join(folder, "pom.xml") for folder in self.poms]
        for path in paths:
            with suppress(ValueError):
                pom = parse(self._files[path])
                yield path
                relative = (value(pom, "parent", "relativePath") or "..").removesuffix("pom.xml")
                parent = join(join(posixpath.dirname(path), relative), "pom.xml")
                if children(pom, "parent") and parent in self._files and parent not in paths:
                    paths.append(parent)
