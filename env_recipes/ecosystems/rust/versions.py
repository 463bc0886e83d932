"""Choose the Rust that a commit asks for, or that was current then."""

import re
from collections.abc import Mapping, Sequence
from datetime import date

from env_recipes.ecosystems.compiled.projects import text
from env_recipes.ecosystems.files import folders_above, join, table
from env_recipes.ecosystems.rust.manifest import manifests

OLDEST = 70
"""Earlier ones read the public index only as a git clone."""
_FIRST_OF_EDITION = {"2024": 85}
_FIRST_TO_READ_LOCK_4 = 78


def current(day: date) -> int:
    """The minor version. There has been one every six weeks."""
    return 70 + (day - date(2023, 6, 1)).days // 42


def _minors(content: object) -> list[int]:
    return [int(minor) for minor in re.findall(r"(?<![\d.])1\.(\d+)", str(content))]


def channel(files: Mapping[str, bytes], root: str) -> str:
    """What the nearest toolchain file names."""
    for folder in folders_above(join(root, "Cargo.toml")):
        if content := text(files, folder, "rust-toolchain") or text(files, folder, "rust-toolchain.toml"):
            named = re.search(r"""^\s*channel\s*=\s*["'](.+?)["']""", content, re.MULTILINE)
            return named[1] if named else content.strip()
    return ""


def least(files: Mapping[str, bytes], root: str) -> int:
    needs = [OLDEST]
    for folder, manifest in manifests(files).items():
        if root in folders_above(join(folder, "Cargo.toml")):
            for package in (table(manifest, "package"), table(manifest, "workspace", "package")):
                needs += [
                    *_minors(package.get("rust-version")),
                    _FIRST_OF_EDITION.get(str(package.get("edition")), 0),
                ]
    if re.search(r"^version = 4\s", text(files, root, "Cargo.lock"), re.MULTILINE):
        needs.append(_FIRST_TO_READ_LOCK_4)
    return max(needs)


def chosen(files: Mapping[str, bytes], root: str, day: date, tested_with: Sequence[str] = ()) -> int:
    named = channel(files, root)
    if not named and _minors(tested_with):
        return max(least(files, root), *_minors(tested_with))
    if nightly := re.search(r"(\d{4})-(0\d|1[0-2])-\d\d", named):  # It became stable two releases later.
        return max(OLDEST, current(date(int(nightly[1]), int(nightly[2]) or 1, 15)) + 2)
    return max([OLDEST, *_minors(named)[:1]]) if _minors(named) else max(least(files, root), current(day))
