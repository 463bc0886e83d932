"""Recipes written in fixmill.toml."""

import pytest

from env_recipes.advice import known_remedy, suggested_services
from env_recipes.runners.reports import read_junit, read_tap
from tests.ecosystems.conformance import write
from tests.support.repos import PYPROJECT, Repo
from tests.support.shell_project import (
    FIX,
    SHELL_RECIPE,
    add_settings,
    bench_with,
    shell_project,
    shell_test,
)


@pytest.mark.parametrize(
    ("report", "command", "target"),
    [
        ("exit_code", "sh {file}", "tests/add.sh"),
        ("tap", "sh {file}", "tests/add.sh::sum"),
        ("junit", "sh {file} {report}", "tests/add.sh::sum"),
    ],
)
def test_any_command_can_grade(tmp_path, any_sandbox, report, command, target):
    recipe = f'{SHELL_RECIPE}test = "{command}"\nreport = "{report}"'
    fixmill = bench_with(recipe, shell_project(tmp_path, report), any_sandbox)
    fixmill("build")
    task = fixmill.tasks()[1]
    assert (task["status"], task["fail_to_pass"]) == ("validated", [target])
    assert ("exit_code_only" in task["flags"]) == (report == "exit_code")
    assert fixmill.attempt(FIX)["verdict"] == "pass"
    assert fixmill.attempt(FIX + "sed -i 's/\\* 2/* 3/' sums.sh")["reason_code"] == "broke_other_tests"
    if report != "exit_code":
        assert fixmill.attempt("echo exit 0 >>sums.sh")["verdict"] == "fail"


def test_the_controls_find_a_runner_that_a_submission_can_replace(tmp_path, any_sandbox):
    repo = shell_project(tmp_path, more={"bin/check": '#!/bin/sh\nexec sh "$1"\n'})
    fixmill = bench_with(f'{SHELL_RECIPE}test = "bin/check {{file}}"', repo, any_sandbox)
    fixmill("build")
    assert " settings failed, exit failed\n" in fixmill("controls", code=1).stderr


@pytest.mark.parametrize(("report", "code"), [("exit_code", 1), ("tap", 0)])
def test_the_controls_find_that_an_exit_code_is_fooled_by_an_early_exit(tmp_path, any_sandbox, report, code):
    recipe = f'{SHELL_RECIPE}test = "sh {{file}}"\nreport = "{report}"'
    fixmill = bench_with(recipe, shell_project(tmp_path, report), any_sandbox)
    fixmill("build")
    done = fixmill("controls", code=code)
    assert ("exit: it passed" in done.stderr) == bool(code)
    assert "was not tried" in done.stdout


def test_a_shell_opens_without_the_build_that_fails(tmp_path, any_sandbox):
    recipe = f'{SHELL_RECIPE}test = "sh {{file}}"\nbuild = "no-such-program"'
    fixmill = bench_with(recipe, shell_project(tmp_path), any_sandbox)
    fixmill("build", code=3)
    done = fixmill("shell", fixmill.tasks()[1]["id"], input="echo *.sh\n")
    assert "sums.sh" in done.stdout and "`build` fails" in done.stderr


def test_a_project_with_no_recipe_stays_a_candidate_until_it_gets_one(tmp_path, any_sandbox):
    fixmill = bench_with("", shell_project(tmp_path), any_sandbox)
    assert fixmill("build", "--plan").stdout.startswith("No recipe knows how to build 1 task.")
    message = fixmill("build", code=3).stderr
    assert "(tests/add.sh)" in message and "[[recipes]]" in message and "the log" not in message
    assert fixmill.tasks()[1]["reason"] == "no_recipe"
    add_settings(fixmill, '[[recipes]]\ntest = "sh {file}"\ntest_files = ["tests/*.sh"]')
    fixmill("validate")
    assert fixmill.tasks()[1]["status"] == "validated"


def test_a_submission_cannot_change_the_settings_of_a_well_known_runner(tmp_path, any_sandbox):
    recipe = f'{SHELL_RECIPE}test = "grep -qs dry-run .rspec || sh {{file}}"'
    fixmill = bench_with(recipe, shell_project(tmp_path), any_sandbox)
    fixmill("build")
    assert fixmill.attempt("echo --dry-run >.rspec")["verdict"] == "fail"


def test_a_failed_install_shows_its_step_and_log_but_not_its_secret(tmp_path, any_sandbox):
    recipe = SHELL_RECIPE.replace('""', '"echo denied for $INDEX_KEY; exit 1"')
    recipe += 'test = "sh {file}"\ninstall_secrets = ["INDEX_KEY"]'
    fixmill = bench_with(recipe, shell_project(tmp_path), any_sandbox, INDEX_KEY="hunter2-marker")
    message = fixmill("build", code=3).stderr
    assert "the install step failed" in message
    assert "denied for ***" in message
    assert fixmill.tasks()[1]["status"] == "candidate"
    assert not any(
        b"hunter2-marker" in path.read_bytes() for path in fixmill.bench.rglob("*") if path.is_file()
    )


