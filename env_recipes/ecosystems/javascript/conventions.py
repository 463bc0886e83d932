"""What a JavaScript or TypeScript project's files are for."""

import re
from collections.abc import Mapping

from env_recipes.conventions import Conventions
from env_recipes.ecosystems.javascript import imports
from env_recipes.ecosystems.javascript.package_json import PackageJsonKeys

_ENDINGS = ("[jt]s", "[jt]sx", "[cm][jt]s")
_TEST_NAMES = ("*[._]test", "*[._]spec", "*.test-d", "*.spec-d", "/test", "/packages/*/test")
_SET_UP_NAMES = (
    *("jest[._-]setup*", "jestSetup", "vitest[._-]setup*", "mocha[._-]setup*"),
    *("setupTests", "setup[._-]tests", "setupJest", "setup[._-]jest", "test[._-]setup", "testSetup"),
)

# Products have such names too: `ab-test.js`, `commands/test.js`.
_MAY_BE_A_TEST = re.compile(r"(?:(?:^|[/-])(?:test|spec)|Test|Spec)s?\.[cm]?[jt]sx?$")
_NAMES_A_TEST = re.compile(rb"^(describe|suite|it|test)(\.\w+)*\(\s*['\"`]", re.MULTILINE)


def _is_test(path: str, files: Mapping[str, bytes]) -> bool:
    return bool(_MAY_BE_A_TEST.search(path) and _NAMES_A_TEST.search(files[path]))


CONVENTIONS = Conventions(
    tests=(
        *(f"{name}.{ending}" for name in _TEST_NAMES for ending in _ENDINGS),
        *("test-d/", "*.[jt]s-snapshots/"),
    ),
    runner_settings=(
        *("jest.config.*", "jest.*.config.*", "jest-preset.*", "vitest.config.*", "vitest.*.config.*"),
        *("vitest.workspace.*", "vitest.projects.*", ".mocharc*", "mocha.opts", "karma.conf.*"),
        *("node.config.json", "tsconfig.test.json", "tsconfig.spec.json"),
        *("playwright.config.*", "playwright[.-]*.config.*"),
        *(f"{name}.{ending}" for name in _SET_UP_NAMES for ending in _ENDINGS),
    ),
    generated=(
        *("package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml"),
        *("*.min.js", "*.min.css", "*.js.map"),
    ),
    # A compiler's settings can rewrite the tests, or point their imports elsewhere.
    manifests=(
        *("package.json", "pnpm-workspace.yaml", ".npmrc", ".yarnrc", ".yarnrc.yml", ".pnpmfile.cjs"),
        *("tsconfig*.json", "jsconfig.json", ".babelrc*", ".swcrc"),
        *(f"{name}.{ending}" for name in ("gulpfile", "Gruntfile", "/scripts/build") for ending in _ENDINGS),
        *(
            f"{tool}.config.{ending}"
            for tool in ("babel", "vite", "rollup", "webpack", "tsup", "tsdown", "build", "postcss")
            for ending in (*_ENDINGS, "json")
        ),
    ),
    # With no slash, so that a link of that name cannot stand in for a dependency either.
    by_products=(
        *("node_modules", "*.tsbuildinfo", ".nyc_output/", ".eslintcache", "/coverage/lcov*"),
        *("playwright-report/", "**/test-results/.last-run.json", "**/test-results/*/error-context.md"),
        "**/.yarn/install-state.gz",
    ),
    unnamed_tests=(_is_test,),
    markers=("package.json",),
    imports=(imports.imports,),
    named_by_folder=("index.*",),
    uses=(imports.use,),
    test_libraries=(
        _NAMES_A_TEST.pattern,
        rb"""["'](vitest|@jest/globals|@testing-library/.*|@playwright/test|node:test|sinon|chai|msw)["']""",
    ),
    mixed={"package.json": PackageJsonKeys()},
    languages={
        **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs"), "javascript"),
        **dict.fromkeys((".ts", ".tsx", ".mts", ".cts"), "typescript"),
    },
)
