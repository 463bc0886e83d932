"""A commit's CI, Compose and example files give the recipe for its tests."""

import random
import textwrap

import pytest

from env_recipes.ci.expressions import filled
from env_recipes.ci.github import variants
from env_recipes.ci.recipes import recipes_from_ci
from env_recipes.preparation import Preparation, prepare_submission

WORKFLOW = ".github/workflows/ci.yml"
PROJECT = {
    "requirements.txt": "",
    "package.json": '{"scripts": {"build": "rollup -c"}}',
    "tests/test_a.py": "",
}


def read(files, tests=("tests/test_a.py",)):
    given = {
        path: text if isinstance(text, bytes) else textwrap.dedent(text).encode()
        for path, text in (PROJECT | files).items()
    }
    return recipes_from_ci(given, {path: given.get(path, b"") for path in tests})


def job(*lines, more=""):
    steps = "".join(f"      - run: {line}\n" for line in lines)
    return {WORKFLOW: f"on: push\njobs:\n  test:\n    runs-on: ubuntu-latest\n{more}    steps:\n{steps}"}


def prepared(recipe):
    return [step.command for step in recipe.settings.prepare]


FULL_JOB = """\
on: [push]
env:
  MODE: testing
jobs:
  test:
    runs-on: ${{ matrix.os }}
    strategy:
      matrix:
        os: [windows-latest, ubuntu-latest]
        python: ["3.11", "3.12"]
    services:
      db:
        image: postgres:16.2-alpine
        env: {POSTGRES_USER: shop, POSTGRES_PASSWORD: "p@ss", POSTGRES_DB: stock}
        ports: ["5433:5432"]
      search:
        image: elasticsearch:8
    steps:
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: sudo apt-get update && sudo apt-get install -y gettext
      - run: |
          pip install -r requirements.txt
          npm ci
          mkdir data
          npm run build
      - run: ruff check .
      - run: curl -X POST https://example.com/started
      - run: python -m pytest tests
        env:
          TOKEN: ${{ secrets.TOKEN }}
          DB_PORT: ${{ job.services.db.ports[5432] }}
      - run: ./deploy.sh
"""


def test_a_job_gives_versions_services_variables_packages_and_steps():
    (recipe,) = read({WORKFLOW: FULL_JOB})
    settings = recipe.settings
    assert settings.versions == {"python": ("3.11", "3.12")}
    assert settings.services == ("postgresql://shop:p%40ss@db:5433/stock?version=16",)
    assert (settings.test_variables["MODE"], settings.test_variables["DB_PORT"]) == ("testing", "5433")
    assert not settings.test_variables.get("TOKEN")
    assert settings.optional_packages == ("gettext",)
    assert prepared(recipe) == ["mkdir data", "npm run build"]
    assert settings.companions == ("package.json",)
    assert settings.commands == ("pip install -r requirements.txt", "npm ci", "pytest tests")
    assert {"not started: elasticsearch:8", "passed over: curl -X POST https://example.com/started"} <= set(
        recipe.origins
    )
    assert set(recipe.origins.values()) == {f"{WORKFLOW}, job test"}


@pytest.mark.parametrize(
    "saved",
    [FULL_JOB.replace("\n", "\r\n").encode(), FULL_JOB.encode("utf-8-sig"), FULL_JOB.rstrip().encode()],
    ids=["CRLF", "BOM", "no last newline"],
)
def test_a_workflow_reads_alike_however_it_was_saved(saved):
    assert read({WORKFLOW: saved}) == read({WORKFLOW: FULL_JOB})


def test_a_workflow_that_cannot_be_read_is_named():
    (recipe,) = read({WORKFLOW: FULL_JOB.replace("  ", "\t").encode()})
    assert recipe.origins == {f"not read: {WORKFLOW} is not valid YAML, or is over 500 kB": WORKFLOW}


def test_each_test_gets_the_job_that_runs_it():
    workflow = """
        on: push
        jobs:
          unit:
            steps: [{run: pytest}]
          browser:
            steps: [{run: npm run build}, {run: pytest tests/e2e}]
    """
    files = {WORKFLOW: workflow, "tests/e2e/test_b.py": ""}
    assert prepared(read(files)[0]) == []
    assert prepared(read(files, ["tests/e2e/test_b.py"])[0]) == ["npm run build"]