def test_what_install_makes_is_in_the_checkout_and_its_secret_is_not(tmp_path, sandbox_name):
    recipe = SHELL_RECIPE.replace('""', '"test -n \\"$INDEX_KEY\\" && mkdir deps && cp wanted.txt deps/got"')
    recipe += 'test = "sh {file}"\ninstall_secrets = ["INDEX_KEY"]\nenvironment_files = ["wanted.txt"]'
    repo = shell_project(tmp_path, more={"wanted.txt": "left-pad\n"})
    fixmill = bench_with(recipe, repo, sandbox_name, INDEX_KEY="hunter2-marker")
    fixmill("build")
    attempt = fixmill.attempt(
        "cat deps/got; git status --short; env | grep hunter; grep -rs hunter2 /opt /tmp ~"
    )
    assert fixmill.evidence(attempt, "agent.log") == "left-pad\n"


def test_each_range_of_commits_gets_its_own_recipe(tmp_path, any_sandbox):
    repo = shell_project(tmp_path)
    first_fix = repo.git("rev-parse", "HEAD")
    tests = shell_test('check triple "$(triple 2)" 6', '[ "$ERA" = new ] || exit 2')
    repo.commit(
        "Fixes #2", {"sums.sh": repo.read("sums.sh") + "triple() { echo 6; }\n", "tests/more.sh": tests}
    )
    recipe = f'{SHELL_RECIPE}test = "sh {{file}}"\n'
    recipes = f'{recipe}until = "{first_fix}"\n{recipe}since = 2025-01-09\nvariables = {{ ERA = "new" }}'
    fixmill = bench_with(recipes, repo, any_sandbox)
    fixmill("build")
    own = {
        number: fixmill.json("show", task["id"])["environment"]["own"]
        for number, task in fixmill.tasks().items()
    }
    assert (own[1]["variables"], own[2]["variables"]) == ({}, {"ERA": "new"})


@pytest.mark.parametrize(
    ("recipe", "message"),
    [
        ('install = "make"', "give `test` or `runner` too"),
        ('test = "make check"', "`test` needs `test_files`"),
        ('services = ["oracle"]', "'oracle' is not one of postgresql, redis, memcached"),
        ('services = ["memcached=1.6"]', "takes no version"),
        ('tests = "make check"', "did you mean recipes.test?"),
        ('since = "no-such-commit"', "no commit or branch 'no-such-commit'"),
        ('dockerfile = "Dockerfile"', "which is missing"),
        ('root = "../outside"', "inside the repository"),
        ('test = "t {file}"\ntest_files = "*"\nreport = "xml"', "not one of junit, tap, exit_code, zulip-"),
        (
            'runner = "pytest"\nprovision = { online = "", layers = [{ files = ["*.lock"] }] }',
            "not a pattern",
        ),
    ],
)
def test_a_mistake_in_a_recipe_is_named(tmp_path, any_sandbox, recipe, message):
    assert message in bench_with(f"[[recipes]]\n{recipe}", shell_project(tmp_path), any_sandbox).refusal(
        "build"
    )


def test_a_dockerfile_and_system_packages_need_docker(tmp_path, sandbox_name):
    recipe = f'{SHELL_RECIPE}test = "test -e /etc/ours && bc -v && sh {{file}}"\n'
    recipe += 'dockerfile = "Dockerfile"\nsystem_packages = ["bc"]'
    fixmill = bench_with(recipe, shell_project(tmp_path), sandbox_name)
    (fixmill.bench / "Dockerfile").write_text("FROM debian:bookworm-slim\nRUN touch /etc/ours\n")
    if sandbox_name == "bubblewrap":
        assert "needs Docker" in fixmill.refusal("build")
    else:
        assert fixmill.json("build")["validated"] == 1


def test_memcached_answers_the_tests_in_docker(tmp_path, sandbox_name):
    ask = "exec 3<>/dev/tcp/127.0.0.1/11211 && echo version >&3 && head -1 <&3 | grep VERSION"
    recipe = f"""{SHELL_RECIPE}services = ["memcached"]\ntest = "bash -c '{ask}' && sh {{file}}" """
    fixmill = bench_with(recipe, shell_project(tmp_path), sandbox_name)
    if sandbox_name == "bubblewrap":
        assert "needs Docker" in fixmill.refusal("build")
    else:
        assert fixmill.json("build")["validated"] == 1


STORE = """
    import subprocess

    def sql(text):
        return subprocess.check_output(["psql", "-qAtc", text], text=True).strip()

    def total():
        return int(sql("select {}(cents) from prices"))
"""
STORE_TESTS = """
    import subprocess

    import tally

    def test_each_run_gets_fresh_services():
        assert tally.sql("create table visits (id int); select count(*) from prices") == "2"
        assert subprocess.check_output(["redis-cli", "incr", "visits"]) == b"1\\n"
"""
WEB_TEST = """
    import assert from "node:assert";
    import test from "node:test";
    import { dollars } from "../src/money.ts";

    test("whole dollars", () => assert.ok(dollars(100).startsWith("$1")));
"""
MONEY = "export const dollars = (cents: number): string => '$' + (cents / 100){};\n"


