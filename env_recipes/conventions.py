"""What a repository's files are for, as gitignore-style patterns."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from enum import Enum, auto
from functools import cache
from typing import Any, NamedTuple

from env_recipes.ecosystems import from_each

InItsTree = Callable[[str, Mapping[str, bytes]], bool]
"""Says something of a path, given all the project's files."""


class Import(NamedTuple):
    importer: str
    imported: str
    is_unconditional: bool


class Use(Enum):
    """Who can use a module, apart from the files that import it."""

    BUILT = auto()
    """The build makes it part of the product, because of where it lies."""
    LOADED = auto()
    """It is a program, or a framework loads it by its name."""
    PUBLISHED = auto()
    """It is part of a library, so anyone may import it."""
    PRIVATE = auto()
    """It is part of an application, so no one does."""


@dataclass(frozen=True)
class Conventions:
    tests: tuple[str, ...] = ()
    """Tests, with their fixtures and helpers."""
    runner_settings: tuple[str, ...] = ()
    generated: tuple[str, ...] = ()
    manifests: tuple[str, ...] = ()
    """They decide what a build runs, so a submission may change only those that the real fix changes."""
    by_products: tuple[str, ...] = ()
    """Left behind by building and testing; never part of a submission."""
    mixed: Mapping[str, Any] = field(default_factory=dict)
    """How to merge each kind of file that holds both code and tests or runner settings."""
    languages: Mapping[str, str] = field(default_factory=dict)
    """By file name ending."""
    unnamed_tests: tuple[InItsTree, ...] = ()
    """They find the tests and test helpers that no pattern names."""
    plain_modules: tuple[InItsTree, ...] = ()
    """They find the files that only bear a manifest's name."""
    synonyms: tuple[Callable[[str], str | None], ...] = ()
    """They give the other path at which a compiler would find the same module."""
    markers: tuple[str, ...] = ()
    """The names of the files that begin a project. Its folder patterns reach no other ecosystem's files."""
    imports: tuple[Callable[[Mapping[str, bytes]], Iterable[Import]], ...] = ()
    """They find which of a project's files import which."""
    named_by_folder: tuple[str, ...] = ()
    """The files that are imported by the name of their folder."""
    uses: tuple[Callable[[str, Mapping[str, bytes]], Use | None], ...] = ()
    """They give None for a file of which they know nothing."""
    test_libraries: tuple[bytes, ...] = ()
    """Regular expressions for a line that defines a test, or imports a library that only tests need."""

    def __or__(self, other: "Conventions") -> "Conventions":
        pairs = ((getattr(self, each.name), getattr(other, each.name)) for each in fields(self))
        joined: list[Any] = [own + more if isinstance(own, tuple) else own | more for own, more in pairs]
        return Conventions(*joined)


# Products have such names too: `SpeedTest.cs`, `lab_test.rb`.
_MAY_BE_A_TEST = re.compile(
    r"(Test|Spec|Suite|Fixture)s?\.(cs|fs|php|scala|swift)$|_(test|spec)\.(c|cc|cpp|dart|lua|rb)$"
)
_DECLARES_TESTS = re.compile(
    rb"\[<?(Fact|Theory|Test|TestMethod|TestCase)\b|\bextends\s+\S*(TestCase|Spec|Suite)\b|\bXCTestCase\b"
    rb"|^(TEST(_F|_P|_CASE)?\(|(RSpec\.)?describe\b|class .*< \S*Test(Case)?$|import .package:\w*test/)",
    re.MULTILINE,
)


def _is_test(path: str, files: Mapping[str, bytes]) -> bool:
    return bool(_MAY_BE_A_TEST.search(path) and _DECLARES_TESTS.search(files[path]))


_ANY_ECOSYSTEM = Conventions(
    tests=(
        *("tests/", "test/", "/testing/", "/spec/", "/specs/", "unit_tests/", "integration_tests/", "/e2e/"),
        *("/fixtures/", "_fixtures/", "_testdata/"),
        *(
            f"test{joint}{what}/"
            for joint in ("", "_", "-")
            for what in ("data", "cases", "files", "util", "utils", "helper", "helpers")
        ),
        *("test_fixtures/", "test-fixtures/"),
        *("__snapshots__/", "*.snap", "*.golden"),
        *("tests_e2e/", "test_e2e/", "e2e_tests/", "__tests__/", "__test__/", "__mocks__/", "__fixtures__/"),
        # Of languages that have no ecosystem here.
        *(
            "/Tests/",
            "*.Tests/",
            "*.UnitTests/",
            "*.IntegrationTests/",
            "*Tests.cs",
            "*Tests.swift",
            "*.bats",
        ),
        *("*_unittest.cc", "*_test.exs"),
    ),
    # For runners that only a recipe of the user's can name. `--dry-run` in .rspec would pass every test.
    runner_settings=(".rspec", ".rspec-local", ".proverc", ".busted", "phpunit*.xml*", "*.runsettings"),
    generated=("*.lock", "*_generated.*", "*.gen.*", "*.generated.*", "__generated__/", "/dist/", "/vendor/"),
    by_products=("*.so", "*.o"),
    languages={
        **dict.fromkeys((".c", ".h"), "c"),
        **dict.fromkeys((".cc", ".cpp", ".cxx", ".hh", ".hpp"), "c++"),
        ".cs": "c#",
        ".dart": "dart",
        **dict.fromkeys((".ex", ".exs"), "elixir"),
        ".fs": "f#",
        ".lua": "lua",
        ".php": "php",
        ".pm": "perl",
        ".rb": "ruby",
        ".scala": "scala",
        ".sh": "shell",
        ".swift": "swift",
    },
    unnamed_tests=(_is_test,),
)

_DOC_FOLDERS = (
    *("/docs/", "/doc/", "/documentation/", "/changelog/", "/changelogs/", "changelog.d/", "/changes/"),
    *("newsfragments/", "/news/", "/releasenotes/", ".changeset/", "/.github/", "/.circleci/"),
)
_DOC_FILES = (
    *("/*.md", "/*.rst", "/*.adoc", "/LICENSE*", "/NOTICE*"),
    *(
        f"{name}{ending}"
        for name in "README CHANGELOG CHANGES HISTORY NEWS AUTHORS CONTRIBUTORS CONTRIBUTING".split()  # noqa: SIM905
        for ending in ("", ".md", ".rst", ".txt", ".adoc")
    ),
    *(".mailmap", ".gitignore", ".editorconfig", ".pre-commit-config.yaml", ".gitlab-ci.yml", ".travis.yml"),
    *("*appveyor.yml", "azure-pipelines.yml", ".readthedocs.y*ml", "mkdocs.yml", "*codecov.yml"),
)


@cache
def ecosystem_conventions() -> list[Conventions]:
    return from_each("conventions", "CONVENTIONS")


@cache
def conventions() -> Conventions:
    """Every ecosystem's at once: one repository can hold them all."""
    joined = _ANY_ECOSYSTEM
    for more in ecosystem_conventions():
        joined |= more
    return joined


def roles(overrides: Mapping[str, Sequence[str]]) -> list[tuple[str, Sequence[str]]]:
    """Patterns by role, in the order in which they are tried: the user's own come first."""
    known = conventions()
    return [
        *((role, overrides.get(role, ())) for role in ("code", "test", "docs", "generated")),
        ("runner", known.runner_settings),
        # Documentation has its own `test_*.py` examples, and tests have their own READMEs.
        ("docs", _DOC_FOLDERS),
        ("test", known.tests),
        ("docs", _DOC_FILES),
        ("generated", known.generated),
    ]
