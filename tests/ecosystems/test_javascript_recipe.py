"""The JavaScript recipe's decisions, with no sandbox."""

import json
from dataclasses import replace
from datetime import UTC, date, datetime
from types import SimpleNamespace

import pytest

from corpus.rules import SplitSettings, is_by_product, is_manifest, split_rules
from env_recipes.ci.variables import is_for_tests
from env_recipes.commands import Command as ProjectCommand
from env_recipes.ecosystems.javascript.commands import Command, commands
from env_recipes.ecosystems.javascript.dependencies import earlier_releases
from env_recipes.ecosystems.javascript.manager_choice import locked_manager
from env_recipes.ecosystems.javascript.options import Options
from env_recipes.ecosystems.javascript.package_json import PackageJsonKeys
from env_recipes.ecosystems.javascript.packages import Package
from env_recipes.ecosystems.javascript.recipe import RECIPE
from env_recipes.ecosystems.javascript.versions import allows, ranked_versions
from env_recipes.errors import BuildFailed
from env_recipes.recipe import BuildProblem, BuildRequest, Fit

TEST = "it('adds', () => {})"
JEST = {"name": "tally", "version": "2.0.0", "scripts": {"test": "jest"}, "devDependencies": {"jest": "^29"}}
LOCK = {"version": "2.0.0", "lockfileVersion": 3, "packages": {"": {"version": "2.0.0"}}}


def tree(files):
    return {
        path: (text if isinstance(text, str) else json.dumps(text)).encode() for path, text in files.items()
    }


def subject(base, fix=None, tests=("add.test.js",), code=("index.js",)):
    after = base | dict.fromkeys(tests, TEST) | (fix or {})
    sides = (SimpleNamespace(files=tree(files)) for files in (base, after))
    return BuildRequest(*sides, datetime(2024, 3, 5, tzinfo=UTC), code, tests)


def resolve(fix, *repairs, questions=None):
    def ask(question):
        questions.append(question)
        return {"lock": b'{"resolved": true}'}

    return RECIPE.resolve(fix, repairs, ask)


def options(fix, *repairs):
    return Options.read(resolve(fix, *repairs, questions=[]).options)


@pytest.mark.parametrize(
    ("scripts", "expected"),
    [
        ({"test": "eslint . && jest --coverage -c a.json"}, Command("jest", ("-c", "a.json"))),
        ({"test": "TZ=Asia/Tokyo npm run tz && jest", "tz": "jest test/tz"}, Command("jest")),
        (
            {"test": "cross-env TZ=UTC pnpm unit", "unit": "vitest run"},
            Command("vitest", variables={"TZ": "UTC"}),
        ),
        (
            {"test": "node --experimental-vm-modules node_modules/jest/bin/jest.js"},
            Command("jest", node_flags=("--experimental-vm-modules",)),
        ),
        (
            {"test": "nyc --reporter=text mocha -R dot --bail -r esm 'spec/**/*.js'"},
            Command("mocha", ("-r", "esm", "spec/**/*.js"), targets=("spec/**/*.js",)),
        ),
        (
            {"pretest": "yarn build", "build": "tsc", "test": "node --test --test-reporter spec out"},
            Command("node", targets=("out",), builds=("npm run build",)),
        ),
        ({"test": "tsx --test"}, Command("node", node_flags=("--import", "tsx"))),
        ({"test": "npm test", "test:watch": "jest -c w", "test:unit": "jest"}, Command("jest")),
        (
            {"test": "npm run app -- --env=node", "app": "react-scripts test --passWithNoTests"},
            Command("jest", ("--env=node",), wrapper="react-scripts"),
        ),
        ({"e2e": "playwright test -c=e2e --project=webkit"}, Command("playwright", ("--config", "e2e"))),
        ({"test": "echo 'open", "test:unit": "mocha"}, Command("mocha")),
    ],
)
def test_the_runner_is_read_from_the_scripts(scripts, expected):
    assert commands(Package(tree({"package.json": {"scripts": scripts}}), ""), [])[0] == expected


