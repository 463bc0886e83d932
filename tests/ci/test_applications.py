"""An application is proved and graded with what its CI says, and with no recipe."""

import pytest

from tests.ecosystems.conformance import write
from tests.support.cli import Fixmill
from tests.support.repos import Repo

WORKFLOW = """
    on: push
    jobs:
      test:
        container: python:3.12
        services:
          db:
            image: postgres
            env: {POSTGRES_USER: clerk, POSTGRES_PASSWORD: secret, POSTGRES_DB: shop}
          cache: {image: redis}
          mail: {image: axllent/mailpit}
        env: {DB_HOST: db}
        steps:
          - run: uv sync && npm install
          - run: npm run build
          - run: make test
          - run: curl -T report.xml https://example.com
"""
SETTINGS = """
    import os

    INSTALLED_APPS = ["shop"]
    LOGIN = {"HOST": os.environ["DB_HOST"], "USER": "clerk", "PASSWORD": "secret", "NAME": "shop"}
    DATABASES = {"default": {"ENGINE": "django.db.backends.postgresql", **LOGIN}}
    EMAIL_HOST, EMAIL_PORT = "mail", 1025
"""
TESTS = """\
import pathlib, smtplib, socket

from django.db import connection
from django.test import TestCase


def rows(query):
    with connection.cursor() as cursor:
        cursor.execute(query)
        return cursor.fetchall()


class Shop(TestCase):
    def test_services(self):
        smtplib.SMTP("mail", 1025).sendmail("a@example.com", ["b@example.com"], "Subject: Hi\\n\\nHello")
        with socket.create_connection(("cache", 6379)) as cache:
            cache.sendall(b"PING\\r\\n")
            self.assertEqual(cache.recv(5), b"+PONG")
"""
NEW_TESTS = """
    def test_price(self):
        self.assertEqual(rows("select price from goods"), [(5,)])

    def test_style(self):
        self.assertIn("GREEN", pathlib.Path("../static/site.css").read_text())
"""
BUILD = "const fs = require('fs'); fs.mkdirSync('static', {recursive: true})\n"
BUILD += "fs.writeFileSync('static/site.css', fs.readFileSync('site.css', 'utf8').toUpperCase())\n"


def migration(number, sql):
    after = [("shop", f"{number - 1:04}_step")] * (number > 1)
    text = "from django.db import migrations\n\n\nclass Migration(migrations.Migration):\n"
    text += f"    dependencies = {after}\n    operations = [migrations.RunSQL({sql!r})]\n"
    return f"server/shop/migrations/{number:04}_step.py", text


FIRST = "create table goods as select 4 as price; create table made as select now() as at"
FILES = {
    ".github/workflows/ci.yml": WORKFLOW,
    ".gitignore": "static\n",
    "Makefile": b"test:\n\tcd server && uv run manage.py test\n",
    "pyproject.toml": '[project]\nname = "shop"\ndependencies = ["django", "psycopg2", "uwsgi"]\n',
    "package.json": '{"name": "front", "scripts": {"build": "node build.js"}}',
    "build.js": BUILD,
    "site.css": "red",
    "server/manage.py": """
        import os, sys
        from django.core.management import execute_from_command_line
        os.environ["DJANGO_SETTINGS_MODULE"] = "settings"
        execute_from_command_line(sys.argv)
    """,
    "server/settings.py": SETTINGS,
    "server/shop/__init__.py": "",
    "server/shop/migrations/__init__.py": "",
    "server/shop/tests.py": TESTS,
    **dict(migration(number, FIRST if number == 1 else "select 1") for number in range(1, 21)),
}
RAISE_PRICE = migration(21, "update goods set price = 5")
RESTYLE = "echo 'dark green' >site.css\n"


def bench_of(folder, sandbox, files, fix, code=0):
    repo = Repo(folder / "project")
    repo.commit("Start", files)
    repo.commit("Charge five for goods, and show them in green", fix)
    fixmill = Fixmill(folder / "bench")
    fixmill("build", repo.path, "--all-changes", "--statement", "commit", "--sandbox", sandbox, code=code)
    (task,) = fixmill.json("tasks")
    return fixmill, fixmill.json("show", task["id"])


