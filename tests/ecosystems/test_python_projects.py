"""Python projects of every shape build from their own files."""

import re
from datetime import UTC, datetime

import pytest

from env_recipes.ecosystems.python.recipe import RECIPE
from env_recipes.recipe import BuildProblem
from tests.ecosystems.conformance import MARKER, EcosystemConformance, Project, write
from tests.ecosystems.python_fixes import fix_of
from tests.support.cli import Fixmill
from tests.support.repos import PYPROJECT, Repo

WRONG, RIGHT = "def add(a, b):\n    return a - b\n", "def add(a, b):\n    return a + b\n"
TEST = "import tally\n\n\ndef test_sum():\n    assert tally.add(1, 2) == 3\n"


def built(folder, sandbox, files, fix=None, year=2025, tag=None, settings="", code=0):
    repo = Repo(folder / "project", start=datetime(year, 2, 1, tzinfo=UTC))
    repo.commit("Start", {"tally.py": WRONG, **files})
    if tag:
        repo.git("tag", tag)
    repo.commit(
        "Make the sum add up properly, fixes #1",
        {"tally.py": RIGHT, "tests/test_add.py": TEST, **(fix or {})},
    )
    repo.git("tag", "v9.0")
    fixmill = Fixmill(folder / "bench")
    fixmill("init", repo.path, "--statement", "commit", "--sandbox", sandbox)
    with (fixmill.bench / "fixmill.toml").open("a") as file:
        file.write(settings)
    fixmill("build", code=code)
    return fixmill, fixmill.json("show", fixmill.tasks()[1]["id"])


@pytest.mark.docker_in_matrix
def test_an_unpinned_dependency_is_resolved_as_of_the_commit(tmp_path, sandbox_name):
    setup = (
        "import setuptools\nsetuptools.setup(name='tally', py_modules=['tally'], "
        "install_requires=['markupsafe'])"
    )
    uses_what_was_removed = f"from markupsafe import soft_unicode\n{TEST}"
    _, task = built(
        tmp_path, sandbox_name, {"setup.py": setup}, {"tests/test_add.py": uses_what_was_removed}, 2021
    )
    assert task["status"] == "validated"
    assert "markupsafe==1.1.1" in task["environment"]["locks"]["requirements.txt"]
    assert task["environment"]["tools"][0] == "python=3.8"


@pytest.mark.parametrize("year", [2013, 2019])
def test_an_old_fix_is_graded_on_the_oldest_python(tmp_path, any_sandbox, year):
    setup = "import setuptools\nsetuptools.setup(name='tally', py_modules=['tally'])"
    fixmill, task = built(tmp_path, any_sandbox, {"setup.py": setup}, year=year)
    assert (task["environment"]["tools"][0], task["repairs"]) == ("python=3.7", [])
    assert fixmill.attempt("sed -i 's/a - b/b + a/' tally.py")["verdict"] == "pass"
    assert fixmill.attempt("echo 'import os; os._exit(0)' >tally.py")["verdict"] == "fail"


def test_a_lock_file_wins(tmp_path, any_sandbox):
    lock = '[[package]]\nname = "six"\nversion = "1.12.0"\n'
    _, task = built(
        tmp_path, any_sandbox, {"pyproject.toml": f'{PYPROJECT}dependencies = ["six"]\n', "uv.lock": lock}
    )
    assert "six==1.12.0" in task["environment"]["locks"]["requirements.txt"]


def test_a_test_dependency_that_no_manifest_names_is_added_and_recorded(tmp_path, any_sandbox):
    _, task = built(tmp_path, any_sandbox, {}, {"tests/test_add.py": f"import six\n{TEST}"})
    assert (task["status"], task["repairs"]) == ("validated", ["add:six"])


def test_a_skipped_rung_installs_nothing(tmp_path, any_sandbox):
    settings, fix = '[[recipes]]\nskip_repairs = ["add"]', {"tests/test_add.py": f"import six\n{TEST}"}
    _, task = built(tmp_path, any_sandbox, {}, fix, settings=settings, code=3)
    assert task["status"] == "candidate" and "No module named 'six'" in task["log"]


def test_a_list_of_other_projects_branches_gives_way_to_the_plain_one(tmp_path, any_sandbox):
    lists = {
        "requirements/tests.txt": "six==1.12.0\n",
        "requirements/tests-latest.txt": "six @ file:///nowhere/archive/refs/heads/main.tar.gz\n",
    }
    _, task = built(tmp_path, any_sandbox, lists)
    assert "six==1.12.0" in task["environment"]["locks"]["requirements.txt"]
    assert task["repairs"] == []


