"""What a Python project's files are for."""

import posixpath
import re
from collections.abc import Mapping
from fnmatch import fnmatch

from env_recipes.conventions import Conventions
from env_recipes.ecosystems.python import imports
from env_recipes.mixed_files import IniSections, TomlKeys

_PYTHON_FILES = re.compile(r"^python_files\s*=(.*(?:\n[ \t]+\S.*)*)", re.MULTILINE)
_DEFINES_TESTS = re.compile(rb"^\s*(async )?def test", re.MULTILINE)


def _is_named_in_settings(path: str, files: Mapping[str, bytes]) -> bool:
    """By pytest's `python_files`. A pattern that takes in all the code says nothing."""
    if not path.endswith(".py") or b"def test" not in files[path] or not _DEFINES_TESTS.search(files[path]):
        return False
    settings = (files.get(name, b"") for name in ("pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg"))
    listed = " ".join(_PYTHON_FILES.findall(b"\n".join(settings).decode(errors="replace")))
    patterns = set(re.findall(r"[\w*?/.-]+\.py", listed)) - {"*.py"}
    return any(fnmatch(f"/{path}", f"*/{pattern}") for pattern in patterns)


def _is_in_a_package(path: str, files: Mapping[str, bytes]) -> bool:
    folder = posixpath.dirname(path)
    return path.endswith(".py") and f"{folder}/__init__.py" in files


CONVENTIONS = Conventions(
    tests=(
        *("test_*.py", "*_test.py", "*_tests.py", "tests.py", "/test.py", "*.ambr"),
        *("e2e_test*.py", "**/e2e/**/*.py"),
    ),
    runner_settings=(
        *("conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml"),
        *("tox.ini", ".coveragerc"),
        *("sitecustomize.py", "usercustomize.py", "sitecustomize/", "usercustomize/"),
    ),
    generated=("pylock*.toml", "*_pb2.py", "*_pb2.pyi", "*_pb2_grpc.py"),
    manifests=("setup.py", "setup.cfg", "pyproject.toml", "hatch_build.py", "pdm_build.py"),
    by_products=(
        *("__pycache__/", "*.py[co]", ".pytest_cache/", ".mypy_cache/", ".ruff_cache/", ".hypothesis/"),
        *(".tox/", ".nox/", ".venv/", "/venv/", ".coverage", ".coverage.*", "/htmlcov/"),
        # Package metadata can register a plug-in with the test runner.
        *("*.[Ee][Gg][Gg]-[Ii][Nn][Ff][Oo]", "*.[Dd][Ii][Ss][Tt]-[Ii][Nn][Ff][Oo]"),
        *("*.egg", "*.egg-link", ".eggs/"),
    ),
    mixed={
        "pyproject.toml": TomlKeys(
            ("tool", "pytest"), ("tool", "coverage"), ("project", "entry-points", "pytest11")
        ),
        "setup.cfg": IniSections("tool:pytest", "pytest", "coverage:run", "coverage:report"),
    },
    languages={".py": "python", ".pyi": "python", ".pyx": "python"},
    unnamed_tests=(_is_named_in_settings,),
    plain_modules=(_is_in_a_package,),
    imports=(imports.imports,),
    named_by_folder=("__init__.py",),
    uses=(imports.use,),
    test_libraries=(
        rb"^(from|import) +(pytest|unittest|mock|factory|model_bakery|hypothesis|django\.test)\b",
        rb"^(class Test[A-Z_]\w*:|def test_\w*\(\):)",
    ),
)
