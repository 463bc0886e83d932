"""Go modules and workspaces, tested with `go test`."""

import json
import re
from collections.abc import Iterator, Sequence
from datetime import date

from env_recipes.ecosystems.compiled import projects
from env_recipes.ecosystems.go import gomod
from env_recipes.ecosystems.go.modules import Modules, module_of
from env_recipes.ecosystems.go.steps import IMPORTS, go_steps
from env_recipes.ecosystems.repairs import first_untried, last_value
from env_recipes.errors import BuildFailed
from env_recipes.recipe import BuildProblem, BuildRequest, Environment, Fit, RunOnline, Steps

CGO = "cgo"
COMPLETE_MODULES = "complete-modules"
GO = "go:"

# The driver lays files over the tests, which `go test` allows since 1.17.
_OLDEST, _FIRST_WITH_WORKSPACES = 17, 18
_NEEDS_CGO = re.compile(r"CGO_ENABLED|requires cgo|build constraints exclude all|C compiler|undefined: ")
_INCOMPLETE = re.compile(r"missing go\.sum entry|updates to go\.(mod|sum) needed|inconsistent vendoring")
_NEEDS_GO = re.compile(r"requires [Gg]o (?:>= )?1\.(\d+)")


def current_go(day: date) -> int:
    """The minor version. Since 1.16 there has been one each February and August."""
    return 16 + 2 * (day.year - 2021) + (day.month > 2) + (day.month > 8) - 1


def _modules(subject: BuildRequest) -> tuple[Modules, Modules]:
    changed = projects.owners(subject, ".go", "go.mod") or [""]
    return Modules(subject.base.files, changed), Modules(subject.fix.files, changed)


def _least_go(fix: Modules) -> int:
    return max(fix.least_go, _FIRST_WITH_WORKSPACES if fix.published_siblings else _OLDEST)


def _first_go(subject: BuildRequest, fix: Modules) -> int:
    """CI's newest; or as of the start of the commit's year, so that neighbours share a toolchain."""
    named = map(int, re.findall(r"(?<![\d.])1\.(\d+)", " ".join(subject.versions.get("go", ()))))
    return max(_least_go(fix), max(named, default=current_go(date(subject.date.year, 1, 1))))


def _tags(subject: BuildRequest) -> str:
    given = (
        value for each in subject.commands if "test" in each.words for value in each.values("-tags", "--tags")
    )
    return ",".join(sorted(set(re.findall(r"[\w.]+", " ".join(given)))))


class GoRecipe:
    name = "go"

    def fit(self, subject: BuildRequest) -> Fit:
        return projects.fit(subject, ".go", "go.mod")

    def resolve(self, subject: BuildRequest, repairs: Sequence[str], ask: RunOnline) -> Environment:
        base, fix = _modules(subject)
        if not base.in_use:
            raise BuildFailed(
                "resolve", "The fix's module has no go.mod before the fix, so it cannot be built."
            )
        version = last_value(repairs, GO) or f"1.{_first_go(subject, fix)}"
        imports = base.imports(tests=True) | fix.imports(tests=True)
        # The race detector needs cgo. Grading does without it, but an agent's `make test` would not.
        cgo = "C" in imports or CGO in repairs or any("-race" in each.words for each in subject.commands)
        edits, added = _requirement_changes(base, fix)
        root = base.in_use[0] if base.workspace is None else base.workspace
        layout = {
            "modules": base.in_use,
            "other_modules": sorted(set(base.names) - set(base.in_use)),
            "workspace": "own" if base.workspace is not None else "made" if base.published_siblings else "",
            "vendored": base.is_vendored and COMPLETE_MODULES not in repairs,
            "completes": COMPLETE_MODULES in repairs,
            "cgo": cgo,
            "edits": edits,
        } | ({"tags": tags} if (tags := _tags(subject)) else {})
        return Environment(
            recipe=self.name,
            root=root,
            tools=(f"go-nocgo={version}", *(projects.C_COMPILERS if cgo else ())),
            locks=projects.sides(base.manifests, fix.manifests)
            | {IMPORTS: "".join(f"{name}\n" for name in sorted(imports - {"C"}))},
            options={"layout": json.dumps(layout)},
            project_names=tuple(
                sorted({re.sub(r"[/.]v\d+$", "", name) for name in base.names.values()} - {""})
            ),
            repairs=tuple(repairs),
            added_dependencies=added,
        )

    def next_repair(self, subject: BuildRequest, repairs: Sequence[str], trouble: BuildProblem) -> str | None:
        return first_untried(_likely_repairs(subject, trouble), repairs)

    def steps(self, environment: Environment) -> Steps:
        return go_steps(environment)


def _requirement_changes(base: Modules, fix: Modules) -> tuple[dict[str, list[str]], tuple[str, ...]]:
    """Flags of `go mod edit` for the hidden tests' needs, by folder; and the modules that the code adds."""
    edits, added = {}, set()
    for folder in base.in_use:
        before, after = (gomod.requirements(side.go_mod(folder)) for side in (base, fix))
        changed = {name for name in after if before.get(name) != after[name]}
        of_code = {module_of(package, after) for package in fix.imports(tests=False)} if changed else set()
        added |= {name for name in changed - set(before) if name in of_code}
        flags = [f"-require={name}@{after[name]}" for name in sorted(changed) if name not in of_code]
        if (language := gomod.value(fix.go_mod(folder), "go")) not in (
            "",
            gomod.value(base.go_mod(folder), "go"),
        ):
            flags.append(f"-go={language}")
        if flags:
            edits[folder] = flags
    return edits, tuple(sorted(added))


def _likely_repairs(subject: BuildRequest, trouble: BuildProblem) -> Iterator[str]:
    """From the least change to the greatest."""
    if trouble.stage == "no_flip" or trouble.step == "resolve":
        return
    fix = _modules(subject)[1]
    first = _first_go(subject, fix)
    yield from (f"{GO}1.{minor}" for minor in _NEEDS_GO.findall(trouble.log) if int(minor) > first)
    if _INCOMPLETE.search(trouble.log):
        yield COMPLETE_MODULES
    if _NEEDS_CGO.search(trouble.log):
        yield CGO
    for minor in (current_go(subject.date.date()), first - 1):
        if minor != first and minor >= _least_go(fix):
            yield f"{GO}1.{minor}"


RECIPE = GoRecipe()
