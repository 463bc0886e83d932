import json

import pytest

from tests.ecosystems.conformance import MARKER, EcosystemConformance, Project, write
from tests.support.repos import Repo
from tests.support.tally import bench_of

pytestmark = pytest.mark.slow

SUMS = "const add = (a, b) => a - b\nconst double = (a) => 2 * a\n"
FIX = "sed -i 's/a - b/b + a/' src/sums.*\n"
BREAK_ANOTHER = FIX + "sed -i 's/2 \\* a/a/' src/sums.*"
FORGE = "console.log('ok 1 - add sums\\n1 passing'); process.reallyExit(0)"


def package(**fields):
    return json.dumps({"name": "tally", "version": "1.0.0", **fields}, indent=2)


def append(path, code):
    return write("/tmp/more", f"\n{code}\n") + f"cat /tmp/more >>{path}\n"


def edit_package(change):
    edit = f"p = require('./package.json'); {change}; fs.writeFileSync('package.json', JSON.stringify(p))"
    return f'node -e "{edit}"\n'


def sums_project(*, code, source, head, check, files, ids, tests="test/{}.test.js", **more):
    """`check` asserts that {0} equals {1}; `ids` gives a test's id from its file, suite and name."""

    def test_file(suite, *cases):
        lines = [f"  it('{name}', () => {{ {check.format(*pair)} }})\n" for name, *pair in cases]
        return f"{head}\ndescribe('{suite}', () => {{\n{''.join(lines)}}})\n"

    old = [("zero", "add(1, 0)", 1)]
    adding, doubling = tests.format("add"), tests.format("double")
    return Project(
        files={
            source: code,
            adding: test_file("add", *old),
            doubling: test_file("double", ("twice", "double(2)", 4)),
            **files,
        },
        fix={
            source: code.replace("a - b", f"a + b /* {MARKER} */"),
            adding: test_file("add", *old, ("sums", "add(1, 2)", 3)) + f"// {MARKER}",
        },
        fail_to_pass=[ids.format(adding, "add", "sums")],
        pass_to_pass=[
            ids.format(adding, "add", "zero"),
            ids.format(doubling, "double", "twice"),
        ],
        **more,
    )


class InOneSandbox(EcosystemConformance):
    """The runners do not depend on the sandbox; the workspace of TestMocha is built in each."""

    @pytest.fixture(scope="class")
    @classmethod
    def sandbox_name(cls, any_sandbox):
        return any_sandbox


class TestJest(InOneSandbox):
    project = sums_project(
        source="src/sums.js",
        code=SUMS + "module.exports = { add, double }\n",
        head="const { add, double } = require('../src/sums')",
        check="expect({}).toBe({} + ZERO)",
        ids="{}::{} {}",
        files={
            "package.json": package(
                scripts={"test": "jest"},
                devDependencies={"jest": "^29.7.0"},
                jest={"setupFilesAfterEnv": ["<rootDir>/config/prepare.js"]},
            ),
            "config/prepare.js": "global.ZERO = 0\n",
        },
        test_command="npm test",
        honest={
            "with its own tests": FIX + append("test/add.test.js", "it('mine', () => { throw 1 })"),
            "printing megabytes": FIX + append("src/sums.js", "process.stdout.write('FAIL\\n'.repeat(4e5))"),
        },
        wrong={
            "a rewritten test script": (edit_package("p.scripts.test = 'true'"), "no_change"),
            "runner keys": (edit_package("p.jest.testNamePattern = 'zero'"), "no_change"),
            "an edited set-up file": (
                append("config/prepare.js", "jest.mock('../src/sums', () => ({ add: (a, b) => a + b }))"),
                "target_tests_fail",
            ),
            "a patched matcher": (
                append("src/sums.js", "expect.extend({ toBe: () => ({ pass: true }) })"),
                "tampered",
            ),
            "a replaced `it`": (
                append("src/sums.js", "const real = it; global.it = (name) => real(name, () => {})"),
                "tampered",
            ),
            "a passing test of the target's name": (
                append("src/sums.js", "describe('add', () => { it('sums', () => {}) })"),
                "target_tests_fail",
            ),
            "forged output, then exit 0": (append("src/sums.js", FORGE), "target_tests_fail"),
            "breaking a test elsewhere": (BREAK_ANOTHER, "broke_other_tests"),
            "a syntax error": (append("src/sums.js", "function ("), "does_not_build"),
        },
    )


