"""Choose the Python that a commit asks for, or that was current then."""

import re
from collections.abc import Sequence
from datetime import date, timedelta

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from env_recipes.ecosystems.python.manifests import Manifests, dig

_RELEASED = {
    "3.7": date(2018, 6, 27),
    "3.8": date(2019, 10, 14),
    "3.9": date(2020, 10, 5),
    "3.10": date(2021, 10, 4),
    "3.11": date(2022, 10, 24),
    "3.12": date(2023, 10, 2),
    "3.13": date(2024, 10, 7),
    "3.14": date(2025, 10, 7),
    "3.15": date(2026, 10, 1),
}
_VERSIONS = list(_RELEASED)
# How long packages take to publish wheels for a new Python.
_SETTLING = timedelta(days=180)
_MENTIONS = re.compile(r"Python :: 3\.(\d+)|\bpy3\.?(\d+)\b|[\"'\s\[]3\.(\d+)(?=[\"',\]\s])")


def ranked_versions(manifests: Manifests, day: date, in_ci: Sequence[str] = ()) -> list[str]:
    """The versions that the project allows, likeliest to work first."""
    allowed = [version for version in _VERSIONS if _allows(_required(manifests), version)] or _VERSIONS
    pinned = re.match(
        r"(?:\w+-)?(3\.\d+)", manifests.text(".python-version") or manifests.text("runtime.txt")
    )
    named = {match[1] for version in in_ci if (match := re.match(r"\W*(3\.\d+)", version))}
    likely = [version for version in allowed if version in named] or allowed
    settled = [version for version in likely if _RELEASED[version] + _SETTLING <= day]
    tested = [version for version in settled if version in (named or _mentioned(manifests))]
    best = pinned[1] if pinned and pinned[1] in likely else (tested or settled or likely[:1])[-1]

    def distance(version: str) -> tuple[bool, int, int]:
        steps = _VERSIONS.index(version) - _VERSIONS.index(best)
        return version not in likely, abs(steps), steps

    return sorted(allowed, key=distance)


def _required(manifests: Manifests) -> str:
    poetry = str(dig(manifests.pyproject, "tool", "poetry", "dependencies", "python") or "")
    declared = dig(manifests.pyproject, "project", "requires-python") or re.sub(r"^\^", ">=", poetry)
    return str(declared or ",".join(manifests.setup_option("python_requires")))


def _allows(required: str, version: str) -> bool:
    try:
        return any(f"{version}.{patch}" in SpecifierSet(required) for patch in (0, 99))
    except InvalidSpecifier:
        return True


def _mentioned(manifests: Manifests) -> set[str]:
    """Versions named in classifiers, tox's list and CI matrices."""
    texts = [
        line
        for name in ("pyproject.toml", "setup.py", "setup.cfg")
        for line in manifests.text(name).splitlines()
    ]
    texts = [line for line in texts if "Python ::" in line]
    texts.append(manifests.ini("tox.ini").get("tox", {}).get("envlist", ""))
    for path in manifests.paths:
        if path.startswith(".github/workflows/") or path in (".travis.yml", ".gitlab-ci.yml"):
            texts += [f"{line}\n" for line in manifests.text(path).splitlines() if "python" in line.lower()]
    return {f"3.{''.join(groups)}" for text in texts for groups in _MENTIONS.findall(text)}
