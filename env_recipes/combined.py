"""One environment from several recipes, for a fix whose tests are in several ecosystems."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import or_

from env_recipes.errors import BuildFailed
from env_recipes.in_turn import in_turn
from env_recipes.recipe import Ask, Environment, Resolver, Steps, Subject, Trouble
from env_recipes.runners.combined import CombinedRunner

NAME = "combined"


@dataclass(frozen=True)
class Part:
    recipe: Resolver
    subject: Subject
    """With only the files that are this recipe's."""
    covers: tuple[str, ...]


def _own(repairs: Sequence[str], number: int) -> list[str]:
    return [repair.partition("/")[2] for repair in repairs if repair.startswith(f"{number}/")]


@dataclass(frozen=True)
class CombinedRecipe:
    parts: Sequence[Part]

    def resolve(self, subject: Subject, repairs: Sequence[str], ask: Ask) -> Environment:
        found = [
            part.recipe.resolve(part.subject, _own(repairs, number), ask).model_copy(
                update={"covers": part.covers}
            )
            for number, part in enumerate(self.parts, start=1)
        ]
        detected = [inner.recipe for each in found for inner in (each.parts if each.own else [each])]
        if twice := next((name for name in detected if detected.count(name) > 1), None):
            raise BuildFailed(
                "recipe",
                f"Its tests lie under two recipes that both build {twice}, and one environment holds only "
                "one such. Put a [[recipes]] table first whose `paths` cover both folders.",
            )
        return Environment(
            recipe=NAME,
            tools=tuple(dict.fromkeys(tool for each in found for tool in each.tools)),
            project_names=tuple(name for each in found for name in each.project_names),
            repairs=tuple(repairs),
            added_dependencies=tuple(name for each in found for name in each.added_dependencies),
            parts=tuple(found),
        )

    def next_repair(self, subject: Subject, repairs: Sequence[str], trouble: Trouble) -> str | None:
        """The parts take turns, since a log does not say whose trouble it is."""
        numbered = sorted(enumerate(self.parts, start=1), key=lambda pair: len(_own(repairs, pair[0])))
        for number, part in numbered:
            if repair := part.recipe.next_repair(part.subject, _own(repairs, number), trouble):
                return f"{number}/{repair}"
        return None


def combined_steps(environment: Environment, parts: Sequence[Steps]) -> Steps:
    install, install_files = in_turn([(part.install, part.install_files) for part in parts])
    build, build_files = in_turn([(part.build, part.build_files) for part in parts])
    variables = {name: value for part in parts for name, value in part.variables.items()}
    variables["PATH"] = ":".join(filter(None, (part.variables.get("PATH") for part in parts)))
    systems = [part.system for part in parts if part.system]
    provisioning = tuple(dict.fromkeys(step for part in parts for step in part.provisioning))
    return replace(
        parts[0],
        install=install,
        install_files=install_files,
        install_variables={name: value for part in parts for name, value in part.install_variables.items()},
        install_secrets=tuple(name for part in parts for name in part.install_secrets),
        build=build,
        build_files=build_files,
        build_inputs=[pattern for part in parts for pattern in part.build_inputs],
        variables=variables,
        runner=CombinedRunner(
            [(own.covers, part.runner) for own, part in zip(environment.parts, parts, strict=True)]
        ),
        start="\n".join(dict.fromkeys(part.start for part in parts if part.start)),
        stop="\n".join(dict.fromkeys(part.stop for part in parts if part.stop)),
        hosts=tuple(dict.fromkeys(host for part in parts for host in part.hosts)),
        preparations=tuple(dict.fromkeys(step for part in parts for step in part.preparations)),
        warm_up="\n".join(f"(\n{part.warm_up}\n)" for part in parts if part.warm_up),
        before_tests="\n".join(dict.fromkeys(part.before_tests for part in parts if part.before_tests)),
        system=replace(reduce(or_, systems), has_sudo=bool(provisioning)) if systems else None,
        provisioning=provisioning,
    )