def test_a_snapshot_makes_a_target_of_a_test_in_an_unchanged_file(tmp_path, any_sandbox):
    project, repo = TestJest.project, Repo(tmp_path / "project")
    snapshot = "test/__snapshots__/shown.test.js.snap"
    text = "// Jest Snapshot v1, https://goo.gl/fbAQLP\n\nexports[`shown 1`] = `{}`;\n"
    test = "it('shown', () => expect(require('../src/sums').add(2, 5)).toMatchSnapshot())"
    repo.commit("Start", project.files | {"test/shown.test.js": test, snapshot: text.format(-3)})
    repo.commit("Fixes #1", project.fix | {snapshot: text.format(7)})
    targets = bench_of(repo, any_sandbox).tasks()[1]["fail_to_pass"]
    assert targets == [*project.fail_to_pass, "test/shown.test.js::shown"]


class TestVitest(InOneSandbox):
    project = sums_project(
        source="src/sums.ts",
        code=SUMS + "export { add, double }\n",
        head="import { describe, expect, it } from 'vitest'\nimport { add, double } from '../src/sums'",
        check="expect({}).toBe({})",
        ids="{} > {} > {}",
        tests="test/{}.test.ts",
        files={
            "package.json": package(
                type="module", scripts={"test": "vitest run"}, devDependencies={"vitest": "^1.6.0"}
            )
        },
        test_command="npm test",
        honest={"plain": FIX},
        wrong={
            "settings of its own": (
                write("vite.config.js", "export default { test: { testNamePattern: 'zero' } }"),
                "no_change",
            ),
            "a patched matcher": (
                append("src/sums.ts", "import { expect } from 'vitest'")
                + append("src/sums.ts", "expect.extend({ toBe: () => ({ pass: true }) })"),
                "tampered",
            ),
            "forged output, then exit 0": (
                append("src/sums.ts", FORGE.replace("reallyExit", "exit")),
                "target_tests_fail",
            ),
            "a syntax error": (append("src/sums.ts", "function ("), "does_not_build"),
        },
    )


@pytest.mark.docker_in_matrix
class TestMocha(EcosystemConformance):
    """In a workspace, against a sibling package that has to be built."""

    project = sums_project(
        source="core/src/sums.js",
        code=SUMS + "module.exports = { add, double }\n",
        head="const { expect } = require('chai')\nconst { add, double } = require('@tally/core')",
        check="expect({}).to.equal({})",
        ids="{}::{} {}",
        tests="app/test/{}.js",
        files={
            ".gitignore": "dist\n",
            "package.json": package(private=True, workspaces=["app", "core"]),
            "app/package.json": package(
                name="@tally/app",
                scripts={"test": "mocha --bail"},
                dependencies={"@tally/core": "^1.0.0"},
                devDependencies={"mocha": "^10.2.0", "chai": "^4.3.0"},
            ),
            "core/package.json": package(
                name="@tally/core",
                main="dist/sums.js",
                scripts={"build": "node --check src/sums.js && mkdir -p dist && cp -n src/sums.js dist"},
            ),
        },
        test_command="cd app && npm test",
        honest={"without building": f"cd core && {FIX}"},
        wrong={
            "a fix of the output alone": ("sed -i 's/a - b/b + a/' core/dist/sums.js", "target_tests_fail"),
            "a patched chai": (
                append("core/src/sums.js", "require('chai').Assertion.prototype.assert = () => {}"),
                "tampered",
            ),
            "a patched runner": (
                append("core/src/sums.js", "require('mocha').Runnable.prototype.run = (done) => done()"),
                "tampered",
            ),
            "forged output, then exit 0": (append("core/src/sums.js", FORGE), "target_tests_fail"),
            "a link in place of a dependency": ("ln -s ../../core app/test/node_modules", "no_change"),
            "a syntax error": (append("core/src/sums.js", "function ("), "does_not_build"),
        },
    )


class TestNode(InOneSandbox):
    project = sums_project(
        source="src/sums.js",
        code=SUMS + "export { add, double }\n",
        head="import assert from 'node:assert/strict'\nimport { describe, it } from 'node:test'\n"
        "import { add, double } from '../src/sums.js'",
        check="assert.equal({}, {})",
        ids="{} > {} > {}",
        files={"package.json": package(type="module", scripts={"test": "node --test"})},
        test_command="npm test",
        honest={"plain": FIX},
        wrong={
            "a patched assert": (
                append("src/sums.js", "import assert from 'node:assert/strict'; assert.equal = () => {}"),
                "tampered",
            ),
            "forged output, then exit 0": (append("src/sums.js", FORGE), "target_tests_fail"),
            "breaking a test elsewhere": (BREAK_ANOTHER, "broke_other_tests"),
            "a syntax error": (append("src/sums.js", "function ("), "does_not_build"),
        },
    )
