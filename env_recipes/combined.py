"""One environment from several recipes: for tests in several ecosystems, or a front end beside a back end."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from operator import or_

from env_recipes.errors import BuildFailed
from env_recipes.in_turn import side_by_side
from env_recipes.recipe import BuildProblem, BuildRequest, Environment, Resolver, RunOnline, Steps
from env_recipes.runners.combined import CombinedRunner
from env_recipes.toolchains import package_of

NAME = "combined"
_LEFT_OUT = "left-out"
_BLAME = "Part {} of the environment failed."
_BLAMED = re.compile(_BLAME.format(r"(\d+)"))


@dataclass(frozen=True)
class Part:
    recipe: Resolver
    subject: BuildRequest
    """With only the files that are this recipe's."""
    covers: tuple[str, ...]
    """Empty for a companion, which runs no test."""
    origins: Mapping[str, str] = field(default_factory=dict)
    is_fallback: bool = False
    """It is for when an earlier way did not get all the changed tests to pass."""

    def resolve(self, repairs: Sequence[str], ask: RunOnline) -> Environment:
        environment = self.recipe.resolve(self.subject, repairs, ask)
        return environment.model_copy(update={"origins": {**self.origins, **environment.origins}})


def _own(repairs: Sequence[str], number: int) -> list[str]:
    return [repair.partition("/")[2] for repair in repairs if repair.startswith(f"{number}/")]


@dataclass(frozen=True)
class CombinedRecipe:
    parts: Sequence[Part]

    def _kept(self, repairs: Sequence[str]) -> list[tuple[int, Part]]:
        return [
            (at, part) for at, part in enumerate(self.parts, start=1) if _LEFT_OUT not in _own(repairs, at)
        ]

    def resolve(self, subject: BuildRequest, repairs: Sequence[str], ask: RunOnline) -> Environment:
        found = []
        for position, (number, part) in enumerate(self._kept(repairs), start=1):
            try:
                found.append(
                    part.resolve(_own(repairs, number), ask).model_copy(update={"covers": part.covers})
                )
            except BuildFailed as failed:
                raise BuildFailed(failed.step, f"{failed.log}\n{_BLAME.format(position)}") from failed
        detected = [inner.recipe for each in found for inner in (each.parts if each.own else [each])]
        if twice := next((name for name in detected if detected.count(name) > 1), None):
            raise BuildFailed(
                "recipe",
                f"Its tests lie under two recipes that both build {twice}, and one environment holds only "
                "one such. Put a [[recipes]] table first whose `paths` cover both folders.",
            )
        tested = [each for each in found if each.covers]
        # A companion makes do with the version of a tool that the tests have.
        named = {package_of(tool) for each in tested for tool in each.tools}
        tools = (
            tool for each in found for tool in each.tools if each.covers or package_of(tool) not in named
        )
        return Environment(
            recipe=NAME,
            root=tested[0].root if len(tested) == 1 else "",
            tools=tuple(dict.fromkeys(tools)),
            project_names=tuple(name for each in found for name in each.project_names),
            repairs=tuple(repairs),
            added_dependencies=tuple(name for each in found for name in each.added_dependencies),
            parts=tuple(found),
            origins={choice: place for each in found for choice, place in each.origins.items()},
        )

    def next_repair(self, subject: BuildRequest, repairs: Sequence[str], trouble: BuildProblem) -> str | None:
        """Where the log does not say whose trouble it is, the parts with tests take turns."""
        kept = self._kept(repairs)
        blamed = [kept[int(at) - 1] for at in _BLAMED.findall(trouble.log)[-1:] if 0 < int(at) <= len(kept)]
        companions = [(number, part) for number, part in blamed or kept if not part.covers]
        tested = sorted(
            (pair for pair in kept if pair[1].covers), key=lambda pair: len(_own(repairs, pair[0]))
        )
        for number, part in blamed or tested:
            if repair := part.recipe.next_repair(part.subject, _own(repairs, number), trouble):
                return f"{number}/{repair}"
        return f"{companions[-1][0]}/{_LEFT_OUT}" if companions and trouble.stage == "build" else None


def _blaming(scripts: Sequence[str]) -> str:
    trap = f"""trap '[ $? = 0 ] || echo "{_BLAME.format("$part")}"' EXIT"""
    return "\n".join(
        [trap, *(f"part={at}\n{script}" for at, script in enumerate(scripts, start=1)), "trap - EXIT"]
    )


def combined_steps(environment: Environment, parts: Sequence[Steps]) -> Steps:
    installs, install_files = side_by_side([(part.install, part.install_files) for part in parts])
    builds, build_files = side_by_side([(part.build, part.build_files) for part in parts])
    runners = [
        (own.covers, part.runner) for own, part in zip(environment.parts, parts, strict=True) if own.covers
    ]
    variables = {name: value for part in parts for name, value in part.variables.items()}
    variables["PATH"] = ":".join(filter(None, (part.variables.get("PATH") for part in parts)))
    systems = [part.system for part in parts if part.system]
    provisioning = tuple(dict.fromkeys(step for part in parts for step in part.provisioning))
    return replace(
        parts[0],
        install=_blaming(installs),
        install_files=install_files,
        install_variables={name: value for part in parts for name, value in part.install_variables.items()},
        install_secrets=tuple(name for part in parts for name in part.install_secrets),
        build=_blaming(builds),
        partial_builds=[(part.build_inputs, build) for part, build in zip(parts, builds, strict=True)],
        build_files=build_files,
        build_inputs=[pattern for part in parts for pattern in part.build_inputs],
        variables=variables,
        runner=runners[0][1] if len(runners) == 1 else CombinedRunner(runners),
        start="\n".join(dict.fromkeys(part.start for part in parts if part.start)),
        stop="\n".join(dict.fromkeys(part.stop for part in parts if part.stop)),
        hosts=tuple(dict.fromkeys(host for part in parts for host in part.hosts)),
        preparations=tuple(dict.fromkeys(step for part in parts for step in part.preparations)),
        warm_up="\n".join(f"(\n{part.warm_up}\n)" for part in parts if part.warm_up),
        before_tests="\n".join(dict.fromkeys(part.before_tests for part in parts if part.before_tests)),
        system=replace(reduce(or_, systems), has_sudo=bool(provisioning)) if systems else None,
        provisioning=provisioning,
    )
