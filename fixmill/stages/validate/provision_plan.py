"""Count the layers that some tasks' recipes will provision."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from corpus.task import Task
from env_recipes.custom.provision import BASE, commits_to_provision
from env_recipes.custom.recipe import CustomRecipe
from env_recipes.custom.settings import USUAL_MEGABYTES, USUAL_MINUTES, ProvisionSettings
from env_recipes.errors import BuildFailed
from env_recipes.keys import digest
from env_recipes.recipe import past_of
from fixmill.bench import Bench


@dataclass(frozen=True)
class Unbuilt:
    depth: int
    megabytes: int
    minutes: int


@dataclass
class ProvisionPlan:
    environments: dict[str, str] = field(default_factory=dict)
    """What names the last layer of each task that is provisioned, by the task's id."""
    unbuilt: dict[str, Unbuilt] = field(default_factory=dict)
    """The layers that no proof in the bench stands on yet."""


def provision_plan(bench: Bench, tasks: Sequence[Task]) -> ProvisionPlan:
    found = ProvisionPlan()
    if not any(recipe.provision for recipe in bench.config.recipes):
        return found
    sources = bench.sources()
    built = {
        name
        for task in bench.store.all()
        if task.proof and (own := task.proof.environment.own) and own.provision
        for name in _layer_names(task, own.provision, task.proof.environment.provisioned_from)
    }
    for task in tasks:
        way = next(iter(sources.ways_to_build(task, read_ci=False)), None)
        if not (way and isinstance(way.recipe, CustomRecipe) and (provision := way.recipe.provision)):
            continue
        try:
            commits = commits_to_provision(past_of(way.subject.base), provision.layers, [])
        except BuildFailed:  # Validating it will say why.
            continue
        for depth, name in enumerate(_layer_names(task, provision, commits)):
            found.environments[task.id] = name
            if name not in built:
                costs = [(each.megabytes, each.minutes) for each in provision.layers] or [
                    (USUAL_MEGABYTES, USUAL_MINUTES)
                ]
                found.unbuilt[name] = Unbuilt(depth, *costs[depth])
    return found


def _layer_names(task: Task, provision: ProvisionSettings, commits: Sequence[str]) -> Iterator[str]:
    name = digest(provision.online, provision.offline)
    for commit in commits:
        yield (name := digest(name, task.base_commit if commit == BASE else commit))