def test_a_variant_with_another_database_is_the_second_choice():
    workflow = """
        on: push
        jobs:
          test:
            strategy: {matrix: {db: [sqlite, mysql]}}
            steps:
              - {if: "matrix.db == 'mysql'", run: sudo systemctl start mysql.service}
              - {run: pytest, env: {DB: "${{ matrix.db }}"}}
    """
    first, second = (each.settings for each in read({WORKFLOW: workflow}))
    assert (first.services, first.test_variables["DB"]) == ((), "sqlite")
    assert (second.services, second.test_variables["DB"]) == (
        ("mysql://localhost:3306?root_password=root",),
        "mysql",
    )


def test_local_actions_and_workflows_are_followed_with_their_inputs():
    files = {
        WORKFLOW: "on: push\njobs:\n  a:\n    uses: ./.github/workflows/b.yml\n    with: {folder: media}\n",
        ".github/workflows/b.yml": """
            on: {workflow_call: {inputs: {folder: {default: wrong}}}}
            jobs:
              test:
                steps:
                  - {uses: ./.github/set-up, with: {name: "${{ inputs.folder }}"}}
                  - run: pytest
        """,
        ".github/set-up/action.yml": """
            inputs: {python: {default: "3.10"}}
            runs:
              steps:
                - {uses: actions/setup-python@v5, with: {python-version: "${{ inputs.python }}"}}
                - {run: "mkdir ${{ inputs.name }}", shell: bash}
        """,
    }
    (recipe,) = read(files)
    assert (prepared(recipe), recipe.settings.versions) == (["mkdir media"], {"python": ("3.10",)})
    assert recipe.origins["prepares: mkdir media"] == ".github/set-up/action.yml"


def test_a_makefile_is_followed_to_the_server_that_it_starts():
    makefile = b"PORT := 8080\ndata:\n\tmkdir -p data\ncheck: data\n\tpython serve.py &\n"
    makefile += b"\twhile ! nc -z localhost $(PORT); do sleep 1; done\n\tMODE=test pytest\n"
    (recipe,) = read(job("make check") | {"Makefile": makefile})
    assert prepared(recipe) == ["mkdir -p data"]
    assert [(each.command, each.port) for each in recipe.settings.servers] == [("python serve.py", 8080)]
    assert recipe.origins["MODE=test"] == "Makefile, target check"


def test_tox_and_shell_scripts_are_followed():
    files = {
        "tox.ini": "[testenv]\nsetenv =\n  pg: DB=postgres\n  my: DB=mysql\ncommands = ./check.sh\n",
        "check.sh": "#!/bin/sh\nset -e\ncp example.ini local.ini\npytest -c pytest.ini\n",
        "example.ini": "",
    }
    (recipe,) = read(job("tox -e py-pg") | files)
    assert recipe.settings.test_variables == {"DB": "postgres"}
    assert recipe.settings.prepare == (
        Preparation(command="cp example.ini local.ini", inputs=("/example.ini",)),
    )
    assert "pytest -c pytest.ini" in recipe.settings.commands


def test_gitlab_jobs_inherit_and_reach_services_by_name():
    pipeline = """
        include: [{local: /ci/base.yml}]
        variables: {POSTGRES_DB: shop, POSTGRES_USER: clerk}
        test:
          extends: .python
          services: [{name: "postgres:15", alias: db}, redis]
          script: [!reference [.python, before_script], pytest]
    """
    base = ".python:\n  image: python:3.11-slim\n  before_script: [mkdir -p logs]\n"
    settings = read({".gitlab-ci.yml": pipeline, "ci/base.yml": base})[0].settings
    assert settings.services == (
        "postgresql://clerk@db:5432/shop?version=15&host=postgres",
        "redis://redis:6379",
    )
    assert (settings.versions, settings.prepare[0].command) == ({"python": ("3.11",)}, "mkdir -p logs")


COMPOSE = """
    services:
      db: {image: "mariadb:11", ports: ["3307:3306"], environment: ["MARIADB_ROOT_PASSWORD=${ROOT:-top}"]}
      web: {build: ., environment: {DB_HOST: db}, depends_on: [db]}
"""


