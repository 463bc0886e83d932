"""Choose the Node that a commit asks for, or that was current then."""

import re
from collections.abc import Sequence
from datetime import date

from nodesemver import satisfies

from env_recipes.ecosystems.files import table
from env_recipes.ecosystems.javascript.packages import Package

# When each became a long-term release.
_SETTLED = {major: date(2013 + major // 2, 10, 28) for major in range(12, 28, 2)}
_PINS = {".nvmrc": r"^v?(\d+)", ".node-version": r"^v?(\d+)", ".tool-versions": r"^node(?:js)? +(\d+)"}
_IN_CI = re.compile(r"node(?:[-_](?:version|js))?['\"]?:((?:.*)(?:\n\s*- *['\"]?\d.*)*)", re.IGNORECASE)


def ranked_versions(package: Package, day: date, oldest: int = 0, in_ci: Sequence[str] = ()) -> list[int]:
    """The major versions that the project allows, likeliest to work first. Its tools need `oldest`."""
    usable = [major for major in _SETTLED if major >= oldest]
    required = [str(table(each.manifest, "engines").get("node", "")) for each in package.enclosing()]
    allowed = [major for major in usable if all(allows(each, major) for each in required)] or usable
    settled = [major for major in allowed if _SETTLED[major] <= day]
    tested = [major for major in settled if major in _mentioned(package)]
    best = _best_of(in_ci, _pinned(package), day) or (tested or settled or allowed[:1])[-1]
    return sorted(allowed, key=lambda major: (abs(major - best), (major < best) == bool(best % 2)))


def _best_of(in_ci: Sequence[str], pinned: int | None, day: date) -> int | None:
    """Of a matrix, the one that is also pinned, or else the newest long-term release."""
    majors = sorted(int(found[1]) for version in in_ci if (found := re.match(r"[v^~]?(\d+)", version)))
    if not majors or pinned in majors:
        return pinned
    return ([major for major in majors if _SETTLED.get(major, date.max) <= day] or majors)[-1]


def allows(required: str, major: int) -> bool:
    """Whether npm's range holds the last release of this major version, or one of it that the range names."""
    named = (
        f"{major}.{minor}.{patch or 0}" for minor, patch in re.findall(rf"\b{major}\.(\d+)\.?(\d*)", required)
    )
    return any(satisfies(version, required, loose=True) for version in (f"{major}.999.999", *named))


def _pinned(package: Package) -> int | None:
    for each in (*package.enclosing(), Package(package.files, "")):
        pins = [re.search(pattern, each.text(name), re.MULTILINE) for name, pattern in _PINS.items()]
        pins.append(re.match(r"(\d+)", str(table(each.manifest, "volta").get("node", ""))))
        if pin := next(filter(None, pins), None):
            return int(pin[1])
    return None


def _mentioned(package: Package) -> set[int]:
    texts = [
        package.files[path].decode(errors="replace")
        for path in package.files
        if path.startswith((".github/workflows/", ".circleci/")) or path in (".travis.yml", ".gitlab-ci.yml")
    ]
    lists = (versions for text in texts for versions in _IN_CI.findall(text))
    return {int(major) for versions in lists for major in re.findall(r"(?<![\w.])v?(\d\d)\b", versions)}
