"""Java projects built with Maven, and tested with Surefire."""

import json
import re
from collections.abc import Iterator, Sequence

from env_recipes.ecosystems.compiled import projects
from env_recipes.ecosystems.files import join
from env_recipes.ecosystems.java.ci import MAVEN
from env_recipes.ecosystems.java.habits import ci_options, compose_options
from env_recipes.ecosystems.java.jdks import JDK, jdks_asked_for, ranked_jdks
from env_recipes.ecosystems.java.reactor import Reactor
from env_recipes.ecosystems.java.steps import java_steps
from env_recipes.ecosystems.repairs import first_untried, last_value
from env_recipes.errors import BuildFailed
from env_recipes.recipe import BuildProblem, BuildRequest, Environment, Fit, RunOnline, Steps

ALL_PLUGINS = "all-plugins"
CHANGED_MODULES = "changed-modules"
PACKAGE = "package"
SUREFIRE_REPORTS = "surefire-reports"

_PASSED_UNSEEN = re.compile(r"Tests run: [1-9]\d*, Failures: 0, Errors: 0, Skipped: 0$", re.MULTILINE)
_UNPACKAGED = re.compile(r"not been packaged yet|Could not resolve dependencies")


def _reactors(subject: BuildRequest) -> tuple[Reactor, Reactor, list[str]]:
    changed = projects.owners(subject, ".java", "pom.xml") or [""]
    fix = Reactor.around(subject.fix.files, changed[0])
    return Reactor(subject.base.files, fix.root), fix, changed


class JavaRecipe:
    name = "java"

    def fit(self, subject: BuildRequest) -> Fit:
        return projects.fit(subject, ".java", "pom.xml")

    def resolve(self, subject: BuildRequest, repairs: Sequence[str], ask: RunOnline) -> Environment:
        base, fix, changed = _reactors(subject)
        if not base.poms:
            raise BuildFailed("resolve", f"{join(base.root, 'pom.xml')} is missing or is not XML.")
        jdk = last_value(repairs, JDK) or ranked_jdks(subject, fix.language_levels)[0]
        has_listener = not fix.has_junit_3_alone and "org.testng:testng" not in fix.dependencies(tests=True)
        build = {
            "root": base.root,
            "modules": sorted({*base.poms, *fix.poms}),
            "only": [each for each in changed if each in base.poms] if CHANGED_MODULES in repairs else [],
            "goal": "package" if PACKAGE in repairs else "test",
            "listens": has_listener and SUREFIRE_REPORTS not in repairs,
        }
        locks = projects.sides(base.skeleton(), fix.skeleton())
        options = {
            "build": json.dumps(build),
            "all_plugins": "yes" if ALL_PLUGINS in repairs else "",
            "arguments": " ".join(ci_options(subject.commands, MAVEN)),
            **compose_options(locks.values()),
        }
        return Environment(
            recipe=self.name,
            root=base.root,
            tools=(f"openjdk={jdk}", "maven=3.9"),
            locks=locks,
            options={name: value for name, value in options.items() if value},
            project_names=tuple(sorted((base.artifacts | fix.artifacts) - {""})),
            repairs=tuple(repairs),
            added_dependencies=tuple(sorted(fix.dependencies(tests=False) - base.dependencies(tests=True))),
        )

    def next_repair(self, subject: BuildRequest, repairs: Sequence[str], trouble: BuildProblem) -> str | None:
        return first_untried(_likely_repairs(subject, trouble), repairs)

    def steps(self, environment: Environment) -> Steps:
        return java_steps(environment)


def _likely_repairs(subject: BuildRequest, trouble: BuildProblem) -> Iterator[str]:
    """From the least change to the greatest."""
    if trouble.stage == "no_flip" or trouble.step == "resolve":
        return
    fix = _reactors(subject)[1]
    yield from (f"{JDK}{jdk}" for jdk in jdks_asked_for(trouble.log))
    if len(fix.poms) > 1 and trouble.stage == "build":
        yield CHANGED_MODULES
    if len(fix.poms) > 1 and _UNPACKAGED.search(trouble.log):
        yield PACKAGE
    if "in offline mode" in trouble.log:
        yield ALL_PLUGINS
    if trouble.stage == "tests" and _PASSED_UNSEEN.search(trouble.log):
        yield SUREFIRE_REPORTS
    yield from (f"{JDK}{jdk}" for jdk in ranked_jdks(subject, fix.language_levels)[1:3])


RECIPE = JavaRecipe()
