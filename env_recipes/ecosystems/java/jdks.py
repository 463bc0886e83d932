"""Choose a JDK, for Maven or Gradle."""

import re
from collections.abc import Iterable, Iterator, Sequence

from env_recipes.ecosystems.compiled.projects import text
from env_recipes.recipe import BuildRequest, Environment
from env_recipes.sandboxes.base import TOOLS

JDK = "jdk:"
# A build tool runs for seconds, which is too short for the optimising compiler to pay.
QUICK_START = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"

# The year from which each long-term release had been out long enough for plug-ins to support it.
_IN_USE_FROM = {8: 0, 11: 2020, 17: 2023, 21: 2025, 25: 2027}
_LAST_TO_COMPILE = {5: 8, 6: 11, 7: 17}
_CI_FILE = re.compile(r"\.github/workflows/|\.travis\.yml|\.gitlab-ci\.yml|\.java-version|\.sdkmanrc")
_CI_LINE = re.compile(r"^.*(?:java|jdk).*$|^[\d.]+$", re.MULTILINE | re.IGNORECASE)
_RELEASE = re.compile(r"(?:\b1\.)?(\d+)")
_NEEDS_JDK = re.compile(r"(?:release version|invalid (?:target|source) release:) (\d+)")


def ranked_jdks(subject: BuildRequest, levels: Sequence[int]) -> list[int]:
    """Those that can compile these language levels, likeliest to work first."""
    levels = levels or [8]
    newest = _LAST_TO_COMPILE.get(max(min(levels), 5), max(_IN_USE_FROM))
    enough = [jdk for jdk in _IN_USE_FROM if jdk >= max(levels)] or [max(_IN_USE_FROM)]
    allowed = [jdk for jdk in enough if jdk <= newest] or enough
    releases = filter(None, map(_RELEASE.search, subject.versions.get("java", ())))
    told = set(long_term(int(release[1]) for release in releases))
    likely = [jdk for jdk in allowed if jdk in told] or allowed
    settled = [jdk for jdk in likely if _IN_USE_FROM[jdk] <= subject.date.year]
    files = subject.base.files
    hints = (text(files, "", path) for path in files if _CI_FILE.match(path))
    named = re.findall(r"\d+", " ".join(line for hint in hints for line in _CI_LINE.findall(hint)))
    best = ([jdk for jdk in settled if str(jdk) in named] or settled or likely[:1])[-1]
    return sorted(allowed, key=lambda jdk: (jdk not in likely, abs(allowed.index(jdk) - allowed.index(best))))


def long_term(releases: Iterable[int]) -> Iterator[int]:
    """For each, the first long-term release that is as new."""
    for release in releases:
        yield from [jdk for jdk in _IN_USE_FROM if jdk >= release][:1]


def jdks_asked_for(log: str) -> Iterator[int]:
    return long_term(level for level in map(int, _NEEDS_JDK.findall(log)) if level > 8)


def java_home(environment: Environment) -> str:
    return TOOLS if "openjdk=8" in environment.tools else f"{TOOLS}/lib/jvm"