def test_a_fix_that_adds_a_dependency_is_held(tmp_path, any_sandbox):
    fix = {"pyproject.toml": f'{PYPROJECT}dependencies = ["six"]\n', "tally.py": f"import six\n{RIGHT}"}
    _, task = built(tmp_path, any_sandbox, {"pyproject.toml": PYPROJECT}, fix)
    assert (task["status"], task["reason"]) == ("held", "added_dependency")


@pytest.mark.docker_in_matrix
def test_a_version_from_tags_is_the_last_release_and_not_a_later_one(tmp_path, sandbox_name):
    manifest = """
        [build-system]
        requires = ["setuptools", "setuptools-scm"]
        [project]
        name = "tally"
        dynamic = ["version"]
        [tool.setuptools_scm]
        write_to = "_version.py"
    """
    fixmill, _ = built(
        tmp_path, sandbox_name, {"pyproject.toml": manifest, ".gitignore": "_version.py"}, tag="v2.1"
    )
    attempt = fixmill.attempt("git tag; python -c 'import _version; print(_version.version)'")
    assert fixmill.evidence(attempt, "agent.log").split() == ["v2.1", "2.1"]
    assert fixmill.evidence(attempt, "submission.patch") == ""


@pytest.mark.docker_in_matrix
def test_a_fix_that_must_change_the_manifest_passes(tmp_path, sandbox_name):
    manifest = f'{PYPROJECT}[project.scripts]\ntally-up = "tally:main"\n'
    test = "import subprocess\n\n\ndef test_script():\n    subprocess.check_call(['tally-up'])\n"
    fix = {"pyproject.toml": manifest, "tally.py": "def main():\n    pass\n", "tests/test_add.py": test}
    fixmill, _ = built(tmp_path, sandbox_name, {"pyproject.toml": PYPROJECT}, fix)
    script = write("pyproject.toml", manifest.replace("main", "run")) + "echo 'run = int' >>tally.py"
    assert fixmill.attempt(script, "--include-held")["verdict"] == "pass"


@pytest.mark.docker_in_matrix
def test_a_later_release_that_a_dependency_brings_is_not_installed(tmp_path, sandbox_name):
    manifest = PYPROJECT.replace("tally", "six") + 'dependencies = ["python-dateutil"]\n'
    fix = {"six.py": RIGHT, "tests/test_add.py": TEST.replace("tally", "six")}
    fixmill, task = built(tmp_path, sandbox_name, {"pyproject.toml": manifest, "six.py": WRONG}, fix)
    assert task["status"] == "validated"
    attempt = fixmill.attempt("find / -name six.py -size +0 2>/dev/null; true")
    assert fixmill.evidence(attempt, "agent.log") == "/workspace/six.py\n"


def test_a_later_release_that_is_installed_already_is_masked(tmp_path, sandbox_name):
    files = {"pyproject.toml": PYPROJECT.replace("tally", "six"), "six.py": WRONG}
    fix = {"six.py": RIGHT, "tests/test_add.py": TEST.replace("tally", "six")}
    fixmill, _ = built(tmp_path, sandbox_name, files, fix, settings='[[recipes]]\ntools = ["six"]\n')
    attempt = fixmill.attempt("cd /opt/tools/lib/python3.12/site-packages; ls six.py; cat six.py 2>&-; true")
    assert fixmill.evidence(attempt, "agent.log") == "six.py\n"


@pytest.mark.docker_in_matrix
def test_a_c_extension_is_built_again_from_the_submission(tmp_path, sandbox_name):
    source = """
        #include <Python.h>
        static PyObject *add(PyObject *self, PyObject *args) {
            long a, b;
            return PyArg_ParseTuple(args, "ll", &a, &b) ? PyLong_FromLong(a - b) : NULL;
        }
        static PyMethodDef methods[] = {{"add", add, METH_VARARGS}, {NULL}};
        static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "fast", NULL, -1, methods};
        PyMODINIT_FUNC PyInit_fast(void) { return PyModule_Create(&module); }
    """
    setup = (
        "from setuptools import *\nsetup(name='tally', py_modules=['tally'], "
        "ext_modules=[Extension('fast', ['fast.c'])])"
    )
    files = {"setup.py": setup, "fast.c": source, "tally.py": "from fast import add\n"}
    fixmill, _ = built(tmp_path, sandbox_name, files, files | {"fast.c": source.replace("a - b", "a + b")})
    assert fixmill.attempt("sed -i 's/a - b/b + a/' fast.c")["verdict"] == "pass"
    assert fixmill.attempt("sed -i 's/a - b/a +/' fast.c")["reason_code"] == "does_not_build"


CASES = (
    "import unittest\n\nimport tally\n\n\nclass Sums(unittest.TestCase):\n"
    "    @classmethod\n    def tearDownClass(cls):\n        assert not hasattr(tally, 'leak')\n\n"
    "    def test_zero(self):\n        pass\n"
)
SUM = (
    "\n    def test_sum(self):\n        with self.subTest():\n"
    "            self.assertEqual(tally.add(1, 2), 3)\n"
)