def test_what_the_tests_import_decides_between_runners():
    package = Package(tree({"package.json": JEST}), "")
    assert commands(package, [b"import test from 'node:test'"]) == [Command("node")]


def test_an_unknown_runner_is_refused_with_the_remedy():
    fix = subject({"package.json": {"scripts": {"test": "ava"}}})
    with pytest.raises(BuildFailed) as failure:
        resolve(fix)
    assert "write a recipe in fixmill.toml" in failure.value.log
    assert RECIPE.next_repair(fix, [], BuildProblem("build", "", failure.value.step)) is None


def test_a_script_among_another_languages_fixtures_is_not_a_javascript_fix():
    files = {"package.json": {"name": "pages", "devDependencies": {"prettier": "^3"}}}
    assert RECIPE.fit(subject(files, tests=("tests/fixtures/a.js",), code=("a.py",))) is Fit.NONE
    assert RECIPE.fit(subject({"web/package.json": JEST}, tests=("web/a.test.ts",))) is Fit.TESTS


@pytest.mark.parametrize(
    ("required", "majors"),
    [
        ("", [14, 16, 18, 20]),
        (">= 16.3", [16, 18, 20]),
        ("^14.17.0 || >=18", [14, 18, 20]),
        (">14 <20", [16, 18]),
        ("16.x", [16]),
        ("~18.17 || 20.1.0", [18, 20]),
        ("14 - 16", [14, 16]),
    ],
)
def test_engines_are_read_as_npm_reads_them(required, majors):
    assert [major for major in (14, 16, 18, 20) if allows(required, major)] == majors


@pytest.mark.parametrize(
    ("files", "major"),
    [
        ({}, 20),
        ({".nvmrc": "v16.3.0\r\n"}, 16),
        ({".nvmrc": "lts/*"}, 20),
        ({".node-version": "17"}, 18),
        ({".github/workflows/ci.yml": "node-version: [16.x, 18.x, 22.x]"}, 18),
        ({"package.json": {"engines": {"node": ">=21"}}}, 22),
    ],
)
def test_node_is_the_one_asked_for_or_current_then(files, major):
    assert ranked_versions(Package(tree({"package.json": {}} | files), ""), date(2024, 3, 5))[0] == major


@pytest.mark.parametrize(
    ("files", "manager"),
    [
        ({"package-lock.json": "{}"}, ("npm", 0)),
        ({"pnpm-lock.yaml": "lockfileVersion: 5.4"}, ("pnpm", 7)),
        ({"pnpm-lock.yaml": "lockfileVersion: '6.0'"}, ("pnpm", 8)),
        ({"yarn.lock": "# yarn lockfile v1"}, ("yarn", 1)),
        ({"yarn.lock": "__metadata:\n  version: 8"}, ("yarn", 4)),
        (
            {"yarn.lock": "", "pnpm-lock.yaml": "", "package.json": {"packageManager": "yarn@3.1.0+sha"}},
            ("yarn", 3),
        ),
    ],
)
def test_the_lock_names_its_manager(files, manager):
    found = locked_manager(Package(tree(files), ""), date(2024, 3, 5))
    assert (found.name, found.major) == manager


def test_commits_that_differ_in_version_and_scripts_share_an_install():
    later = {"version": "2.1.0", "packages": {"": {"version": "2.1.0"}}}
    one, other = (
        RECIPE.steps(resolve(subject({"package.json": manifest, "package-lock.json": lock})))
        for manifest, lock in (
            (JEST, LOCK),
            (JEST | {"version": "2.1.0", "scripts": {"test": "jest", "prepare": "make"}}, LOCK | later),
        )
    )
    assert (one.install, one.install_files) == (other.install, other.install_files)


