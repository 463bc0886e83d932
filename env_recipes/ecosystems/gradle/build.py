"""What can be told of one commit's Gradle build without running it."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property

from env_recipes.ecosystems.compiled.projects import text
from env_recipes.ecosystems.files import folders_above, join

SETTINGS = ("settings.gradle.kts", "settings.gradle")
SCRIPTS = ("build.gradle.kts", "build.gradle")
WRAPPER = "gradle/wrapper/gradle-wrapper.properties"

_SCRIPT = (".gradle", ".gradle.kts")
_BUILD_FILE = re.compile(r"\.gradle(\.kts)?$|\.lockfile$|\.versions\.toml$|(^|/)gradle\.properties$")
_SOURCES = re.compile(r"(^|/)src/[^/]+/(java|kotlin|groovy|resources)/")
_OWN_TESTS = re.compile(r"(^|/)src/\w*[tT]est/")
_LARGEST_FILE = 200_000
_COMMENT = re.compile(r"(?ms)^\s*(//[^\n]*|#[^\n]*|/\*.*?\*/)")
_INCLUDED = re.compile(r"""includeBuild[ (]+["']([^"']+)""")
_FILE_NAME = re.compile(r"""["'](?:\$\{?[\w.]+\}?/)?([\w./-]+)["']""")
_NUMBER = r"""[\s=(."']*(?:set\(|JavaVersion\.|JvmTarget\.|toVersion\(|VERSION_|JVM_|["'])*(?:1[._])?(\d+)"""
_TOOLCHAIN = re.compile(rf"(?:JavaLanguageVersion\.of|jvmToolchain|toolchainVersion){_NUMBER}")
_LEVEL = re.compile(rf"(?:(?:source|target)Compatibility|options\.release|jvmTarget){_NUMBER}")
_DEPENDENCY = re.compile(
    r"""\b(api|implementation|compile|(?:compile|runtime)Only|test[A-Z]\w+)[ (]+(?:platform\()?"""
    r"""(?:["']([\w.-]+:[\w.-]+)|(libs\.[\w.]+)"""
    r"""|group *[:=] *["']([\w.-]+)["'], *name *[:=] *["']([\w.-]+))"""
)
_VALUE = r"""(?:\.set)?[ =(]+["']?([\w.-]+)["']?\)?;?\s*$"""
_ROOT_NAME = re.compile(rf"rootProject\.name{_VALUE}", re.MULTILINE)
_GROUP = re.compile(rf"^[\s\w.]*?\b(?:group|GROUP|groupId){_VALUE}", re.MULTILINE)
_ARTIFACT = re.compile(r"""(?:\b(?:artifactId|archives(?:Base)?Name)\W+["']|POM_ARTIFACT_ID *= *)([\w.-]+)""")


def root_of(files: Mapping[str, bytes], path: str) -> str | None:
    """The folder of the build that a file belongs to. A build among a project's test data is none."""
    folders = [folder for folder in folders_above(path) if not _OWN_TESTS.search(f"{folder}/")]
    having = (
        folder
        for names in (SETTINGS, SCRIPTS)
        for folder in folders
        for name in names
        if join(folder, name) in files
    )
    return next(having, None)


def module_of(path: str) -> str | None:
    """By Gradle's usual layout."""
    module, found, _ = f"/{path}".partition("/src/")
    return module[1:] if found else None


class Build:
    def __init__(self, files: Mapping[str, bytes], root: str) -> None:
        self._files, self.root = files, root
        self._paths = [path for path in files if path.startswith(f"{root}/" if root else "")]

    @property
    def exists(self) -> bool:
        return any(join(self.root, name) in self._files for name in (*SETTINGS, *SCRIPTS))

    @property
    def has_kotlin_tests(self) -> bool:
        tests = (path for path in self._paths if path.endswith(".kt") and _OWN_TESTS.search(path))
        return not all(map(self._is_build_logic, tests))

    @property
    def wrapper_version(self) -> str:
        found = re.search(r"(?m)^\s*distributionUrl.*gradle-(\d+(\.\d+)+)", self.text(WRAPPER))
        return found[1] if found else ""

    @cached_property
    def modules(self) -> set[str]:
        """The folders that have sources."""
        return {module_of(path) or "" for path in self._paths if _SOURCES.search(path)}

    @property
    def toolchains(self) -> list[int]:
        return list(map(int, _TOOLCHAIN.findall(self._code)))

    @property
    def language_levels(self) -> list[int]:
        return [*self.toolchains, *map(int, _LEVEL.findall(self._code))]

    @property
    def jvm_options(self) -> list[str]:
        found = re.search(r"(?m)^org\.gradle\.jvmargs *[=:](.*)", self._properties)
        return found[1].split() if found else []

    @property
    def _properties(self) -> str:
        return re.sub(r"\\\r?\n", " ", self.text("gradle.properties"))

    def dependencies(self, *, tests: bool) -> set[str]:
        """Third-party ones, as group:artifact or by their names in the version catalog."""
        found = _DEPENDENCY.findall(self._code)
        return {":".join(filter(None, name)) for kind, *name in found if tests or not kind.startswith("test")}

    @property
    def published_as(self) -> set[str]:
        """A module with a name such as `core` is told from other libraries' by its group."""
        own = {*_ROOT_NAME.findall(self._code), *_ARTIFACT.findall(self._code)}
        modules = {posixpath.basename(each) for each in self.modules if not self._is_build_logic(f"{each}/")}
        modules -= {""}
        names = {each if name in each else f"{name}-{each}" for name in own for each in modules} | own
        groups = {group for group in _GROUP.findall(self._code) if "." in group}
        return names | {f"{group}:{each}" for group in groups for each in modules}

    def text(self, name: str) -> str:
        return text(self._files, self.root, name)

    @cached_property
    def skeleton(self) -> dict[str, str]:
        """What Gradle reads while it configures the build, without the project's sources."""
        paths = set(filter(self._configures, self._paths))
        paths |= {
            path for path in self._files if path.startswith(self._logic) and not _OWN_TESTS.search(path)
        }
        paths |= set(self._named_by([path for path in paths if path.endswith(_SCRIPT)]))
        # Gradle refuses a module whose folder is missing.
        found = {join(module, ".keep"): "" for module in self.modules}
        for path in paths:
            with suppress(UnicodeError):
                if len(self._files[path]) <= _LARGEST_FILE:
                    found[path] = self._files[path].decode()
        return dict(sorted(found.items()))

    def _configures(self, path: str) -> bool:
        inner = posixpath.relpath(path, self.root or ".")
        if _SOURCES.search(inner) or _OWN_TESTS.search(inner) or inner.startswith("gradle/wrapper/"):
            return False
        is_at_the_top = "/" not in inner and inner.endswith((".properties", ".props", ".lock"))
        return bool(_BUILD_FILE.search(inner)) or inner.startswith("gradle/") or is_at_the_top

    def _named_by(self, scripts: list[str]) -> Iterator[str]:
        """Such as a file that holds the version, or a licence header."""
        for script in scripts:
            for name in _FILE_NAME.findall(text(self._files, "", script)):
                paths = (join(folder, name.lstrip("/")) for folder in (posixpath.dirname(script), self.root))
                yield from (
                    path
                    for path in paths
                    if path in self._files and not path.endswith((".java", ".kt", ".md"))
                )

    @cached_property
    def _logic(self) -> tuple[str, ...]:
        """The folders of the build's own plug-ins."""
        included = _INCLUDED.findall("\n".join(map(self.text, SETTINGS)))
        folders = (join(self.root, name) for name in ("buildSrc", *included))
        return tuple(
            f"{folder}/" for folder in folders if folder and not f"{self.root}/".startswith(f"{folder}/")
        )

    def _is_build_logic(self, path: str) -> bool:
        return path.startswith(self._logic)

    @cached_property
    def _code(self) -> str:
        scripts = (code for path, code in self.skeleton.items() if path.endswith((*_SCRIPT, ".properties")))
        return _COMMENT.sub("", "\n".join(scripts))