@pytest.mark.docker_in_matrix
class TestShop:
    @pytest.fixture(scope="class")
    @classmethod
    def shop(cls, tmp_path_factory, sandbox_name):
        fix = dict([RAISE_PRICE]) | {"site.css": "green", "server/shop/tests.py": TESTS + NEW_TESTS}
        return bench_of(tmp_path_factory.mktemp("shop"), sandbox_name, FILES, fix)

    def test_it_is_proved_at_the_first_try(self, shop):
        fixmill, task = shop
        assert task["fail_to_pass"] == ["shop.tests.Shop.test_price", "shop.tests.Shop.test_style"]
        assert (task["pass_to_pass"], task["repairs"]) == (["shop.tests.Shop.test_services"], [])
        shown = fixmill("show", task["id"]).stdout
        assert ".github/workflows/ci.yml, job test" in shown and "prepares: npm run build" in shown

    def test_the_teams_commands_work_on_databases_that_were_migrated_once(self, shop):
        fixmill, _ = shop
        probe = f"{TESTS}\n    def test_when(self):\n        print('made', rows('select at from made'))\n"
        script = write("server/shop/tests.py", probe) + "uv sync && npm run build && make test && make test"
        attempt = fixmill.attempt(script, "--include-held")
        log = fixmill.evidence(attempt, "agent.log")
        first, second = (line.strip(".") for line in log.splitlines() if "made [" in line)
        assert first == second and "agent_exit_code" not in attempt["flags"], log
        assert attempt["verdict"] == "fail"

    @pytest.mark.parametrize(
        "migrating",
        [migration(21, "update goods set price = price + 1"), migration(1, FIRST.replace("4", "5"))],
        ids=["a new migration", "an edited one"],
    )
    def test_a_submission_is_graded_with_its_own_migrations_and_assets(self, shop, migrating):
        assert shop[0].attempt(write(*migrating) + RESTYLE, "--include-held")["verdict"] == "pass"

    def test_a_built_asset_does_not_stand_in_for_its_source(self, shop):
        script = write(*RAISE_PRICE) + "echo blue >site.css; echo GREEN >static/site.css"
        assert shop[0].attempt(script, "--include-held")["verdict"] == "fail"


def test_an_app_may_have_the_name_of_a_module_that_django_imports(tmp_path, any_sandbox):
    tests = "import secrets, unittest\n\n\nclass Keys(unittest.TestCase):\n    def test_size(self):\n"
    tests += "        self.assertEqual(secrets.SIZE, {})\n"
    finds_apps = "sys.path.insert(0, os.path.join(sys.path[0], 'apps'))"
    app = "from hmac import compare_digest\nfrom random import choice\n\nSIZE = {}\n"
    files = {
        "requirements.txt": "django\n",
        "server/manage.py": FILES["server/manage.py"].replace("os, sys", f"os, sys; {finds_apps}"),
        "server/settings.py": 'INSTALLED_APPS = ["secrets"]\n',
        "server/apps/secrets/__init__.py": app.format(1),
        "server/apps/secrets/tests.py": tests.format(1),
        ".github/workflows/ci.yml": "jobs: {test: {steps: [{run: python server/manage.py test secrets}]}}",
    }
    fix = {"server/apps/secrets/__init__.py": app.format(2), "server/apps/secrets/tests.py": tests.format(2)}
    _, task = bench_of(tmp_path, any_sandbox, files, fix)
    assert (task["fail_to_pass"], task["repairs"]) == (["secrets.tests.Keys.test_size"], [])


WRONG, RIGHT = "def add(a, b):\n    return a - b\n", "def add(a, b):\n    return a + b\n"
SUM = "import tally\n\n\ndef test_sum():\n    assert tally.add(1, 2) == 3\n"


