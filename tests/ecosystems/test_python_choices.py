"""What is decided about a Python project from its files and its CI, before anything is run."""

import json

import pytest

from env_recipes.ecosystems.python.recipe import RECIPE
from env_recipes.recipe import BuildProblem
from tests.ecosystems.python_fixes import fix_of

MANAGE = "from django.core.management import execute_from_command_line\n"
WSGI = "from django.core.wsgi import get_wsgi_application\n"
RUNTESTS = "import django\nfrom django.test.utils import get_runner\n"


def resolved(subject, repairs=()):
    """With a resolver that pins nothing, so the lock is what was asked for."""

    def ask(question):
        assert question.step == "resolve", "It was taken for a package."
        excluded = question.files["excluded.txt"].split()
        asked = (question.files["wanted.txt"] + question.files["optional.txt"]).splitlines()
        return {"lock.txt": b"\n".join(line for line in asked if line.split(b"=")[0] not in excluded)}

    return RECIPE.resolve(subject, repairs, ask)


def locked(environment):
    return set(environment.locks["requirements.txt"].split()) - {"pytest"}


@pytest.mark.parametrize(
    ("files", "tests", "commands", "usage"),
    [
        ({"manage.py": "from flask.cli import FlaskGroup"}, "tests/test_a.py", [], "`python -m pytest`"),
        ({"manage.py": MANAGE}, "shop/tests.py", [], "`python manage.py test`"),
        ({"site/manage.py": MANAGE}, "site/shop/tests.py", [], "`python manage.py test` in `site`"),
        ({"runtests.py": RUNTESTS}, "tests/test_a.py", [], "`python runtests.py`"),
        (
            {"tox.ini": "[testenv]\ncommands = python -m django test --settings=tests.base {posargs}"},
            "tests/test_a.py",
            [],
            "`python -m django test --settings=tests.base`",
        ),
        (
            {"tox.ini": "[testenv]\nsetenv =\n  DJANGO_SETTINGS_MODULE = tests.base"},
            "tests/test_a.py",
            [],
            "`python -m django test`",
        ),
        (
            {"manage.py": MANAGE, "requirements.txt": "pytest-django"},
            "shop/tests.py",
            [],
            "`python -m pytest`",
        ),
        (
            {"src/manage.py": MANAGE},
            "src/shop/tests.py",
            ["python src/manage.py test src/ --parallel --settings ci -v 2"],
            "`python src/manage.py test src/ --settings=ci`",
        ),
        (
            {"ci.ini": "[pytest]"},
            "tests/test_a.py",
            ["pytest -n auto --cov=shop -c ci.ini --ds=shop.ci -k 'not slow'"],
            "`python -m pytest -c ci.ini --ds=shop.ci`",
        ),
    ],
)
def test_the_runner_is_known_by_evidence(files, tests, commands, usage):
    environment = resolved(fix_of(files, [tests], commands))
    assert RECIPE.steps(environment).runner.usage() == f"Run the tests with {usage}."


def test_settings_that_a_variable_names_are_set_for_the_tests():
    environment = resolved(fix_of({}, variables={"DJANGO_SETTINGS_MODULE": "shop.ci"}))
    assert RECIPE.steps(environment).variables["DJANGO_SETTINGS_MODULE"] == "shop.ci"


GROUPS = """
    [project]
    name = "shop"
    dependencies = ["django"]
    optional-dependencies = {mail = ["anymail"]}
    [dependency-groups]
    dev = ["ipdb"]
    search = ["whoosh"]
"""


@pytest.mark.parametrize(
    ("command", "more"),
    [
        ("uv sync --group search", {"whoosh"}),
        ("uv sync --all-extras", {"anymail"}),
        ("pip install -U pip coveralls tblib -r ci/more.txt", {"tblib", "six"}),
    ],
)
def test_what_ci_installs_is_installed(command, more):
    subject = fix_of({"pyproject.toml": GROUPS, "ci/more.txt": "six"}, commands=[command])
    assert locked(resolved(subject)) == {"django", "ipdb", *more}


def test_the_python_is_one_that_ci_tests_with():
    assert resolved(fix_of({}, versions={"python": ["3.9", "3.10", "pypy3.11"]})).tools[0] == "python=3.10"


def test_a_site_is_not_built_as_a_package_until_it_asks_for_its_metadata():
    subject = fix_of(
        {
            "pyproject.toml": f"{GROUPS}[build-system]\nrequires = []",
            "manage.py": MANAGE,
            "shop/wsgi.py": WSGI,
        }
    )
    assert "build_system" not in resolved(subject).options
    assert RECIPE.next_repair(subject, [], BuildProblem("tests", "PackageNotFoundError: shop")) == "packaged"


def test_what_must_be_compiled_is_left_out_until_a_test_needs_it():
    subject = fix_of({"requirements.txt": "uwsgi==2.0.23\nmysqlclient\npsycopg2==2.9.9\npsycopg[c]==3.1"})
    environment = resolved(subject)
    assert locked(environment) == {"psycopg2-binary==2.9.9", "psycopg[binary]==3.1"}
    assert environment.options["left_out"] == "mysqlclient psycopg2 uwsgi"

    repair = RECIPE.next_repair(subject, [], BuildProblem("tests", "Error loading MySQLdb module."))
    repaired = resolved(subject, [repair])
    assert "mysqlclient" in locked(repaired) and "mysql-devel" in repaired.tools


@pytest.mark.parametrize(
    ("pin", "installed"),
    [
        *((pin, "==2.7.7") for pin in ("==2.6.2", "==2.7.3.2", "<2.7", "==2.6.*", "~=2.6.1", "<2.7.4")),
        *((pin, pin) for pin in ("==2.7.4", "==2.7.*", "~=2.6", ">=2.5")),
    ],
)
def test_a_psycopg2_from_before_its_binary_wheel_gets_the_nearest_series(pin, installed):
    assert locked(resolved(fix_of({"requirements.txt": f"psycopg2{pin}"}))) == {f"psycopg2-binary{installed}"}


def test_only_tests_that_use_playwright_get_a_browser():
    files = {
        "requirements.txt": "playwright",
        "e2e/helpers.py": "from playwright.sync_api import sync_playwright",
        "e2e/test_b.py": "from e2e.helpers import open_page",
    }
    assert "browser" in resolved(fix_of(files, ["e2e/test_b.py"])).options
    assert "browser" not in resolved(fix_of(files)).options


def test_named_scripts_of_the_projects_tools_are_kept_for_agents():
    files = {
        "Pipfile": '[scripts]\ncheck = "pytest -x"',
        "pyproject.toml": '[tool.pdm.scripts]\nunit.cmd = ["pytest", "a b"]\nall.composite = ["unit -x"]',
    }
    assert json.loads(resolved(fix_of(files)).options["launchers"]) == {
        "uv": {},
        "pdm": {"unit": "pytest 'a b'", "all": "pdm run unit -x"},
        "pipenv": {"check": "pytest -x"},
    }
