"""Count the layers that some tasks' recipes will provision."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from corpus.task import Task
from corpus.validation import Examiner
from env_recipes.errors import BuildFailed
from env_recipes.own.recipe import OwnRecipe
from env_recipes.own.settings import USUAL_MEGABYTES, USUAL_MINUTES


@dataclass(frozen=True)
class Unbuilt:
    depth: int
    megabytes: int
    minutes: int


@dataclass
class ProvisionPlan:
    environments: dict[str, str] = field(default_factory=dict)
    """The key of the last layer of each task that is provisioned, by the task's id."""
    unbuilt: dict[str, Unbuilt] = field(default_factory=dict)


def provision_plan(examiner: Examiner, tasks: Sequence[Task]) -> ProvisionPlan:
    found, workshop = ProvisionPlan(), examiner.workshop
    for task in tasks if any(recipe.provision for recipe in examiner.recipes) else ():
        way = next(iter(examiner.ways_to_build(task)), None)
        if not (way and isinstance(way.recipe, OwnRecipe) and (provision := way.recipe.provision)):
            continue
        try:
            environment = way.recipe.resolve(way.subject, [], workshop.ask)
        except BuildFailed:  # Validating it will say why.
            continue
        stack = [each for each in workshop.layers(environment, way.subject.base) if each.kind == "provision"]
        costs = [(each.megabytes, each.minutes) for each in provision.layers]
        steps = len(stack) // len(environment.provisioned_from)
        for depth, layer in enumerate(stack[steps - 1 :: steps]):
            if layer.key not in found.unbuilt and not workshop.sandbox.has(layer):
                found.unbuilt[layer.key] = Unbuilt(
                    depth, *(costs[depth] if costs else (USUAL_MEGABYTES, USUAL_MINUTES))
                )
        found.environments[task.id] = stack[-1].key
    return found