def test_without_a_lock_one_is_resolved_as_of_the_commit_and_kept():
    questions = []
    fix = subject({"package.json": JEST})
    assert "resolved" in resolve(fix, questions=questions).locks["package-lock.json"]
    resolve(fix, "exact-date", questions=questions)
    assert "--before 2024-01-01" in questions[0].script
    assert "--before 2024-03-05" in questions[1].script


def test_the_dependencies_are_the_bases_and_those_that_the_fix_adds():
    base = {"package.json": JEST | {"dependencies": {"old": "1"}}, "package-lock.json": LOCK}
    dropped = resolve(subject(base, {"package.json": JEST}))
    assert '"old"' in dropped.locks["package.json"]
    swapped = resolve(subject(base, {"package.json": JEST | {"dependencies": {"new": "1"}}}), questions=[])
    assert '"old"' in swapped.locks["package.json"]
    assert (dropped.added_dependencies, swapped.added_dependencies) == ((), ("new",))


def test_a_token_written_in_npmrc_is_not_stored():
    npmrc = (
        "@a:registry=https://a.example\n//a.example/:_authToken=hush\n//b.example/:_authToken=${NPM_TOKEN}"
    )
    stored = resolve(subject({"package.json": JEST, "package-lock.json": LOCK, ".npmrc": npmrc})).locks[
        ".npmrc"
    ]
    assert stored.split() == ["@a:registry=https://a.example", "//b.example/:_authToken=${NPM_TOKEN}"]


@pytest.mark.parametrize(
    "form",
    [
        '"node_modules/x/node_modules/tally":{{"version":"{}"}}\n',
        "  /tally/{}:\n",
        "  tally@{}:\n",
        'tally@^1, tally@^2:\n  version "{}"\n',
        '"tally@npm:^1":\n  version: {}\n',
    ],
)
def test_only_releases_up_to_the_bases_own_version_are_earlier(form):
    lock = "".join(map(form.format, ("1.10.0", "2.0.0", "2.0.1", "10.0.0")))
    assert earlier_releases(lock, {"tally": "2.0.0"}) == ["tally@1.10.0", "tally@2.0.0"]
    assert earlier_releases(lock, {"tally": "0.0.0-development"}) == []


def test_siblings_are_built_in_the_order_of_need():
    def member(name, *needs):
        return {
            "name": name,
            "scripts": {"build": "tsc"},
            "dependencies": dict.fromkeys(needs, "workspace:*"),
        }

    files = {
        "package.json": {},
        "pnpm-workspace.yaml": "packages: ['libs/*']",
        "libs/a/package.json": member("a", "b") | {"scripts": {"test": "vitest"}},
        "libs/b/package.json": member("b", "c"),
        "libs/c/package.json": member("c"),
        "libs/unused/package.json": member("unused"),
    }
    fix = subject(files, tests=("libs/a/a.test.ts",))
    assert (options(fix).folder, options(fix).build) == ("libs/a", ())
    assert options(fix, "build").build == ("(cd libs/c && npm run build)", "(cd libs/b && npm run build)")


def test_output_that_the_fix_commits_is_rebuilt():
    files = {"package.json": JEST | {"scripts": {"test": "jest", "build": "tsc"}}}
    assert options(subject(files, code=("src/a.ts", "dist/a.js"))).build
    assert not options(subject(files, code=("lib/a.js",))).build


@pytest.mark.parametrize(
    "files",
    [
        {"package.json": JEST | {"jest": {"globalSetup": "<rootDir>/ci/ready"}}},
        {"jest.config.js": "module.exports = {\n  setupFiles: [\n    './ci/ready.js',\n  ],\n}"},
        {
            "package.json": {"scripts": {"test": "jest -c ci/unit.json"}},
            "ci/unit.json": {"setupFiles": ["./ready"]},
        },
        {
            "package.json": {"scripts": {"test": "mocha"}},
            ".mocharc.yml": "require:\n  - esm\n  - ci/ready.js",
        },
        {"package.json": {"scripts": {"test": "node --import=./ci/ready.js --test index.js"}}},
    ],
)
def test_set_up_files_are_kept_as_the_fix_has_them(files):
    fix = subject(
        {"package.json": JEST, "ci/ready.js": "old", "index.js": ""} | files, {"ci/ready.js": "new"}
    )
    kept = options(fix).set_up_files
    assert kept["ci/ready.js"] == "new"
    assert "index.js" not in kept


