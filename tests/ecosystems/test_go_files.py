"""Reading what a Go commit asks for."""

import json
from dataclasses import replace
from datetime import UTC, date, datetime
from types import SimpleNamespace

import pytest

from env_recipes.commands import Command
from env_recipes.ecosystems.go.recipe import RECIPE, current_go
from env_recipes.recipe import BuildProblem, BuildRequest, Fit

GO_MOD = "module example.com/tally/v2 // The second\n\ngo 1.20\n"


def subject(base, fix=None):
    before = {"go.mod": GO_MOD, "a.go": "package a", **base}
    sides = (
        SimpleNamespace(files={path: text.encode() for path, text in files.items() if text})
        for files in (before, before | (fix or {}))
    )
    return BuildRequest(*sides, datetime(2025, 5, 1, tzinfo=UTC), ["a.go"], ["a_test.go"])


def resolved(base, fix=None):
    return RECIPE.resolve(subject(base, fix), [], None)


@pytest.mark.parametrize(
    ("day", "minor"), [(date(2021, 3, 1), 16), (date(2024, 1, 1), 21), (date(2024, 9, 1), 23)]
)
def test_the_release_that_was_current(day, minor):
    assert current_go(day) == minor


@pytest.mark.parametrize(("line", "tool"), [("", "go-nocgo=1.23"), ("toolchain go1.24.2", "go-nocgo=1.24")])
def test_go_mod_can_ask_for_a_later_release(line, tool):
    environment = resolved({"go.mod": GO_MOD + line})
    assert (environment.tools, environment.project_names) == ((tool,), ("example.com/tally",))


def test_ci_gives_the_release_the_tags_and_the_need_for_a_compiler():
    command = Command.parse("go test -race -tags 'sqlite integration' ./...")
    environment = RECIPE.resolve(
        replace(subject({}), commands=[command], versions={"go": ["1.21.x"]}), [], None
    )
    layout = json.loads(environment.options["layout"])
    assert (environment.tools[0], layout["tags"], layout["cgo"]) == (
        "go-nocgo=1.21",
        "integration,sqlite",
        True,
    )


def test_only_a_module_that_the_code_imports_is_an_added_dependency():
    fix = {
        "go.mod": GO_MOD + "require (\n\tx.org/code v1.0.0\n\tx.org/check v1.0.0 // indirect\n)\n",
        "a.go": 'package a\nimport (\n\t"fmt" // (why)\n\tc "x.org/code/sub"\n)',
        "a_test.go": 'package a\nimport "x.org/check"',
    }
    environment = resolved({}, fix)
    assert environment.added_dependencies == ("x.org/code",)
    assert RECIPE.steps(environment).runner.edits == {"": ["-require=x.org/check@v1.0.0"]}


def test_commits_that_import_the_same_share_their_dependencies():
    first, second = (RECIPE.steps(resolved({"a.go": f'package a\nimport "fmt"\n// {each}'})) for each in "12")
    assert (first.install, first.install_files) == (second.install, second.install_files)


def test_go_files_without_a_module_are_not_this_recipes():
    assert RECIPE.fit(subject({"go.mod": ""})) is Fit.NONE


def test_the_ladder_ends():
    repairs, trouble = [], BuildProblem("tests", "missing go.sum entry for module")
    while repair := RECIPE.next_repair(subject({}), repairs, trouble):
        repairs.append(repair)
    assert repairs == ["complete-modules", "go:1.24", "go:1.22"]
