"""Know a Django project by what its files say, wherever they lie."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from env_recipes.ecosystems.files import folders_above, join
from env_recipes.ecosystems.python.command_lines import tox_setting
from env_recipes.ecosystems.python.manifests import Manifests

SETTINGS = "DJANGO_SETTINGS_MODULE"
_IMPORTS_DJANGO = re.compile(r"^\s*(from|import)\s+(django|configurations)\b", re.MULTILINE)
_MANAGES = re.compile(rf"\bexecute_from_command_line\b|\b{SETTINGS}\b")
_RUNS_TESTS = re.compile(
    r"get_runner|DiscoverRunner|execute_from_command_line|call_command|ManagementUtility"
)
_RUNS_PYTEST = re.compile(r"^\s*(from|import)\s+pytest\b", re.MULTILINE)
_SERVES = re.compile(r"\bget_[aw]sgi_application\b")
_TEST_SCRIPTS = ("runtests.py", "run_tests.py")
_A_SAMPLE = re.compile(r"(^|/)[^/]*(test|example|demo|sample|sandbox|docs|template|\{\{)[^/]*/")


def imports_django(text: str) -> bool:
    return bool(_IMPORTS_DJANGO.search(text))


def manages(text: str) -> bool:
    """Whether this script takes Django's commands, such as `test`."""
    return bool(_MANAGES.search(text))


def runs_tests(text: str) -> bool:
    """Whether this script starts Django's test runner."""
    return imports_django(text) and bool(_RUNS_TESTS.search(text)) and not _RUNS_PYTEST.search(text)


def _own_scripts(manifests: Manifests) -> Iterator[str]:
    """Those of the project itself, and not of a sample that a library comes with."""
    for path in sorted(manifests.paths, key=len):
        is_candidate = posixpath.basename(path) == "manage.py" and not _A_SAMPLE.search(path)
        if is_candidate and manages(manifests.text(path)):
            yield path


def is_site(manifests: Manifests) -> bool:
    """A project that is deployed, and not a library that only uses Django for its tests."""
    entries = (path for path in manifests.paths if re.search(r"(^|/)[aw]sgi\.py$", path))
    return any(_own_scripts(manifests)) and any(
        _SERVES.search(manifests.text(path)) for path in entries if not _A_SAMPLE.search(path)
    )


def script_for(manifests: Manifests, tests: Sequence[str]) -> str | None:
    """The `runtests.py` or `manage.py` that is nearest to these tests, from the project's folder."""
    inner = [posixpath.relpath(f"/{path}", f"/{manifests.root}") for path in tests]
    for folder in folders_above(inner[0]) if inner else [""]:
        if folder and not all(path.startswith(f"{folder}/") for path in inner):
            continue
        for name, is_one in (*((name, runs_tests) for name in _TEST_SCRIPTS), ("manage.py", manages)):
            if is_one(manifests.text(join(folder, name))):
                return join(folder, name)
    return next(_own_scripts(manifests), None) if is_site(manifests) else None


def settings_in_tox(manifests: Manifests) -> str:
    lines = [*tox_setting(manifests, "setenv"), *tox_setting(manifests, "set_env")]
    found = (re.fullmatch(rf"{SETTINGS}\s*=\s*([\w.]+)", line) for line in lines)
    return next((match[1] for match in found if match), "")
