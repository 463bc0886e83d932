"""Migrate a Django project's test databases once for a base commit, and not once for each run."""

import posixpath
import re
import shlex
from collections.abc import Collection

from env_recipes.ecosystems.files import join
from env_recipes.ecosystems.python.manifests import Manifests
from env_recipes.ecosystems.python.suite import Suite
from env_recipes.preparation import leaving_no_files
from env_recipes.sandboxes.base import JOB, PROJECT, SERVICE_DATA, WORKSPACE

# Fewer are applied in about the time that a copy takes to check.
_FEWEST_MIGRATIONS = 20
_MIGRATION = re.compile(r"(^|/)migrations/\d\w*\.py$")
_TEST = """\
from django.test import TestCase


class TestWarmUp(TestCase):
    databases = "__all__"

    def test_nothing(self):
        pass
"""


def warm_up_file(base: Manifests, suite: Suite, locked: Collection[str]) -> str | None:
    """Where to put a test that makes the runner set up its databases; None where that gains nothing."""
    sets_them_up = suite.framework == "django" or (suite.framework == "pytest" and "pytest-django" in locked)
    if not sets_them_up or sum(map(bool, map(_MIGRATION.search, base.paths))) < _FEWEST_MIGRATIONS:
        return None
    conftests = [join(base.root, path) for path in base.paths if posixpath.basename(path) == "conftest.py"]
    beside = min(conftests, key=len) if conftests and suite.framework == "pytest" else join(suite.folder, "-")
    return join(posixpath.dirname(beside), "test_fixmill_warm_up.py")


def install_hook() -> str:
    """The copies lie with the services' data, so that a step which empties those also removes them."""
    line = f"import _migrated; _migrated.install({f'{SERVICE_DATA}/django'!r}, {f'{WORKSPACE}/'!r})"
    return (
        f"site=$(echo {PROJECT}/venv/lib/python3*/site-packages) && cp {JOB}/migrated.py $site/_migrated.py\n"
        f"echo {shlex.quote(line)} >$site/_migrated.pth"
    )


def warm_up(file: str, run_it: str) -> str:
    """If it fails, each run of the tests migrates, and shows why that fails."""
    write = f"printf %s {shlex.quote(_TEST)} >{shlex.quote(join(WORKSPACE, file))}"
    script = f"(export FIXMILL_WARM_UP=1; {write} && {run_it}) || true"
    return f"echo 'Migrating the test databases'\n{leaving_no_files(script)}"
