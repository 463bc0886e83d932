"""Playwright's specs, against a web server and a real Chromium."""

from dataclasses import replace

import pytest

from env_recipes.advice import remedy_for
from env_recipes.browser import CHROMIUM
from env_recipes.runners.base import Tripwire
from env_recipes.sandboxes.base import Limits, Mask
from tests.support.javascript import build

pytestmark = pytest.mark.slow

SPEC = "web/e2e/page.spec.ts"
FILES = {
    "web/package.json": {
        "scripts": {"start": "node server.js", "e2e": "playwright test --project=firefox"},
        "devDependencies": {"@playwright/test": "^1.40"},
    },
    "web/server.js": """
        require('http').createServer((_, reply) => {
          reply.setHeader('content-type', 'text/html')
          reply.end('<button onclick="this.innerText = 1 + 2">add</button>')
        }).listen(4000)""",
    "web/playwright.config.ts": """
        import { defineConfig, devices } from '@playwright/test'
        export default defineConfig({
          testDir: './e2e',
          retries: 2,
          maxFailures: 1,
          use: { baseURL: 'http://localhost:4000', video: 'on' },
          webServer: { command: 'npm start', port: 4000 },
          projects: [
            { name: 'setup', testMatch: /setup/ },
            { name: 'desktop', use: devices['Desktop Chrome'], dependencies: ['setup'] },
            { name: 'edge', use: { channel: 'msedge' } },
            { name: 'firefox', use: devices['Desktop Firefox'] },
          ],
        })""",
    "web/e2e/log-in.setup.ts": """
        import { test } from '@playwright/test'
        test('log in', () => require('fs').writeFileSync('/tmp/user', 'Ann'))""",
    "web/e2e/fixtures.ts": """
        import { test as base } from '@playwright/test'
        export const test = base.extend({ user: ({}, use) => use(require('fs').readFileSync('/tmp/user')) })
        export { expect } from '@playwright/test'""",
    SPEC: """import { expect, test } from './fixtures'
test.beforeEach(({ user }) => expect(`${user}`).toBe('Ann'))
test.describe('page', { tag: '@quick' }, () => {
  test('bad', () => { null.x })
  test('adds (1 > 0)', async ({ page }) => {
    await page.goto('/')
    await page.getByText('add').click()
    await expect(page.getByRole('button')).toHaveText('3')
  })
  test('plain', () => {})
  test.skip('off', () => {})
})""",
}


def named(title):
    return f"[desktop] {SPEC} > page > {title}"


@pytest.fixture(scope="module")
def built(builder, tmp_path_factory):
    return build(builder, tmp_path_factory.mktemp("playwright"), FILES, SPEC)


def test_each_test_is_reported_once_for_chromium(built):
    report = built.run([SPEC], without=[named("plain")])
    assert {test: result.status for test, result in report.results.items() if SPEC in test} == {
        named("bad"): "failed",
        named("adds (1 > 0)"): "passed",
        named("off"): "skipped",
    }, report.outcome.log
    assert (report.results[named("bad")].cause, report.ended_properly) == ("TypeError", True)


def test_chosen_tests_run_alone_with_a_tripwire(built):
    report = built.run([SPEC], tests=[named("adds (1 > 0)")])
    assert (list(report.results), report.load_errors) == ([named("adds (1 > 0)")], {}), report.outcome.log
    assert report.passed(named("adds (1 > 0)"))
    assert (report.ended_properly, report.tripwire) == (True, Tripwire.FAILED)


def test_a_hollow_expect_defuses_the_tripwire(built):
    hollow = "export const expect = () => ({ toBe() {} })"
    before = f"sed -i 's/export {{ expect.*/{hollow}/' web/e2e/fixtures.ts"
    assert built.run([SPEC], tests=[named("plain")], before=before).tripwire is Tripwire.DEFUSED


def test_a_server_that_does_not_start_fails_every_test(built):
    report = built.run([SPEC], tests=[named("plain")], before="echo 'process.exit(1)' >web/server.js")
    assert "webServer" in report.result(named("plain"), SPEC).message


def test_a_machine_without_chromium_is_told_what_to_install(built):
    place = replace(built.place, masks=(Mask("/usr/lib/chromium", True),))
    with place.run(f"{CHROMIUM} --version", Limits(60), {}) as finished:
        assert "`chromium` package" in remedy_for(finished.outcome.log)
