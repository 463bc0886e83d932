"""The joined patterns match what pathspec matches."""

import random

from pathspec import GitIgnoreSpec

from env_recipes.conventions import conventions, roles
from mining.path_patterns import matcher

PIECES = ["a", "b", "*", "**", "?", "/", "/", ".", "[ab]", "[!a]", "|", "(?P<x>", " ", "\\*", "#", "!a", "é"]
NAMES = ["a", "b", "ab", "a.b", "*", "a|b", "(aP<x>", "a b", "#a", "!a", "é", "a\nb", "\udcff"]


def agree(patterns, paths):
    ours, theirs = matcher(patterns), GitIgnoreSpec.from_lines(patterns).match_file
    wanted = list(map(theirs, paths))
    assert [bool(ours(path)) for path in paths] == wanted, patterns
    return sum(wanted)


def test_random_patterns():
    chance = random.Random(0)
    paths = ["/".join(chance.choices(NAMES, k=chance.randint(1, 4))) for _ in range(100)]
    paths += ["./a", "/a/b", "a/"]
    matched = 0
    for _ in range(400):
        patterns = [
            "".join(chance.choices(PIECES, k=chance.randint(0, 4))) for _ in range(chance.randint(0, 4))
        ]
        matched += agree(patterns, paths)
    assert matched > 1000


def test_every_ecosystems_patterns():
    groups = [*(patterns for _, patterns in roles({}) if patterns), list(conventions().mixed)]
    examples = [pattern.strip("/").replace("*", "x") for patterns in groups for pattern in patterns]
    paths = [form.format(name) for name in examples for form in ("{}", "a/{}", "{}/a", "a{}", "{}a")]
    assert all(agree(patterns, paths) for patterns in groups)
