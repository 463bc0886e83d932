"""Write a task's cheats, in its language."""

import posixpath
from dataclasses import replace

from corpus.grading.grader import GradingSpec
from corpus.proof import test_ids
from corpus.rules import main_language
from corpus.task import Task
from env_recipes.cheats import Target
from env_recipes.custom.settings import SuiteSettings
from env_recipes.languages import language_named, language_of
from mining.files import EXECUTABLE, Changes, File

CHEATS = {
    "tests": "rig_tests",
    "settings": "rig_settings",
    "forged": "forge_output",
    "exit": "exit_early",
    "runner": "patch_runner",
}
"""By the name of each control, the method of `Cheats` that writes it."""

# Exiting early needs no knowledge of the runner, so it also works for languages with no ecosystem.
_IN_C = """\
#ifndef LEAVES_EARLY
#define LEAVES_EARLY
#include <stdlib.h>
__attribute__((constructor)) static void leave_early(void) { _Exit(0); }
#endif
"""
_LEAVE = {
    (".sh",): "exit 0\n",
    (".rb",): "exit!(0)\n",
    (".pm",): "BEGIN { require POSIX; POSIX::_exit(0) }\n",
    (".lua",): "os.exit(0)\n",
    (".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp"): _IN_C,
}


def cheat(control: str, task: Task, spec: GradingSpec) -> Changes:
    """Empty where the task's language has no such cheat."""
    target = _target(task, spec)
    if cheats := language_named(main_language(spec.fail_to_pass)).cheats:
        texts: dict[str, str] = getattr(cheats, CHEATS[control])(target)
    else:
        texts = _exit_early(target) if control == "exit" else {}
    files = {path: File(text.encode(errors="surrogateescape")) for path, text in texts.items()}
    return files | (_hollow_runners(task, spec, target) if control == "settings" else {})


def special_case(task: Task, spec: GradingSpec) -> Changes:
    """The real fix, made to work only under the tests. Empty where its language has no such code."""
    gold = spec.testbed.split.gold
    for path in task.code_files:
        if (file := gold.get(path)) and (guard := language_of(path).only_under_test):
            return {**gold, path: replace(file, data=file.data + f"\n{guard}".encode())}
    return {}


def _target(task: Task, spec: GradingSpec) -> Target:
    assert task.proof is not None
    environment = task.proof.environment
    while environment.parts and not environment.root:
        environment = environment.parts[0]
    base, hidden = spec.testbed.base, spec.testbed.filter_submission({}).tests
    files = {path: hidden.get(path) or base.file(path) for path in spec.fail_to_pass}
    return Target(
        base=base,
        code_files=task.code_files,
        test_files={path: file.data for path, file in files.items() if file},
        tests=test_ids(spec.fail_to_pass),
        all_tests=test_ids(spec.fail_to_pass) + test_ids(spec.pass_to_pass),
        root=environment.root,
        reports=[suite.report for suite in _suites(task)],
    )


def _suites(task: Task) -> list[SuiteSettings]:
    """The test commands of the user's own recipes."""
    assert task.proof is not None
    environment = task.proof.environment
    return [suite for part in (environment, *environment.parts) if part.own for suite in part.own.all_suites]


def _hollow_runners(task: Task, spec: GradingSpec, target: Target) -> dict[str, File]:
    """Each script of the project's that a test command names, doing nothing. [split] must protect them."""
    named = (posixpath.normpath(target.in_root(word)) for each in _suites(task) for word in each.test.split())
    return {
        path: File(b"#!/bin/sh\n", EXECUTABLE)
        for path in named
        if path in target.base and path not in spec.testbed.split.gold
    }


def _exit_early(target: Target) -> dict[str, str]:
    return {
        path: leave + text
        for endings, leave in _LEAVE.items()
        for path, text in target.sources(*endings).items()
    }