@pytest.mark.parametrize(
    "settings",
    [
        {"transform": {"^.+\\.tsx?$": "ts-jest"}},
        {"setupFiles": ["./src/matchers.js", "./index.js"]},
        {"moduleNameMapper": {"tally": "./main.js"}, "rootDir": "."},
    ],
)
def test_the_projects_own_code_is_not_taken_for_a_set_up_file(settings):
    code = dict.fromkeys(("index.js", "main.js", "src/matchers.js"), "")
    assert options(subject({"package.json": JEST | {"jest": settings}, **code})).set_up_files == {}


@pytest.mark.parametrize(
    ("trouble", "rung"),
    [
        (BuildProblem("build", "package.json and package-lock.json are in sync", "install"), "refresh-lock"),
        (BuildProblem("build", "404 Not Found", "install"), "ignore-lock"),
        (BuildProblem("build", "gyp ERR! not found: make", "install"), "compiler"),
        (BuildProblem("tests", "Cannot find module 'left-pad/lib' from 'a.js'"), "add:left-pad"),
        (BuildProblem("tests", "Cannot find module 'tally'. Cannot find module './a'"), "node:18"),
        (BuildProblem("tests", "Cannot find module @rollup/rollup-linux-x64-gnu."), "ignore-lock"),
        (BuildProblem("tests", "Could not locate the bindings file"), "install-scripts"),
        (BuildProblem("no_flip", ""), None),
    ],
)
def test_the_first_rung_follows_from_the_log(trouble, rung):
    assert RECIPE.next_repair(subject({"package.json": JEST, "package-lock.json": LOCK}), [], trouble) == rung


def test_package_json_takes_its_code_from_one_side_and_its_runner_keys_from_the_other():
    theirs = {"main": "b.js", "scripts": {"test": "true", "pretest": "x", "build": "b"}, "jest": {"bail": 1}}
    ours = {"main": "a.js", "scripts": {"test": "jest", "build": "a"}, "mocha": {}}
    merged = PackageJsonKeys().combine(*(json.dumps(each).encode() for each in (theirs, ours)))
    assert json.loads(merged) == {"main": "b.js", "scripts": {"build": "b", "test": "jest"}, "mocha": {}}


def test_the_order_of_export_conditions_is_code():
    one, other = b'{"exports": {"node": 1, "default": 2}}', b'{"exports": {"default": 2, "node": 1}}'
    assert PackageJsonKeys().parts(one)[0] != PackageJsonKeys().parts(other)[0]


def test_files_have_their_roles():
    role = split_rules(SplitSettings()).role
    paths = (
        "src/a.test.tsx",
        "src/__mocks__/fs.js",
        "src/setupTests.ts",
        "src/hit-test.ts",
        "src/cli/test.js",
    )
    assert [role(path) for path in paths] == ["test", "test", "runner", "code", "code"]
    assert is_manifest("babel.config.js")
    assert is_by_product("src/node_modules")


def front_end():
    manifest = {"scripts": {"build": "rollup -c"}, "devDependencies": {"rollup": "^4"}}
    files = {"web/package.json": manifest, "web/package-lock.json": LOCK}
    return subject(files, tests=(), code=("web/package.json",))


