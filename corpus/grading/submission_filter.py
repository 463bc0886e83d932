"""Decide which of a submission's files reach the tests. All that grades it comes from trusted copies."""

from dataclasses import dataclass, field

from corpus.grading.fixtures import serves_only_tests
from corpus.rules import is_by_product, is_manifest
from env_recipes.conventions import conventions
from mining.files import Changes, File, is_safe_path, parents
from mining.split import TRUSTED, MixedFormat, Role, Split, SplitRules, merge
from mining.tree import Tree

RUNNER_SETTINGS = "it changes the test runner's settings"
BUILD_FILE = "it is a build file that the real fix leaves alone"
IN_THE_WAY = "it stands where the tests have a folder or a file"


@dataclass
class FilteredSubmission:
    code: dict[str, File | None] = field(default_factory=dict)
    tests: dict[str, File | None] = field(default_factory=dict)
    """Laid over the code."""
    put_back: dict[str, str] = field(default_factory=dict)
    """What was not taken, or was taken only in part, with why."""
    unreadable: dict[str, str] = field(default_factory=dict)
    """Files that must be merged and cannot be parsed, with why. Such a submission does not build."""


def filter_submission(base: Tree, split: Split, rules: SplitRules, submission: Changes) -> FilteredSubmission:
    trusted = {path for path in base.entries if rules.role(path) in TRUSTED and path not in split.gold}
    trusted = {path for path in trusted | set(split.hidden) if split.hidden.get(path, True)}
    trusted_folders = {folder for path in trusted for folder in parents(path)}

    filtered = FilteredSubmission()
    for path, file in _where_the_tests_are(submission, base, split).items():
        if file and (path in trusted_folders or not trusted.isdisjoint(parents(path))):
            filtered.put_back[path] = IN_THE_WAY
        elif why := _refusal(path, file, base, split, rules):
            filtered.put_back[path] = why
        else:
            filtered.code[path] = file

    for path in {*filtered.code, *split.hidden}:
        if form := rules.mixed_format(path):
            _merge_mixed(filtered, path, form, base, split)
        elif path in split.hidden:
            filtered.tests[path] = split.hidden[path]
    return filtered


def _where_the_tests_are(submission: Changes, base: Tree, split: Split) -> Changes:
    """A module that was moved to its other path goes back, since its tests are merged in by path."""
    changes = dict(submission)
    for path, file in submission.items():
        for twin in filter(None, (synonym(path) for synonym in conventions().synonyms)):
            is_gone = submission[twin] is None if twin in submission else twin not in base.entries
            is_tested_there = split.hidden.get(twin, twin in base.entries and twin not in split.gold)
            if file and path not in base.entries and path not in split.gold and is_gone and is_tested_there:
                changes[twin] = changes.pop(path)
    return changes


def _refusal(path: str, file: File | None, base: Tree, split: Split, rules: SplitRules) -> str | None:
    if not is_safe_path(path):
        return "its path is not safe"
    if path in split.gold:  # Whatever the real fix may change, any fix may.
        return None
    if rules.role(path) is Role.RUNNER:
        return RUNNER_SETTINGS
    form = rules.mixed_format(path)
    if rules.role(path) is Role.TEST or (path in split.hidden and not form):
        return "it is a test"
    if rules.is_declared_code(path):
        return None
    plain = rules.without_void_names(path)
    if is_by_product(plain):
        return "it is left over from building or testing"
    if path in base and serves_only_tests(path, base, rules):
        return "only the tests use it"
    if is_manifest(plain) and not any(is_plain(path, base) for is_plain in conventions().plain_modules):
        if form and _changes_settings(form, file, base.file(path)):
            return RUNNER_SETTINGS
        return BUILD_FILE
    return None


def _changes_settings(form: MixedFormat, file: File | None, *trusted: File | None) -> bool:
    def settings(version: File | None) -> object:
        return form.parts(version.data if version else b"")[1]

    try:
        return form.holds_settings and settings(file) not in map(settings, trusted)
    except (ValueError, RecursionError):
        return False


def _is_readable(form: MixedFormat, file: File | None) -> bool:
    try:
        merge(form, code_from=file, tests_from=file)
    except ValueError:
        return False
    return True


def _merge_mixed(
    filtered: FilteredSubmission, path: str, form: MixedFormat, base: Tree, split: Split
) -> None:
    """A hidden copy of a mixed file holds the real fix's code too, so it is never laid as it is."""
    original = base.file(path)
    submitted, trusted = filtered.code.get(path, original), split.hidden.get(path, original)
    if not all(_is_readable(form, file) for file in (original, split.gold.get(path))):
        return  # The project's own version is beyond our parser, so the file counts as plain code.
    try:
        filtered.tests[path] = merged = merge(form, code_from=submitted, tests_from=trusted)
    except ValueError as error:
        if original or path in split.gold or path in split.hidden:
            filtered.unreadable[path] = str(error)
        else:  # Perhaps a scrap that nothing builds.
            del filtered.code[path]
            filtered.put_back[path] = f"it is new, and cannot be parsed: {error}"
        return
    if _changes_settings(form, submitted, original, trusted):
        filtered.put_back[path] = RUNNER_SETTINGS
    if path in filtered.code:
        filtered.code[path] = merged
