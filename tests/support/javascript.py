"""Build a small JavaScript project in a sandbox, with no bench around it."""

import json
from dataclasses import dataclass

import pytest

from env_recipes.builder import BuiltEnvironment
from env_recipes.ecosystems.javascript.recipe import RECIPE
from env_recipes.errors import BuildFailed
from env_recipes.recipe import BuildRequest
from env_recipes.runners.base import Selection
from env_recipes.sandboxes.base import Limits, read_outputs
from mining.repository import Repository
from mining.sealed import SealedCheckout
from tests.support.repos import Repo


@dataclass
class Built:
    place: BuiltEnvironment

    def run(self, files, quiet_seconds=None, before="", **selection):
        invocation = self.place.steps.runner.invocation(Selection(files, **selection))
        script = f"{before}\n{invocation.script}"
        with self.place.run(script, Limits(300, quiet_seconds), invocation.files) as finished:
            return invocation.read(finished.outcome, read_outputs(finished))

    def shell(self, script):
        with self.place.run(script, Limits(300), {}) as finished:
            assert finished.outcome.succeeded, finished.outcome.log
            return finished.outcome.log


def build(builder, folder, files, test, repairs=()):
    repo = Repo(folder / "project")
    texts = {path: text if isinstance(text, str) else json.dumps(text) for path, text in files.items()}
    commit = repo.commit("Start", texts)
    checkout = SealedCheckout(Repository(repo.path).tree(commit), None)
    try:
        environment = RECIPE.resolve(
            BuildRequest(checkout, checkout, repo.clock, [], [test]), repairs, builder.ask
        )
        return Built(builder.prepare(environment, checkout))
    except BuildFailed as failed:
        pytest.fail(failed.log)