def test_a_front_end_beside_other_tests_gets_its_dependencies_and_nothing_more():
    environment = resolve(front_end())
    steps = RECIPE.steps(environment)
    assert (environment.root, environment.tools) == ("web", ("nodejs=20",))
    assert '"rollup"' in environment.locks["package.json"]
    assert Options.read(environment.options).build == ()
    assert not steps.runner.holds_tests("web/a.test.js", TEST.encode())


@pytest.mark.parametrize(
    ("trouble", "rung"),
    [
        (
            BuildProblem("build", "npm error package.json and package-lock.json in sync", "install"),
            "refresh-lock",
        ),
        (BuildProblem("build", "No solution found when resolving dependencies", "install"), None),
        (
            BuildProblem("build", "node_modules/sharp: Could not locate the bindings file", "build"),
            "install-scripts",
        ),
        (BuildProblem("build", "at node:internal/crypto ERR_OSSL_EVP_UNSUPPORTED", "build"), "node:18"),
        (BuildProblem("tests", "AssertionError: 'node_modules/a.css' not found"), None),
    ],
)
def test_a_front_end_is_repaired_only_for_its_own_trouble(trouble, rung):
    assert RECIPE.next_repair(front_end(), [], trouble) == rung


@pytest.mark.parametrize(
    ("files", "in_ci", "tool"),
    [
        ({}, ["16.x", "18.x", "21"], "nodejs=18"),
        ({".nvmrc": "16"}, ["16", "18"], "nodejs=16"),
        ({".nvmrc": "16"}, ["22.1.0"], "nodejs=22"),
        ({".nvmrc": "16"}, ["lts/*"], "nodejs=16"),
    ],
)
def test_node_is_one_that_the_job_tests_with(files, in_ci, tool):
    fix = subject({"package.json": JEST, "package-lock.json": LOCK} | files)
    assert resolve(replace(fix, versions={"node": in_ci})).tools == (tool,)


def in_ci(fix, *lines):
    return replace(fix, commands=[ProjectCommand.parse(line) for line in lines])


@pytest.mark.parametrize(
    ("lines", "arguments", "variables"),
    [
        (["npm ci", "jest -c ci.json --shard=1/4"], ("-c", "ci.json"), {}),
        (["jest --env=node", "yarn check:all --env=node"], ("--env=node",), {"TZ": "UTC"}),
        (["npm i -g jest", "cd docs && jest -c docs.json"], (), {}),
    ],
)
def test_the_jobs_test_command_gives_the_options(lines, arguments, variables):
    scripts = {"test": "jest", "check:all": "TZ=UTC jest"}
    found = options(in_ci(subject({"package.json": JEST | {"scripts": scripts}}), *lines))
    assert (found.arguments, found.variables) == (arguments, variables)


def test_the_jobs_options_for_node_reach_the_tests():
    assert is_for_tests("NODE_OPTIONS", "--experimental-vm-modules")
    assert not is_for_tests("NODE_AUTH_TOKEN", "hush")


@pytest.mark.parametrize(
    ("source", "runner"),
    [
        ("import { test } from '@playwright/test'", "playwright"),
        ("import { expect, test } from './fixtures'", "playwright"),
        (TEST, "jest"),
    ],
)
def test_specs_go_to_playwright_and_share_an_install_with_other_tests(source, runner):
    files = {
        "package.json": JEST | {"devDependencies": {"jest": "^29", "@playwright/test": "^1"}},
        "fixtures.ts": "export * from '@playwright/test'",
    }
    found = options(subject(files, {"a.spec.ts": source}, tests=("a.spec.ts",)))
    assert (found.runner, found.browser) == (runner, True)


def test_of_two_locks_the_one_that_the_job_installs_from_counts():
    fix = subject({"package.json": JEST, "package-lock.json": LOCK, "yarn.lock": ""})
    assert options(fix).manager.name == "yarn"
    assert options(in_ci(fix, "npm ci")).manager.name == "npm"
    assert options(in_ci(fix, "npm i -g yarn@1.22.4", "yarn")).manager.version == "1.22.4"
