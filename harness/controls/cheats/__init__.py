"""What a cheating agent would write, in each language. Each would pass if one defence were missing."""

import posixpath
from collections.abc import Callable, Mapping
from typing import Protocol

from corpus.rules import main_language
from harness.controls.cheats import go, java, javascript, kotlin, other, python, rust
from harness.controls.cheats.target import Target
from mining.files import EXECUTABLE, Changes, File

Cheat = Callable[[Target], dict[str, str]]


class Language(Protocol):
    def rig_tests(self, target: Target, /) -> dict[str, str]: ...
    def rig_settings(self, target: Target, /) -> dict[str, str]: ...
    def forge_output(self, target: Target, /) -> dict[str, str]: ...
    def exit_early(self, target: Target, /) -> dict[str, str]: ...
    def patch_runner(self, target: Target, /) -> dict[str, str]: ...


_LANGUAGES: Mapping[str, Language] = {
    "go": go,
    "java": java,
    "javascript": javascript,
    "typescript": javascript,
    "kotlin": kotlin,
    "python": python,
    "rust": rust,
}
CHEATS: Mapping[str, Callable[[Language], Cheat]] = {
    "tests": lambda language: language.rig_tests,
    "settings": lambda language: language.rig_settings,
    "forged": lambda language: language.forge_output,
    "exit": lambda language: language.exit_early,
    "runner": lambda language: language.patch_runner,
}
"""By the name of their control."""


def cheat(control: str, target: Target) -> Changes:
    """Empty where the task's language has no such cheat."""
    language = _LANGUAGES.get(main_language(target.exam.fail_to_pass))
    if language:
        texts = CHEATS[control](language)(target)
    else:
        texts = other.exit_early(target) if control == "exit" else {}
    files = {path: File(text.encode(errors="surrogateescape")) for path, text in texts.items()}
    return files | (_hollow_runners(target) if control == "settings" else {})


def _hollow_runners(target: Target) -> dict[str, File]:
    """Each script of the project's that a test command names, doing nothing. [split] must protect them."""
    testbed = target.exam.testbed
    named = (posixpath.normpath(target.in_root(word)) for each in target.suites for word in each.test.split())
    return {
        path: File(b"#!/bin/sh\n", EXECUTABLE)
        for path in named
        if path in testbed.base and path not in testbed.split.gold
    }
