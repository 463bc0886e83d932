"""Java and Kotlin projects built with Gradle."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from env_recipes.causes import unreachable_dependency
from env_recipes.ecosystems.compiled import projects
from env_recipes.ecosystems.files import join
from env_recipes.ecosystems.gradle.build import WRAPPER, Build, module_of, root_of
from env_recipes.ecosystems.gradle.runner import ENDINGS
from env_recipes.ecosystems.gradle.steps import gradle_steps
from env_recipes.ecosystems.gradle.versions import current_at, nearest_releases, usable_jdks
from env_recipes.ecosystems.java.ci import GRADLE, MAVEN
from env_recipes.ecosystems.java.habits import ci_options, commands_that_test, compose_options
from env_recipes.ecosystems.java.jdks import JDK, jdks_asked_for, ranked_jdks
from env_recipes.ecosystems.java.recipe import CHANGED_MODULES
from env_recipes.ecosystems.repairs import first_untried, last_value
from env_recipes.errors import BuildFailed
from env_recipes.recipe import BuildProblem, BuildRequest, Environment, Fit, RunOnline, Steps

RELEASE = "gradle:"

# The collector and the room for classes are set to suit a build that also holds Kotlin's compiler.
_OUR_JVM_OPTIONS = re.compile(r"-XX:(\+Use\w+GC|MaxMetaspaceSize|MaxPermSize|\+HeapDump)|-Xm[sx]\d+[mM]")
_NOT_CONFIGURED = re.compile(
    r"A problem occurred (evaluating|configuring)|Script compilation error|\* Where:"
)


def _is_ours(subject: BuildRequest, path: str) -> bool:
    """Where Maven can build the same file, it does, unless CI says otherwise or some tests are in Kotlin."""
    files = subject.fix.files
    root, maven = root_of(files, path), projects.nearest(files, path, "pom.xml")
    if root is None or maven is None:
        return root is not None
    tested_with = [bool(commands_that_test(subject.commands, tool)) for tool in (MAVEN, GRADLE)]
    return len(root) > len(maven) or tested_with == [False, True] or Build(files, root).has_kotlin_tests


def _builds(subject: BuildRequest) -> tuple[Build, Build]:
    changed = sorted([*subject.tests, *subject.code], key=lambda path: not path.endswith(ENDINGS))
    root = next((root for path in changed if (root := root_of(subject.fix.files, path)) is not None), "")
    return Build(subject.base.files, root), Build(subject.fix.files, root)


def _changed_modules(subject: BuildRequest, base: Build) -> list[str]:
    return sorted(base.modules.intersection(map(module_of, subject.changed)))


def _pairs(subject: BuildRequest, base: Build, fix: Build) -> list[tuple[str, int]]:
    """Releases of Gradle with JDKs that suit both them and the project, likeliest first."""
    if fix.toolchains:  # They say what compiles and tests, whatever CI starts Gradle with.
        subject = replace(subject, versions={"java": [str(max(fix.toolchains))]})
    jdks = ranked_jdks(subject, fix.language_levels)
    releases = nearest_releases(fix.wrapper_version or base.wrapper_version or current_at(subject.date))
    return [(release, jdk) for release in releases for jdk in usable_jdks(release, jdks)]


class GradleRecipe:
    name = "gradle"

    def fit(self, subject: BuildRequest) -> Fit:
        for level, paths in ((Fit.TESTS, subject.tests), (Fit.CODE, subject.code)):
            if any(path.endswith(ENDINGS) and _is_ours(subject, path) for path in paths):
                return level
        return Fit.PROJECT if _is_ours(subject, "build.gradle") else Fit.NONE

    def resolve(self, subject: BuildRequest, repairs: Sequence[str], ask: RunOnline) -> Environment:
        base, fix = _builds(subject)
        if not base.exists:
            raise BuildFailed("resolve", f"{join(base.root, 'build.gradle')} is missing before the fix.")
        pairs = _pairs(subject, base, fix)
        told = last_value(repairs, JDK)
        release = last_value(repairs, RELEASE) or next(
            (release for release, jdk in pairs if told in (None, str(jdk))), pairs[0][0]
        )
        jdk = told or next((jdk for each, jdk in pairs if each == release), pairs[0][1])
        locks = projects.sides(base.skeleton, fix.skeleton)
        build = {
            "root": base.root,
            "only": _changed_modules(subject, base) if CHANGED_MODULES in repairs else [],
            "program": "./gradlew" if base.text("gradlew") else "gradle",
        }
        wrapper = fix.wrapper_version
        options = {
            "build": json.dumps(build),
            "wrapper": wrapper,
            "arguments": " ".join(ci_options(subject.commands, GRADLE)),
            "jvm": " ".join(word for word in base.jvm_options if not _OUR_JVM_OPTIONS.match(word)),
            **compose_options(locks.values()),
        }
        return Environment(
            recipe=self.name,
            root=base.root,
            tools=(f"openjdk={jdk}", f"gradle={release}"),
            locks=locks,
            options={name: value for name, value in options.items() if value},
            project_names=tuple(sorted(base.published_as | fix.published_as)),
            repairs=tuple(repairs),
            added_dependencies=tuple(sorted(fix.dependencies(tests=False) - base.dependencies(tests=True))),
            origins={f"Gradle {release}, for {wrapper}": join(base.root, WRAPPER)} if wrapper else {},
        )

    def next_repair(self, subject: BuildRequest, repairs: Sequence[str], trouble: BuildProblem) -> str | None:
        return first_untried(_likely_repairs(subject, trouble), repairs)

    def steps(self, environment: Environment) -> Steps:
        return gradle_steps(environment)


def _likely_repairs(subject: BuildRequest, trouble: BuildProblem) -> Iterator[str]:
    """From the least change to the greatest."""
    if trouble.stage == "no_flip" or trouble.step == "resolve":
        return
    base, fix = _builds(subject)
    pairs = _pairs(subject, base, fix)
    others = [f"{RELEASE}{each}" for each in dict.fromkeys(release for release, _ in pairs)][1:]
    is_unconfigured = trouble.stage == "build" and _NOT_CONFIGURED.search(trouble.log)
    if trouble.step == "toolchain":
        yield from others[:2]
        return
    yield from (f"{JDK}{jdk}" for jdk in jdks_asked_for(trouble.log))
    is_partial = 0 < len(_changed_modules(subject, base)) < len(base.modules)
    if trouble.stage == "build" and is_partial and not is_unconfigured:
        yield CHANGED_MODULES
    if unreachable_dependency(trouble.log, trouble.step):  # No other tool would reach it.
        return
    yield from others[:1] if is_unconfigured else ()
    yield from [f"{JDK}{jdk}" for release, jdk in pairs if release == pairs[0][0]][1:3]


RECIPE = GradleRecipe()
