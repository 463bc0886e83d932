"""Python projects, tested with pytest, unittest or Django's runner."""

from collections.abc import Sequence

from env_recipes.ecosystems.python import repairs as repair_rules
from env_recipes.ecosystems.python.manifests import Manifests
from env_recipes.ecosystems.python.outline import Outline
from env_recipes.ecosystems.python.resolution import Resolution
from env_recipes.ecosystems.python.steps import python_steps
from env_recipes.recipe import BuildProblem, BuildRequest, Environment, Fit, RunOnline, Steps


class PythonRecipe:
    name = "python"

    def fit(self, subject: BuildRequest) -> Fit:
        for fit, paths in ((Fit.TESTS, subject.tests), (Fit.CODE, subject.code)):
            if any(path.endswith(".py") for path in paths):
                return fit
        return Fit.PROJECT if Manifests(subject.base.files, "").is_packaged else Fit.NONE

    def resolve(self, subject: BuildRequest, repairs: Sequence[str], ask: RunOnline) -> Environment:
        return Resolution(subject, repairs, ask).environment()

    def next_repair(self, subject: BuildRequest, repairs: Sequence[str], trouble: BuildProblem) -> str | None:
        return repair_rules.next_repair(Outline(subject, repairs), repairs, trouble)

    def steps(self, environment: Environment) -> Steps:
        return python_steps(environment)


RECIPE = PythonRecipe()