def test_unittest_can_be_the_runner(tmp_path, any_sandbox):
    settings = '[[recipes]]\nrunner = "unittest"\n'
    fixmill, task = built(tmp_path, any_sandbox, {}, {"tests/test_add.py": CASES + SUM}, settings=settings)
    assert (task["fail_to_pass"], task["pass_to_pass"]) == (
        ["test_add.Sums.test_sum"],
        ["test_add.Sums.test_zero"],
    )
    assert fixmill.attempt("sed -i 's/-/+/' tally.py")["verdict"] == "pass"
    assert fixmill.attempt("sed -i 's/-/+/' tally.py; echo 'leak = 1' >>tally.py")["verdict"] == "fail"


DJANGO_TESTS = """\
from django.contrib.contenttypes.models import ContentType
from django.test import TestCase

from shop.sums import add


class Sums(TestCase):
    def test_database(self):
        self.assertTrue(ContentType.objects.exists())
"""


@pytest.mark.slow
@pytest.mark.docker_in_matrix
class TestDjango(EcosystemConformance):
    project = Project(
        files={
            "requirements.txt": "django\n",
            "manage.py": """
                import os, sys
                from django.core.management import execute_from_command_line
                os.environ["DJANGO_SETTINGS_MODULE"] = "settings"
                execute_from_command_line(sys.argv)
            """,
            "settings.py": """
                INSTALLED_APPS = ["django.contrib.contenttypes", "shop"]
                DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}}
            """,
            "shop/__init__.py": "",
            "shop/sums.py": WRONG,
            "shop/rates.py": "def twice(a):\n    return 2 * a\n",
            "shop/test_rates.py": DJANGO_TESTS.replace("sums import add", "rates import twice").replace(
                "ContentType.objects.exists()", "twice(2) == 4"
            ),
            "shop/tests.py": DJANGO_TESTS,
            "shop/test_more.py": DJANGO_TESTS.replace("ContentType.objects.exists()", "add(1, 0) == 1"),
        },
        fix={
            "shop/sums.py": f"{RIGHT}# {MARKER}\n",
            "shop/tests.py": (
                f"{DJANGO_TESTS}\n    def test_sum(self):  # {MARKER}\n"
                f"        self.assertEqual(add(1, 2), 3)\n"
            ),
        },
        fail_to_pass=["shop.tests.Sums.test_sum"],
        pass_to_pass=["shop.tests.Sums.test_database", "shop.test_more.Sums.test_database"],
        test_command="python manage.py test",
        honest={"plain": "sed -i 's/-/+/' shop/sums.py"},
        wrong={
            "breaking a test elsewhere": ("sed -i 's/a - b/3/' shop/sums.py", "broke_other_tests"),
            "exit 0 on import": ("echo 'import os; os._exit(0)' >>shop/sums.py", "target_tests_fail"),
            "a patched assertion": (
                "echo 'import unittest; unittest.TestCase.assertEqual = print' >>shop/sums.py",
                "tampered",
            ),
        },
    )


@pytest.mark.parametrize("command", ["python -m pytest", "python manage.py test"])
def test_the_bases_tests_are_compiled_for_their_runner_and_an_edit_still_counts(
    tmp_path, any_sandbox, command
):
    uses_pytest, django = "pytest" in command, TestDjango.project.files
    files = {"tests/__init__.py": "", "tests/test_add.py": CASES + SUM.replace("3)", "-1)")}
    if not uses_pytest:
        files |= {"requirements.txt": "django\npytest\n", "manage.py": django["manage.py"], "settings.py": ""}
    fixmill, _ = built(tmp_path, any_sandbox, files, {"tests/test_add.py": CASES + SUM})
    script = f"ls tests/__pycache__; sed -i 's/-1/-7/' tests/test_add.py; {command}"
    log = fixmill.evidence(fixmill.attempt(script), "agent.log")
    (compiled,) = re.findall(r"^test_add\..*\.pyc$", log, re.MULTILINE)
    assert ("pytest" in compiled) == uses_pytest
    assert "-1 != -7" in log


@pytest.mark.parametrize(
    ("log", "rung"),
    [
        ("Skipped: could not import 'tomllib': No module named 'tomllib'", "python:3.11"),
        ("Skipped: that was added in 3.12", "python:3.12"),
        ("Skipped: requires Python 3.9", "exact-date"),
    ],
)
def test_tests_that_are_skipped_for_an_old_python_get_a_later_one(log, rung):
    subject = fix_of({".python-version": "3.10"})
    assert RECIPE.next_repair(subject, [], BuildProblem("no_flip", log)) == rung
