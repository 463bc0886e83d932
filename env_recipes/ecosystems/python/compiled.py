"""Dependencies that would have to be compiled, and that tests seldom need."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from env_recipes.ecosystems.python.requirements import name_of


class _Package(NamedTuple):
    sign: str
    """What a log says where it is missed."""
    libraries: tuple[str, ...] = ()
    """conda-forge packages that it is compiled against."""


# None of these has a wheel for Linux.
_SERVER_ONLY = {
    "uwsgi": _Package(r"No such file or directory: 'uwsgi'|No module named 'uwsgidecorators'"),
    "mod-wsgi": _Package(r"No module named 'mod_wsgi'"),
    "bjoern": _Package(r"No module named 'bjoern'", ("libev",)),
    "mysqlclient": _Package(r"No module named 'MySQLdb'|Error loading MySQLdb", ("mysql-devel",)),
    "python-ldap": _Package(r"No module named 'ldap'", ("openldap", "cyrus-sasl")),
}
_BINARY_BUILDS = {"psycopg2": "psycopg2-binary", "psycopg-c": "psycopg-binary"}
# psycopg2-binary starts within this series, and earlier ones do not compile with today's libpq.
_FIRST_BINARY, _LAST_OF_ITS_SERIES = Version("2.7.4"), "2.7.7"
_LIBRARIES = {
    **{name: package.libraries for name, package in _SERVER_ONLY.items()},
    **dict.fromkeys(_BINARY_BUILDS, ("libpq",)),
    "pycurl": ("libcurl", "openssl"),
}


def left_out(needed: Collection[str]) -> list[str]:
    return [name for name in (*_SERVER_ONLY, *_BINARY_BUILDS) if name not in needed]


def with_binary_builds(lines: Iterable[str], needed: Collection[str]) -> Iterator[str]:
    """Each requirement, or the same release of its makers' wheel. `needed` ones stay as they are."""
    for line in lines:
        requirement, name = Requirement(line), name_of(line)
        if not requirement.url and name in _BINARY_BUILDS and name not in needed:
            requirement.name = _BINARY_BUILDS[name]
            if name == "psycopg2" and _predates_the_binary(requirement.specifier):
                requirement.specifier = SpecifierSet(f"=={_LAST_OF_ITS_SERIES}")
        elif not requirement.url and name == "psycopg" and {"psycopg-c", "psycopg-binary"}.isdisjoint(needed):
            # Even without its C part, it needs the libpq that the wheel brings.
            requirement.extras = requirement.extras - {"c"} | {"binary"}
        yield str(requirement)


def _predates_the_binary(allowed: SpecifierSet) -> bool:
    bounds = (each.version.removesuffix(".*") for each in allowed if each.operator in ("==", "<", "<=", "~="))
    return any(Version(bound) <= _FIRST_BINARY for bound in bounds) and _FIRST_BINARY not in allowed


def libraries_for(names: Iterable[str]) -> list[str]:
    """Known beforehand, since a wheel that an earlier task compiled installs without them and then fails."""
    return sorted({library for name in names for library in _LIBRARIES.get(name, ())})


def missed(log: str) -> Iterator[str]:
    yield from (name for name, package in _SERVER_ONLY.items() if re.search(package.sign, log))
    if re.search(r"'psycopg2\b[^']*' distribution was not found|metadata was found for psycopg2$", log, re.M):
        yield "psycopg2"
    if "No module named 'psycopg_c'" in log and "No module named 'psycopg_binary'" not in log:
        yield "psycopg-c"
