"""The ladder of repairs for a Python environment. No rung knows any particular repository."""

import re
import sys
from collections.abc import Iterator, Sequence

from packaging.utils import canonicalize_name
from packaging.version import Version

from env_recipes.ecosystems.ladder import first_untried, values
from env_recipes.ecosystems.python.manifests import Manifests
from env_recipes.recipe import Trouble

EXACT_DATE = "exact-date"
NEXT_RELEASES = "next-releases"
NEWER_BUILD_TOOLS = "newer-build-tools"
COMPILER = "compiler"
DEVELOPMENT_DEPENDENCIES = "development-dependencies"
FEWER_DEPENDENCIES = "fewer-dependencies"
UNPACKAGED = "unpackaged"
LATER_DEPENDENCIES = "later-dependencies"
UNDATED = "undated"
UNDATED_PACKAGE = "undated:"
UNITTEST = "unittest"
ADD = "add:"
LIBRARY = "library:"
BUILD_WITH = "build-with:"
DROP = "drop:"
PYTHON = "python:"

_MOST_RUNGS = 12
_SETTINGS = ("pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "pytest.ini")
_MISSING_MODULE = re.compile(r"(?:No module named|could not import) '([A-Za-z]\w*)'")
_IN_PYTHON_FROM = {"graphlib": "3.9", "zoneinfo": "3.9", "tomllib": "3.11", "annotationlib": "3.14"}
_ASKS_FOR_PYTHON = re.compile(r"Skipped: .*?(?<![\d.])(3\.\d+)")
_UNBUILDABLE = re.compile(
    r"Failed to (?:download and )?build `([\w.-]+)|Because ([\w.-]+) was not found in the package"
)
_WITHOUT_DATE = re.compile(r"([\w.]+)-\d\S* is missing an upload date")
# Where one of these has no date, or many have none, the index gives no dates at all.
_ALWAYS_PUBLIC = frozenset({"pytest", "setuptools", "wheel", "flit-core", "hatchling", "poetry-core"})
_MOST_UNDATED_PACKAGES = 6
_NEEDS_COMPILER = re.compile(
    r"command '[^']*(cc|\+\+)' failed: No such file|No such file or directory: '(g?cc|[gc]\+\+)'"
)
_PUBLISHED_AS = {
    "attr": "attrs",
    "bs4": "beautifulsoup4",
    "cv2": "opencv-python-headless",
    "dateutil": "python-dateutil",
    "dotenv": "python-dotenv",
    "git": "gitpython",
    "jwt": "pyjwt",
    "MySQLdb": "mysqlclient",
    "OpenSSL": "pyopenssl",
    "PIL": "pillow",
    "pkg_resources": "setuptools<81",
    "psycopg2": "psycopg2-binary",
    "sklearn": "scikit-learn",
    "yaml": "pyyaml",
    "zope": "zope.interface",
    "distutils": "setuptools",
}
_LIBRARY_SIGNS = {
    r"pg_config|libpq-fe\.h": "libpq",
    r"mysql_config|mariadb_config|MYSQLCLIENT_CFLAGS": "mysql-devel",
    r"\bffi\.h": "libffi",
    r"libxml2 and libxslt|libxml/\w+\.h": "libxslt",
    r"openssl/\w+\.h": "openssl",
    r"\byaml\.h": "yaml",
    r"jpeglib\.h|could not be found for jpeg": "libjpeg-turbo",
    r"\blber\.h": "openldap",
    r"failed to find libmagic": "libmagic",
    r"can't find Rust compiler|Cargo, the Rust package manager, is not installed": "rust",
}
_PLUGIN_SIGNS = {
    r"unrecognized arguments:.* --cov": "pytest-cov",
    r"unrecognized arguments:.* (-n|--dist|--numprocesses)\b": "pytest-xdist",
    r"unrecognized arguments:.* --timeout|Unknown config option: timeout": "pytest-timeout",
    r"unrecognized arguments:.* --(ds|reuse-db)|option: DJANGO|fixture 'db' not found": "pytest-django",
    r"fixture 'mocker' not found": "pytest-mock",
    r"fixture 'benchmark' not found|unrecognized arguments:.* --benchmark": "pytest-benchmark",
    r"async def functions are not natively supported|Unknown config option: asyncio": "pytest-asyncio",
}


def next_repair(
    fix: Manifests, pythons: Sequence[str], repairs: Sequence[str], trouble: Trouble
) -> str | None:
    return first_untried(_rungs(fix, pythons, repairs, trouble), repairs, _MOST_RUNGS)


def _rungs(fix: Manifests, pythons: Sequence[str], repairs: Sequence[str], trouble: Trouble) -> Iterator[str]:
    """From the least change to the greatest."""
    neighbours = [PYTHON + version for version in pythons[1:3]]
    yield from (LIBRARY + name for sign, name in _LIBRARY_SIGNS.items() if re.search(sign, trouble.log))
    if trouble.stage != "build":
        yield from (ADD + package for package in _missing_packages(fix, trouble.log))
        yield from (PYTHON + version for version in _newer_pythons(pythons, trouble.log))
        yield EXACT_DATE
        if trouble.stage == "tests":
            yield from (NEXT_RELEASES, DEVELOPMENT_DEPENDENCIES, *neighbours)
            if not any("pytest" in fix.text(name) for name in (*_SETTINGS, *fix.requirements_files)):
                yield UNITTEST
        return
    if _NEEDS_COMPILER.search(trouble.log):
        yield COMPILER
    if trouble.step in ("metadata", "build"):
        yield from (BUILD_WITH + package for package in _missing_packages(fix, trouble.log))
        yield from (EXACT_DATE, NEWER_BUILD_TOOLS, UNPACKAGED)
    elif trouble.step != "toolchain":
        yield from _for_want_of_dates(repairs, trouble.log)
        yield from (EXACT_DATE, NEWER_BUILD_TOOLS)
        yield from (DROP + "".join(names) for names in _UNBUILDABLE.findall(trouble.log)[:1])
        yield from (LATER_DEPENDENCIES, FEWER_DEPENDENCIES, UNDATED)
    yield from neighbours


def _for_want_of_dates(repairs: Sequence[str], log: str) -> Iterator[str]:
    """A private index may give no dates. The public packages beside it should keep theirs."""
    names = sorted(set(map(canonicalize_name, _WITHOUT_DATE.findall(log))))
    if _ALWAYS_PUBLIC.isdisjoint(names) and len(values(repairs, UNDATED_PACKAGE)) < _MOST_UNDATED_PACKAGES:
        yield from (UNDATED_PACKAGE + name for name in names)
    if names:
        yield UNDATED


def _newer_pythons(pythons: Sequence[str], log: str) -> Iterator[str]:
    """The tests may need a later standard library than most of the project's users had then."""
    wanted = [_IN_PYTHON_FROM.get(module) for module in _MISSING_MODULE.findall(log)]
    for version in filter(None, [*wanted, *_ASKS_FOR_PYTHON.findall(log)]):
        if version in pythons and Version(version) > Version(pythons[0]):
            yield version


def _missing_packages(fix: Manifests, log: str) -> Iterator[str]:
    # A module of the project's own is never looked for in a package index.
    own = {part.removesuffix(".py") for path in fix.paths if path.endswith(".py") for part in path.split("/")}
    for module in dict.fromkeys(_MISSING_MODULE.findall(log)):
        if module not in own and (module in _PUBLISHED_AS or module not in sys.stdlib_module_names):
            yield _PUBLISHED_AS.get(module, module.replace("_", "-").lower())
    yield from (plugin for sign, plugin in _PLUGIN_SIGNS.items() if re.search(sign, log))
