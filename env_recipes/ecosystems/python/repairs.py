"""The repairs for a Python environment, in the order to try them. None is for a particular project."""

import re
import sys
from collections.abc import Iterator, Sequence

from packaging.utils import canonicalize_name
from packaging.version import Version

from env_recipes.ecosystems.python import compiled, django_layout, repair_names, unfetched
from env_recipes.ecosystems.python.manifests import Manifests
from env_recipes.ecosystems.python.outline import Outline
from env_recipes.ecosystems.repairs import first_untried, values
from env_recipes.recipe import BuildProblem

_MOST_REPAIRS = 12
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
    "ldap": "python-ldap",
    "MySQLdb": "mysqlclient",
    "OpenSSL": "pyopenssl",
    "PIL": "pillow",
    "pkg_resources": "setuptools<81",
    "psycopg2": "psycopg2-binary",
    "psycopg_c": "psycopg",
    "psycopg_binary": "psycopg",
    "uwsgidecorators": "uwsgi",
    "sklearn": "scikit-learn",
    "yaml": "pyyaml",
    "zope": "zope.interface",
    "distutils": "setuptools",
}
_LIBRARY_SIGNS = {
    r"pg_config|libpq-fe\.h|libpq\.so\S* cannot open": "libpq",
    r"mysql_config|mariadb_config|MYSQLCLIENT_CFLAGS": "mysql-devel",
    r"\bffi\.h": "libffi",
    r"libxml2 and libxslt|libxml/\w+\.h|lib(xslt|exslt|xml2)\.so\S* cannot open": "libxslt",
    r"openssl/\w+\.h": "openssl",
    r"\byaml\.h|libyaml\S* cannot open": "yaml",
    r"jpeglib\.h|could not be found for jpeg|libjpeg\S* cannot open": "libjpeg-turbo",
    r"curl-config|curl/curl\.h|libcurl\.so\S* cannot open": "libcurl",
    r"\bsasl\.h": "cyrus-sasl",
    r"\blber\.h": "openldap",
    r"failed to find libmagic": "libmagic",
    r"can't find Rust compiler|Cargo, the Rust package manager, is not installed": "rust",
}
_WANTS_METADATA = re.compile(r"PackageNotFoundError|DistributionNotFound")
_RUNNER_SIGNS = {
    r"BrowserType\.launch.*Executable doesn't exist"
    r"|Executable doesn't exist at \S*playwright": repair_names.BROWSER,
    r"AppRegistryNotReady|but settings are not configured": repair_names.DJANGO,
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


def next_repair(outline: Outline, repairs: Sequence[str], trouble: BuildProblem) -> str | None:
    if trouble.stage == "build":
        return first_untried(_to_build(outline, repairs, trouble), repairs, _MOST_REPAIRS)
    lost = {dependency.partition(" ")[0] for dependency in values(repairs, repair_names.UNFETCHED)}
    if trouble.stage == "tests" and any(
        canonicalize_name(module) in name for module in _MISSING_MODULE.findall(trouble.log) for name in lost
    ):
        return None  # Under that name an index has at best another release, and at worst a stranger's code.
    return first_untried(_to_prove(outline, trouble), repairs, _MOST_REPAIRS)


def _to_build(outline: Outline, repairs: Sequence[str], trouble: BuildProblem) -> Iterator[str]:
    """From the least change to the greatest."""
    yield from (repair_names.UNFETCHED + dependency for dependency in unfetched.noted(trouble.log))
    yield from _libraries(trouble.log)
    if _NEEDS_COMPILER.search(trouble.log):
        yield repair_names.COMPILER
    if trouble.step in ("metadata", "build"):
        yield from (
            repair_names.BUILD_WITH + package for package in _missing_packages(outline.fix, trouble.log)
        )
        yield from (repair_names.EXACT_DATE, repair_names.NEWER_BUILD_TOOLS, repair_names.UNPACKAGED)
    elif trouble.step != "toolchain":
        yield from _for_want_of_dates(repairs, trouble.log)
        yield from (repair_names.EXACT_DATE, repair_names.NEWER_BUILD_TOOLS)
        yield from (repair_names.DROP + "".join(names) for names in _UNBUILDABLE.findall(trouble.log)[:1])
        if trouble.step == "install" and outline.subject.commands:
            yield repair_names.WITHOUT_CI
        yield from (repair_names.LATER_DEPENDENCIES, repair_names.FEWER_DEPENDENCIES, repair_names.UNDATED)
    yield from (repair_names.PYTHON + version for version in outline.pythons[1:3])


def _to_prove(outline: Outline, trouble: BuildProblem) -> Iterator[str]:
    fix, subject = outline.fix, outline.subject
    yield from _libraries(trouble.log)
    yield from _as_a_package(outline, trouble.log)
    yield from (repair_names.ADD + package for package in _missing_packages(fix, trouble.log))
    yield from (repair for sign, repair in _RUNNER_SIGNS.items() if re.search(sign, trouble.log))
    yield from (repair_names.PYTHON + version for version in _newer_pythons(outline.pythons, trouble.log))
    yield repair_names.EXACT_DATE
    if trouble.stage != "tests":
        return
    # Such a project passed with these very versions, and each guess would cost it a whole build.
    is_known = outline.is_application and (bool(subject.commands) or django_layout.is_site(fix))
    if not is_known:
        yield repair_names.NEXT_RELEASES
    yield repair_names.DEVELOPMENT_DEPENDENCIES
    if is_known:
        return
    yield from (repair_names.PYTHON + version for version in outline.pythons[1:3])
    if subject.commands:
        yield repair_names.WITHOUT_CI
    uses_django = django_layout.script_for(fix, subject.tests) is not None
    if any("pytest" in fix.text(name) for name in (*_SETTINGS, *fix.requirements_files)):
        if uses_django:
            yield repair_names.PYTEST
    elif not uses_django:
        yield repair_names.UNITTEST


def _libraries(log: str) -> Iterator[str]:
    yield from (repair_names.LIBRARY + name for sign, name in _LIBRARY_SIGNS.items() if re.search(sign, log))


def _as_a_package(outline: Outline, log: str) -> Iterator[str]:
    if outline.is_application and outline.base.is_packaged:
        own = _own_modules(outline.fix)
        missed = (name.partition(".")[0] for name in re.findall(r"No module named '([\w.]+)'", log))
        if _WANTS_METADATA.search(log) or not own.isdisjoint(missed):
            yield repair_names.PACKAGED


def _for_want_of_dates(repairs: Sequence[str], log: str) -> Iterator[str]:
    """A private index may give no dates. The public packages beside it should keep theirs."""
    names = sorted(set(map(canonicalize_name, _WITHOUT_DATE.findall(log))))
    if (
        _ALWAYS_PUBLIC.isdisjoint(names)
        and len(values(repairs, repair_names.UNDATED_PACKAGE)) < _MOST_UNDATED_PACKAGES
    ):
        yield from (repair_names.UNDATED_PACKAGE + name for name in names)
    if names:
        yield repair_names.UNDATED


def _newer_pythons(pythons: Sequence[str], log: str) -> Iterator[str]:
    """The tests may need a later standard library than most of the project's users had then."""
    wanted = [_IN_PYTHON_FROM.get(module) for module in _MISSING_MODULE.findall(log)]
    for version in filter(None, [*wanted, *_ASKS_FOR_PYTHON.findall(log)]):
        if version in pythons and Version(version) > Version(pythons[0]):
            yield version


def _own_modules(fix: Manifests) -> set[str]:
    return {
        part.removesuffix(".py") for path in fix.paths if path.endswith(".py") for part in path.split("/")
    }


def _missing_packages(fix: Manifests, log: str) -> Iterator[str]:
    yield from compiled.missed(log)
    # A module of the project's own is never looked for in a package index.
    own = _own_modules(fix)
    for module in dict.fromkeys(_MISSING_MODULE.findall(log)):
        if module not in own and (module in _PUBLISHED_AS or module not in sys.stdlib_module_names):
            yield _PUBLISHED_AS.get(module, module.replace("_", "-").lower())
    yield from (plugin for sign, plugin in _PLUGIN_SIGNS.items() if re.search(sign, log))