@pytest.mark.parametrize(
    ("lines", "port", "variables"),
    [
        (["docker compose up -d db", "pytest"], 3307, {}),
        (["docker compose run --rm web pytest"], 3306, {"DB_HOST": "db"}),
    ],
)
def test_a_compose_service_is_at_the_port_that_the_tests_see(lines, port, variables):
    settings = read(job(*lines) | {"compose.yaml": COMPOSE})[0].settings
    assert settings.services == (f"mysql://db:{port}?root_password=top",)
    assert settings.test_variables == variables


def test_docker_run_starts_a_service():
    lines = ["docker run -d -p 2525:1025 mailhog/mailhog", "docker run -d redis --requirepass s3", "pytest"]
    assert read(job(*lines))[0].settings.services == ("smtp://localhost:2525", "redis://:s3@localhost:6379")


def test_with_no_ci_the_devcontainer_is_read():
    settings = """{
        // A comment, and a comma too many.
        "dockerComposeFile": "../compose.yaml", "service": "web", "postCreateCommand": "mkdir uploads",
    }"""
    (recipe,) = read({".devcontainer/devcontainer.json": settings, "compose.yaml": COMPOSE})
    assert recipe.settings.services == ("mysql://db:3306?root_password=top",)
    assert (prepared(recipe), recipe.is_last_resort) == (["mkdir uploads"], False)


def test_an_example_of_variables_is_the_last_resort():
    (recipe,) = read({".env.example": "# Change it.\nexport SECRET_KEY='change me'\nEMPTY=\n"})
    assert (recipe.settings.test_variables, recipe.is_last_resort) == ({"SECRET_KEY": "change me"}, True)


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("matrix.db == 'PG' && 'yes' || 'no'", "yes"),
        ("format('{0}-{1}', matrix.db, 2)", "pg-2"),
        ("contains(fromJSON('[\"pg\"]'), matrix.db)", "true"),
        ("matrix.absent", ""),
    ],
)
def test_expressions(expression, value):
    assert filled(f"${{{{ {expression} }}}}", {"matrix": {"db": "pg"}}) == value


def test_a_matrix_has_its_exclusions_and_inclusions():
    matrix = {"a": ["1", "2", "3"], "exclude": [{"a": "2"}], "include": [{"a": "3", "b": "x"}, {"a": "4"}]}
    assert variants(matrix, {}) == [{"a": "1"}, {"a": "3", "b": "x"}, {"a": "4"}]


def test_files_that_call_themselves_or_swell_come_to_an_end():
    swelling = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(40))
    files = {
        "Makefile": b"A = $(A)$(A)\nall: all\n\t$(MAKE) all $(A)\n",
        "loop.sh": "./loop.sh; ./loop.sh; ./loop.sh",
        ".gitlab-ci.yml": f"include: .gitlab-ci.yml\n{swelling}t: {{extends: t, script: *a40}}\n",
    }
    assert (
        "pytest"
        in read(job("make", "./loop.sh", "true") | files | job("make", "pytest"))[0].settings.commands
    )


def test_a_damaged_workflow_never_raises():
    chance, lines = random.Random(0), FULL_JOB.splitlines()
    found = 0
    for _ in range(100):
        damaged, at = list(lines), chance.randrange(len(lines))
        key = damaged[at].partition(":")[0]
        damaged[at] = chance.choice(["", f"{key}: [1, {{}}]", f"{key}: 7", f"{key}:", f"{key}: ${{{{ ( }}}}"])
        found += any(each.settings.commands for each in read({WORKFLOW: "\n".join(damaged)}))
    assert found > 30


STEPS = [
    Preparation(command="first", inputs=("*.sql",), migrates=True),
    Preparation(command="second", inputs=("*.css",)),
    Preparation(command="third", inputs=()),
]


@pytest.mark.parametrize(
    ("changed", "again"),
    [("a.py", []), ("a.css", ["second", "third"]), ("a.sql", ["first", "second", "third"])],
)
def test_a_submission_repeats_only_the_steps_that_it_bears_on(changed, again):
    before, after = prepare_submission(STEPS, [changed])
    assert [step.command for step in STEPS if f"+ {step.command}" in after] == again
    assert ("services" in before) == ("first" in again)
