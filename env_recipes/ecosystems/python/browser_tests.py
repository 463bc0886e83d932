"""Find the tests that drive a browser with Playwright."""

import posixpath
import re
from collections.abc import Mapping

from env_recipes.ecosystems.files import join

_IN_TESTS = re.compile(r"(^|[/_])(tests?|testing|e2e|conftest)[/_.]")
_USES_PLAYWRIGHT = re.compile(
    rb"^[ \t]*(from|import)\s+playwright\b"
    rb"|^[ \t]*(async )?def test\w*\([^)]*\bpage\b.*\n(?s:.*)\bpage\.goto\(",
    re.MULTILINE,
)
_IMPORT = re.compile(r"^(?:from\s+(\.*)([\w.]*)\s+import\s+\(?\s*(\w*)|import\s+([\w.]+))", re.MULTILINE)


def browser_tests(files: Mapping[str, bytes]) -> set[str]:
    """Test files and their helpers that import it, or that import one that does."""
    sources = {path: files[path] for path in files if path.endswith(".py") and _IN_TESTS.search(path)}
    found = {path for path, source in sources.items() if _USES_PLAYWRIGHT.search(source)}
    imports = {path: _imports(path, source) for path, source in sources.items()} if found else {}
    newest = found
    while newest:
        names = {name for path in newest for name in _names(path)}
        newest = {path for path, imported in imports.items() if not names.isdisjoint(imported)} - found
        found = found | newest
    return found


def _names(path: str) -> list[str]:
    """How other files may name it: the folder that imports start from is not known."""
    parts = path.removesuffix(".py").removesuffix("/__init__").split("/")
    return ["/".join(parts[start:]) for start in range(max(len(parts) - 1, 1))]


def _imports(path: str, source: bytes) -> set[str]:
    found = set()
    for dots, module, name, whole in _IMPORT.findall(source.decode("utf-8-sig", errors="replace")):
        named = (module or whole).replace(".", "/")
        beside = join(posixpath.dirname(path), "../" * (len(dots) - 1) + named)
        for start in [beside] if dots else [beside, named]:
            found |= {start, join(start, name)}
    return found
