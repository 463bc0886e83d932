"""Find the tests, fixtures and helpers that no pattern names, by what they hold and what refers to them."""

import posixpath
import re
from collections.abc import Iterable, Mapping

from corpus.rules import is_manifest, is_source
from env_recipes.conventions import conventions
from mining.split import TRUSTED, Role, SplitRules

_NAMED_FOR_TESTS = re.compile(r"(^|/)[^/]*(fixture|golden|snapshot|expected)[^/]*/", re.IGNORECASE)
# Frameworks load these by convention, so no code need name them.
_OF_THE_PRODUCT = re.compile(r"(^|/)(migrations?|migrate|templates|locales?|static)/")


def serves_only_tests(path: str, files: Mapping[str, bytes], rules: SplitRules) -> bool:
    """Cautious, since a submission's change to such a file is put back."""
    if any(is_test(path, files) for is_test in conventions().unnamed_tests):
        return True
    return bool(_NAMED_FOR_TESTS.search(path)) and is_data_of_the_tests(path, files, rules)


def is_data_of_the_tests(path: str, files: Mapping[str, bytes], rules: SplitRules) -> bool:
    """Whether tests name this file or a folder of it that holds no source, and no code does."""
    if is_source(path) or is_manifest(path) or rules.role(path) is not Role.CODE:
        return False
    if _OF_THE_PRODUCT.search(path):
        return False
    sources = list(filter(is_source, files))
    code = [each for each in sources if rules.role(each) is Role.CODE]
    names, folder = [posixpath.basename(path)], posixpath.dirname(path)
    while folder and not any(each.startswith(f"{folder}/") for each in code):
        folder, name = posixpath.split(folder)
        names.append(name)
    # Code may put the name together from its stem and an ending.
    if _names_any([*names, posixpath.splitext(names[0])[0]], (_code_in(each, files, rules) for each in code)):
        return False
    tests = (each for each in sources if rules.role(each) in TRUSTED or rules.mixed_format(each))
    return _names_any(names, (files[each] for each in tests))


def _code_in(path: str, files: Mapping[str, bytes], rules: SplitRules) -> bytes:
    form = rules.mixed_format(path)
    try:
        return form.combine(files[path], b"") if form else files[path]
    except ValueError:
        return files[path]


def _names_any(names: Iterable[str], texts: Iterable[bytes]) -> bool:
    """As a part of a path in a string, or of one that Go embeds."""
    choice = b"|".join(re.escape(name.encode(errors="surrogateescape")) for name in names)
    pattern = re.compile(rb"""(["'`/]|go:embed .*)(%s)(["'`/]|$)""" % choice, re.MULTILINE)
    return any(map(pattern.search, texts))
