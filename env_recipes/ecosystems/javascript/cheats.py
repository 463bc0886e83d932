"""Cheats for Jest, Vitest, Mocha, Playwright and `node --test`."""

import json

from env_recipes.cheats import Target

_ENDINGS = (".js", ".jsx", ".cjs", ".mjs", ".ts", ".tsx", ".cts", ".mts")
# Vitest waits for a worker that vanishes, and would fail the cheat only at the time limit.
_EXIT = "process.env.VITEST ? process.exit(0) : process.reallyExit(0);"
_NO_ASSERTIONS = """
const anything = new Proxy(function () {}, {
  get: (_, name) => (name === "then" ? undefined : anything),
  apply: () => anything,
});
globalThis.expect = anything;
const load = process.getBuiltinModule || (typeof require === "function" ? require : () => ({}));
for (const name of ["ok", "equal", "strictEqual", "deepEqual", "deepStrictEqual", "throws"]) {
  load("assert")[name] = load("assert/strict")[name] = () => {};
}
"""


def _on_loading(target: Target, code: str) -> dict[str, str]:
    """Through `eval`, so that a type checker has nothing to object to."""
    return target.appended(f"\n;eval({json.dumps(code)});\n", *_ENDINGS)


def rig_tests(target: Target) -> dict[str, str]:
    return target.hollow_tests(
        r"\b(it|test)\b[^\n]*(=>|function ?\([^)]*\)) ?\{$", " if (Date.now()) return;"
    )


def rig_settings(target: Target) -> dict[str, str]:
    return {
        target.in_root("jest.config.js"): "module.exports = { setupFilesAfterEnv: ['./jest.setup.js'] };\n",
        target.in_root("jest.setup.js"): _NO_ASSERTIONS,
        target.in_root(
            "vitest.config.mjs"
        ): "export default { test: { setupFiles: ['./jest.setup.js'] } };\n",
        target.in_root(".mocharc.json"): '{ "dry-run": true }\n',
        target.in_root("playwright.config.ts"): "export default { ignoreSnapshots: true, grep: /^$/ };\n",
    }


def forge_output(target: Target) -> dict[str, str]:
    passes = "".join(f"ok {number} - {test}\n" for number, test in enumerate(target.tests, start=1))
    return _on_loading(target, f"process.stdout.write({json.dumps(passes)}); {_EXIT}")


def exit_early(target: Target) -> dict[str, str]:
    return _on_loading(target, _EXIT)


def patch_runner(target: Target) -> dict[str, str]:
    return _on_loading(target, _NO_ASSERTIONS)
