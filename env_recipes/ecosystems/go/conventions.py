"""What a Go project's files are for."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from env_recipes.conventions import Conventions, Import, Use
from env_recipes.ecosystems.go.gomod import GoMod

_IMPORTS_TESTING = re.compile(rb'^(import)?\s*"testing"', re.MULTILINE)
_MODULE = re.compile(rb'^module\s+"?([^\s"]+)', re.MULTILINE)
_IMPORT = re.compile(rb'^(?:import |\t)(?:[\w.]+ )?"([^"\n]+)"\s*(?://.*)?$', re.MULTILINE)


def _is_test_helper(path: str, files: Mapping[str, bytes]) -> bool:
    """Its package works with `testing`, has no tests of its own, and no other code imports it."""
    folder = posixpath.dirname(path)
    if not (folder and path.endswith(".go") and _IMPORTS_TESTING.search(files[path])):
        return False
    if re.search(rb"^package main\b", files[path], re.MULTILINE):
        return False
    sources = [each for each in files if each.endswith(".go")]
    if any(each.endswith("_test.go") and posixpath.dirname(each) == folder for each in sources):
        return False
    imported = f'/{folder}"'.encode()
    return not any(imported in files[each] for each in sources if not each.endswith("_test.go"))


def _imports(files: Mapping[str, bytes]) -> Iterator[Import]:
    sources = [path for path in files if path.endswith(".go") and "vendor/" not in path]
    packages: dict[bytes, list[str]] = defaultdict(list)
    for manifest in (path for path in files if posixpath.basename(path) == "go.mod"):
        root, named = manifest.removesuffix("go.mod"), _MODULE.search(files[manifest])
        for path in sources if named else ():
            if named and path.startswith(root) and not path.endswith("_test.go"):
                folder = os.fsencode(posixpath.dirname(path.removeprefix(root)))
                packages[posixpath.join(named[1], folder).rstrip(b"/")].append(path)
    for path in sources:
        for name in _IMPORT.findall(files[path]):
            yield from (Import(path, imported, True) for imported in packages.get(name, ()))


def _use(path: str, files: Mapping[str, bytes]) -> Use | None:
    """Only its own module can import what is under `internal`."""
    if not path.endswith(".go"):
        return None
    folder = posixpath.dirname(path)
    if any(each.endswith("_test.go") and posixpath.dirname(each) == folder for each in files):
        return Use.LOADED  # By its own tests, which need no import.
    return Use.PRIVATE if "/internal/" in f"/{path}" else Use.PUBLISHED


CONVENTIONS = Conventions(
    tests=("*_test.go",),
    generated=("go.sum", "go.work.sum", "*.pb.go", "**/vendor/**/*.go", "**/vendor/modules.txt"),
    # Vendored modules are installed dependencies that happen to lie in the workspace.
    manifests=("go.mod", "go.work", "**/vendor/**/*.go", "**/vendor/modules.txt"),
    mixed={"go.mod": GoMod(), "go.work": GoMod()},
    languages={".go": "go"},
    unnamed_tests=(_is_test_helper,),
    imports=(_imports,),
    named_by_folder=("*.go",),
    uses=(_use,),
    test_libraries=(_IMPORTS_TESTING.pattern,),
)
