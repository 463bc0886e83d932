"""JavaScript and TypeScript projects, tested with Jest, Vitest, Mocha, Playwright or `node --test`."""

from collections.abc import Sequence

from env_recipes.ecosystems.javascript.companion import Companion, companion_package
from env_recipes.ecosystems.javascript.packages import SCRIPT_FILE
from env_recipes.ecosystems.javascript.resolution import (
    Resolution,
    changed_tests,
    tested_package,
    ways_to_test,
)
from env_recipes.ecosystems.javascript.steps import javascript_steps
from env_recipes.recipe import BuildProblem, BuildRequest, Environment, Fit, RunOnline, Steps


def _resolution(subject: BuildRequest, repairs: Sequence[str]) -> Resolution | Companion:
    package = companion_package(subject)
    return Companion(subject, package, repairs) if package else Resolution(subject, repairs)


class JavaScriptRecipe:
    name = "javascript"

    def fit(self, subject: BuildRequest) -> Fit:
        if companion_package(subject):
            return Fit.PROJECT
        package = tested_package(subject)
        if package is None:
            return Fit.NONE
        if changed_tests(subject):
            return Fit.TESTS
        # Projects in any language have a package.json, for their pages or their linters.
        if not ways_to_test(subject, package):
            return Fit.NONE
        return Fit.CODE if any(map(SCRIPT_FILE.search, subject.code)) else Fit.PROJECT

    def resolve(self, subject: BuildRequest, repairs: Sequence[str], ask: RunOnline) -> Environment:
        return _resolution(subject, repairs).environment(ask)

    def next_repair(self, subject: BuildRequest, repairs: Sequence[str], trouble: BuildProblem) -> str | None:
        if trouble.step == "runner":
            return None
        return _resolution(subject, repairs).next_repair(trouble)

    def steps(self, environment: Environment) -> Steps:
        return javascript_steps(environment)


RECIPE = JavaScriptRecipe()