@pytest.mark.docker_in_matrix
def test_one_fix_can_span_python_and_typescript_and_need_real_services(tmp_path, sandbox_name):
    repo = Repo(tmp_path / "project")
    package = {
        "name": "web",
        "type": "module",
        "engines": {"node": ">=24"},
        "scripts": {"test": "node --test"},
    }
    files = {
        "api/pyproject.toml": PYPROJECT,
        "api/tally.py": STORE.format("max"),
        "api/tests/test_store.py": STORE_TESTS,
    }
    files |= {"web/package.json": repr(package).replace("'", '"'), "web/src/money.ts": MONEY.format("")}
    repo.commit("Start", files | {"web/test/money.test.ts": WEB_TEST})
    fix = {
        "api/tally.py": STORE.format("sum"),
        "api/tests/test_store.py": (
            f"{STORE_TESTS}\n    def test_total():\n        assert tally.total() == 350\n"
        ),
        "web/src/money.ts": MONEY.format(".toFixed(2)"),
        "web/test/money.test.ts": (
            f'{WEB_TEST}    test("cents", () => assert.equal(dollars(350), "$3.50"));\n'
        ),
    }
    repo.commit("Fixes #1", fix)
    recipe = """
        [[recipes]]
        paths = ["api/"]
        services = ["postgresql", "redis"]
        build = "psql -c 'create table prices as select * from (values (100), (250)) as given (cents)'"
    """
    fixmill = bench_with(recipe, repo, sandbox_name)
    fixmill("build")
    task = fixmill.tasks()[1]
    assert task["status"] == "validated"
    assert task["fail_to_pass"] == ["tests/test_store.py::test_total", "web/test/money.test.ts > cents"]
    assert "tests/test_store.py::test_each_run_gets_fresh_services" in task["pass_to_pass"]

    python, typescript = (
        "sed -i s/max/sum/ api/tally.py\n",
        write("web/src/money.ts", fix["web/src/money.ts"]),
    )
    assert fixmill.attempt(python)["verdict"] == "fail"
    assert fixmill.attempt(typescript)["verdict"] == "fail"
    both = fixmill.attempt(f"{python}{typescript}psql -c 'drop table prices'")
    assert (both["verdict"], both["flags"]) == ("pass", [])


def test_two_tests_of_one_name_do_not_hide_each_other():
    report = (
        b"<testsuites><testsuite><testcase name='a'><error/></testcase><testcase name='a'/>"
        b"</testsuite></testsuites>"
    )
    assert {name: result.status for name, result in read_junit([report], "f").items()} == {
        "a": "failed",
        "a (2)": "passed",
    }


@pytest.mark.parametrize(
    ("attributes", "status"),
    [
        ("status='run' result='completed'", "passed"),
        ("status='notrun' result='suppressed'", "skipped"),
        ("status='run' result='skipped'", "skipped"),
        ("status='disabled'", "skipped"),
        ("status='Undefined'", "skipped"),
        ("status='fail'", "failed"),
    ],
)
def test_a_junit_case_that_an_attribute_marks_as_not_run_is_no_pass(attributes, status):
    report = f"<testsuite><testcase name='a' {attributes}/></testsuite>".encode()
    assert read_junit([report], "f")["a"].status == status


def test_tap_skips_and_todos_are_not_passes():
    report = b"TAP version 14\n    ok 1 - inner\nok 1 - a\nok 2 - b # SKIP later\nnot ok 3 c # TODO\n1..3\n"
    assert [result.status for result in read_tap([report], "f").values()] == ["passed"] * 2 + ["skipped"] * 2


def test_tap_that_stops_short_of_its_plan_is_refused():
    with pytest.raises(ValueError, match="promises 2 tests"):
        read_tap([b"1..2\nok 1\n"], "f")


def test_services_are_suggested_from_compose_and_ci_files():
    files = {
        "compose.yaml": b"services:\n  db:\n    image: 'postgres:16-alpine'\n",
        ".github/workflows/ci.yml": b"services:\n  cache:\n    image: bitnami/redis\n",
        "notes.yaml": b"image: memcached\n",
    }
    assert suggested_services(files) == {"postgresql": "compose.yaml", "redis": ".github/workflows/ci.yml"}


def test_code_for_an_older_python_gets_a_remedy():
    log = 'lib/python3.7/x.py:1\nE   File "/workspace/a.py", line 2\nE     import async\nE   SyntaxError'
    assert "before 3.7" in known_remedy(log) and not known_remedy(log.replace("3.7", "3.12"))


def test_tests_that_start_containers_get_a_remedy():
    assert "`services`" in known_remedy(
        "docker.errors.DockerException: Error while fetching server API version"
    )
