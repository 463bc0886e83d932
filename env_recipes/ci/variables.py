"""Variables as CI, Compose and `.env` files give them."""

import io
import re
from collections.abc import Callable, Mapping

from dotenv import dotenv_values

from env_recipes.ci.documents import file_text
from env_recipes.ci.jobs import UNKNOWN
from env_recipes.ci.rules import all_rules
from env_recipes.ecosystems.files import join

LONGEST_VALUE = 10_000
_EXAMPLES = [
    *(f".env.{ending}" for ending in ("example", "sample", "template", "dist")),
    *("env.example", "env.sample", "example.env", "sample.env", ".env-example", ".env-sample"),
    *(f".env.{ending}" for ending in ("test.example", "testing", "test", "ci")),
]
_REFERENCE = re.compile(r"\$(?:\$|(\w+)|\{(\w+)(?:(:?[-?+=])([^{}]*))?\})")
# They set up the CI machine, its logs or its uploads, and would disturb the sandbox.
_NOT_FOR_TESTS = (
    r"(?i:.*_proxy)|PATH|HOME|PWD|SHELL|TERM|TMPDIR|USER|LANG|LC_\w+|LD_\w+|BASH_ENV|ENV_FILE|XDG_\w+|CC|CXX"
    r"|OS|CI|DISPLAY|DEBIAN_FRONTEND|\w*COLORS?|SSL_CERT_\w+|FIXMILL_\w+|\w+_VERSIONS?|\w*CACHE_(DIR|KEY|FOLDER)"
    r"|(CI|GITHUB|GH|GIT|RUNNER|ACTIONS|FF|DOCKER|COMPOSE|TESTCONTAINERS|CODECOV|COVERALLS|PLAYWRIGHT)_\w+"
)


def substituted(text: str, lookup: Callable[[str], str]) -> str:
    """`$NAME` and `${NAME:-default}`, as Compose and shells fill them in."""

    def value(reference: re.Match[str]) -> str:
        name, operator, other = reference[1] or reference[2], reference[3] or " ", reference[4]
        if name is None:
            return "$"
        found = lookup(name)
        is_set = found not in ("", UNKNOWN)
        if operator[-1] == "+":
            return other if is_set else ""
        return other if operator[-1] in "-=" and not is_set else found

    result = _REFERENCE.sub(value, text)
    return result if len(result) <= LONGEST_VALUE else UNKNOWN


def env_file(files: Mapping[str, bytes], path: str) -> dict[str, str]:
    """The library's own interpolation would read this machine's variables."""
    found: dict[str, str] = {}
    for name, value in dotenv_values(stream=io.StringIO(file_text(files, path)), interpolate=False).items():
        found[name] = substituted(value or "", lambda other: found.get(other, ""))
    return found


def example_files(files: Mapping[str, bytes], folder: str) -> list[str]:
    """Those meant for tests come last, and so win."""
    return [path for name in _EXAMPLES if (path := join(folder, name)) in files]


def is_for_tests(name: str, value: str) -> bool:
    managed = "|".join([_NOT_FOR_TESTS, *(rules.managed_variables for rules in all_rules())])
    is_usable = re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) and UNKNOWN not in value and "\0" not in value
    return bool(is_usable) and not re.fullmatch(managed, name)