def test_mysql_has_its_logins_and_time_zones(tmp_path, any_sandbox):
    pipeline = """
        variables: {MYSQL_USER: clerk, MYSQL_PASSWORD: "it's", MYSQL_DATABASE: shop}
        test: {services: ["mysql:8.4"], script: [pip install pymysql cryptography, pytest]}
    """
    test = """
import pymysql, pytest, tally

def test_sum():
    with pytest.raises(pymysql.OperationalError):
        pymysql.connect(host="mysql", user="clerk", password="wrong")
    cursor = pymysql.connect(host="mysql", user="clerk", password="it's", database="shop").cursor()
    cursor.execute("select hour(convert_tz('2024-01-01 02:00', 'UTC', 'Europe/Paris'))")
    assert cursor.fetchone() == (tally.add(1, 2),)
"""
    files = {".gitlab-ci.yml": pipeline, "tally.py": WRONG}
    _, task = bench_of(tmp_path, any_sandbox, files, {"tally.py": RIGHT, "tests/test_add.py": test})
    assert task["fail_to_pass"] == ["tests/test_add.py::test_sum"]


def test_a_dependency_that_cannot_be_fetched_is_the_first_cause(tmp_path, any_sandbox):
    files = {"requirements.txt": f"ledger @ git+file://{tmp_path}/gone\n", "tally.py": WRONG}
    files[".gitlab-ci.yml"] = "test: {script: [pip install -r requirements.txt, pytest]}"
    fix = {"tally.py": RIGHT, "tests/test_add.py": f"import ledger\n{SUM}"}
    _, task = bench_of(tmp_path, any_sandbox, files, fix, code=3)
    assert task["reason"] == "unreachable_dependency" and "ledger" in task["detail"]
    assert task["origins"]["tests: pytest"] == ".gitlab-ci.yml, job test"


def test_playwright_drives_a_browser_in_the_sandbox(tmp_path, any_sandbox):
    test = """
        import pathlib
        from playwright.sync_api import sync_playwright

        def test_sum():
            with sync_playwright() as playwright:
                page = playwright.chromium.launch().new_page()
                page.goto(pathlib.Path("page.html").resolve().as_uri())
                assert page.inner_text("body") == "3"
    """
    page = "<body><script>document.write(1 - 2)</script>"
    files = {"requirements.txt": "playwright\n", "page.html": page}
    fix = {"page.html": page.replace("-", "+"), "e2e/test_page.py": test}
    _, task = bench_of(tmp_path, any_sandbox, files, fix)
    assert task["fail_to_pass"] == ["e2e/test_page.py::test_sum"]


def test_a_front_end_that_cannot_be_installed_is_left_out(tmp_path, any_sandbox):
    package = (
        '{"scripts": {"build": "x"}, "dependencies": {"x": "file:../../gone"}, "engines": {"node": "1"}}'
    )
    files = {"web/package.json": package, "web/package-lock.json": "{", "tally.py": WRONG}
    _, task = bench_of(tmp_path, any_sandbox, files, {"tally.py": RIGHT, "tests/test_add.py": SUM})
    assert task["fail_to_pass"] == ["tests/test_add.py::test_sum"]


def test_a_fix_with_tests_on_both_sides_gets_one_verdict(tmp_path, any_sandbox):
    add = "module.exports = (a, b) => a - b\n"
    test = "require('node:test')('sum', () => require('assert').equal(require('./add')(1, 2), 3))\n"
    package = '{"name": "web", "scripts": {"test": "node --test"}}'
    files = {"tally.py": WRONG, "web/package.json": package, "web/add.js": add}
    fix = {"tally.py": RIGHT, "tests/test_add.py": SUM, "web/add.js": add.replace("-", "+")}
    fixmill, task = bench_of(tmp_path, any_sandbox, files, fix | {"web/add.test.js": test})
    assert len(task["fail_to_pass"]) == 2
    assert (
        fixmill.attempt("sed -i 's/a - b/b + a/' tally.py web/add.js", "--include-held")["verdict"] == "pass"
    )
    assert fixmill.attempt("sed -i 's/a - b/b + a/' tally.py", "--include-held")["verdict"] == "fail"
