"""Tell Playwright's specs from a package's other tests."""

import posixpath
import re
from collections.abc import Mapping

from env_recipes.ecosystems.files import folders_above, join

_IMPORTS_IT = re.compile(rb"""(from|require\()\s*['"]@?playwright/test['"]""")
_IMPORTS_ANOTHER = re.compile(rb"""(from|require\()\s*['"](vitest|node:test|@jest/globals|mocha)['"]""")
_IMPORTS_TEST = re.compile(rb"""\{[^{}]*\btest\b[^{}]*\}\s*(?:from|=\s*require\()\s*['"]([^'"]+)['"]""")
_LAUNCHES = re.compile(rb"""(from|require\()\s*['"]playwright(-core|-chromium)?['"]""")
_TEST_FOLDER = re.compile(rb"""\btestDir:\s*['"]([^'"]+)['"]""")
_ENDINGS = ("ts", "js", "mts", "mjs", "cts", "cjs")


def is_for_another_runner(content: bytes) -> bool:
    return _IMPORTS_ANOTHER.search(content) is not None


def launches_a_browser(content: bytes) -> bool:
    return _LAUNCHES.search(content) is not None


def is_spec(files: Mapping[str, bytes], path: str) -> bool:
    """Many take `test` from a file of fixtures, and never name Playwright."""
    content = files[path]
    if is_for_another_runner(content):
        return False
    if _IMPORTS_IT.search(content):
        return True
    source = _IMPORTS_TEST.search(content)
    return bool(
        source
        and (_leads_to_it(files, path, source[1].decode(errors="replace")) or _is_among_specs(files, path))
    )


def _leads_to_it(files: Mapping[str, bytes], path: str, module: str) -> bool:
    stem = re.sub(r"\.[cm]?[jt]s$", "", join(posixpath.dirname(path), module))
    names = (f"{stem}{index}.{ending}" for index in ("", "/index") for ending in _ENDINGS)
    return any(_IMPORTS_IT.search(files[name]) for name in names if name in files)


def _is_among_specs(files: Mapping[str, bytes], path: str) -> bool:
    return any(
        join(folder, named.decode(errors="replace")) in folders_above(path)
        for folder in folders_above(path)
        for ending in _ENDINGS
        if (settings := files.get(join(folder, f"playwright.config.{ending}")))
        for named in _TEST_FOLDER.findall(settings) or [b"."]
    )
