"""The commands that make an environment from a recipe in fixmill.toml."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from operator import or_

from env_recipes.custom.provision import in_checkout
from env_recipes.custom.services import service_for, start_script, stop_script
from env_recipes.custom.settings import REPORT_FORMATS, RecipeSettings, SuiteSettings
from env_recipes.ecosystems.python.runner import PythonRunner
from env_recipes.preparation import start_servers
from env_recipes.recipe import Environment, Provisioning, Steps
from env_recipes.runners.base import Runner
from env_recipes.runners.combined import CombinedRunner
from env_recipes.runners.command import CommandRunner
from env_recipes.runners.consoles.runner import ConsoleRunner
from env_recipes.sandboxes.base import JOB, SHARED, WORKSPACE, System

# Where `install` runs. What it leaves there, such as .venv or node_modules, is linked into each checkout.
_INSTALLED = f"{SHARED}/installed"
_LINK = f"""\
link() (
    for made in "$1"/* "$1"/.[!.]*; do
        place={WORKSPACE}/${{made#{_INSTALLED}/}}
        if [ ! -e "$made" ] || [ -L "$place" ]; then continue; fi
        if [ -d "$place" ]; then link "$made"; elif [ ! -e "$place" ]; then
            ln -s "$made" "$place"
            mkdir -p {WORKSPACE}/.git/info && echo "${{place#{WORKSPACE}}}" >>{WORKSPACE}/.git/info/exclude
        fi
    done
)
link {_INSTALLED}"""


def custom_steps(environment: Environment, detected: Steps | None) -> Steps:
    own = environment.own
    assert own is not None
    services = list(map(service_for, own.services))
    runner = _runner(own, own.root or environment.root) or (detected.runner if detected else None)
    assert runner is not None
    steps = detected or _own_install(environment, own, runner)

    variables = {
        **steps.variables,
        **{name: value for each in services for name, value in each.variables.items()},
    }
    variables |= {name: value for name, value in own.test_variables.items() if name not in steps.variables}
    variables |= own.variables
    if path := ":".join(filter(None, [own.variables.get("PATH"), steps.variables.get("PATH")])):
        variables["PATH"] = path
    build = (
        f"(cd {WORKSPACE}/{shlex.quote(own.root or environment.root or '.')}\n{own.build}\n)"
        if own.build
        else ""
    )
    served = "\n".join(filter(None, [start_script(services), build, stop_script(services)]))
    whole = "\n".join(filter(None, [f"(\n{steps.build}\n)", served]))
    systems = list(filter(None, [custom_system(own), steps.system]))
    return replace(
        steps,
        install="\n".join([*_exports(own.variables if detected else {}), steps.install]),
        build=whole,
        build_inputs=(*steps.build_inputs, *own.build_inputs),
        variables=variables,
        runner=runner,
        start=start_script(services),
        stop=stop_script(services),
        hosts=tuple(dict.fromkeys(host for service in services for host in service.hosts)),
        preparations=(*steps.preparations, *own.prepare),
        before_tests="\n".join(filter(None, [steps.before_tests, start_servers(own.servers)])),
        partial_builds=() if build else steps.partial_builds,
        system=reduce(or_, systems) if systems else None,
        provisioning=tuple(_provisioning(own, environment.provisioned_from, variables)),
        install_secrets=own.install_secrets,
    )


def custom_system(own: RecipeSettings) -> System | None:
    system = System(own.image, own.dockerfile, own.all_system_packages, has_sudo=own.provision is not None)
    system = replace(system, optional_packages=own.optional_packages)
    return system if own.needs_docker or own.optional_packages else None


def _exports(variables: Mapping[str, str]) -> list[str]:
    return [
        f"export {name}={shlex.quote(value)}" + (':"$PATH"' if name == "PATH" else "")
        for name, value in variables.items()
    ]


def _provisioning(
    own: RecipeSettings, commits: Sequence[str], variables: Mapping[str, str]
) -> Iterator[Provisioning]:
    if own.provision is None:
        return
    services = list(map(service_for, own.services))
    opening = [*_exports(variables), f"cd {shlex.quote(own.root or '.')}"]
    offline = [start_script(services), f"(\n{own.provision.offline}\n)", stop_script(services)]
    for commit in commits:
        yield Provisioning(in_checkout("\n".join([*opening, own.provision.online])), True, commit)
        if own.provision.offline:
            yield Provisioning(in_checkout("\n".join([*opening, *offline])), False, commit)


def _runner(own: RecipeSettings, root: str) -> Runner | None:
    def runner(suite: SuiteSettings) -> Runner:
        kind = CommandRunner if suite.report in REPORT_FORMATS else ConsoleRunner
        return kind(suite.test, suite.report, suite.test_files, root)

    parts = [(suite.test_files, runner(suite)) for suite in own.all_suites]
    if parts:
        return parts[0][1] if len(parts) == 1 else CombinedRunner(parts)
    return PythonRunner(own.runner, root) if own.runner else None


def _own_install(environment: Environment, own: RecipeSettings, runner: Runner) -> Steps:
    folder = f"{_INSTALLED}/{own.root}".rstrip("/")
    targets = {
        f"own-{number}": shlex.quote(f"{_INSTALLED}/{path}") for number, path in enumerate(environment.locks)
    }
    path = ":".join(f"{folder}/{inner}" for inner in (".venv/bin", "node_modules/.bin", "bin"))
    install = [
        *(f"install -D -m 755 {JOB}/{name} {target}" for name, target in targets.items()),
        *_exports(own.variables | {"PATH": ":".join(filter(None, [own.variables.get("PATH"), path]))}),
        f"mkdir -p {shlex.quote(folder)}",
        f"(cd {shlex.quote(folder)}\n{own.install or ':'}\n)",
        # They are the fix's versions, which no agent may see.
        *(f"rm -f {target}" for target in targets.values()),
    ]
    return Steps(
        install="\n".join(install),
        install_files={
            name: text.encode() for name, text in zip(targets, environment.locks.values(), strict=True)
        },
        build=_LINK,
        build_files={},
        build_inputs=(),
        variables={"PATH": path},
        runner=runner,
    )
