"""What a Go project's files are for."""

import posixpath
import re
from collections.abc import Mapping

from env_recipes.conventions import Conventions
from env_recipes.ecosystems.go.gomod import GoMod

_IMPORTS_TESTING = re.compile(rb'^(import)?\s*"testing"', re.MULTILINE)


def _is_test_helper(path: str, files: Mapping[str, bytes]) -> bool:
    """Its package works with `testing`, has no tests of its own, and no other code imports it."""
    folder = posixpath.dirname(path)
    if not (folder and path.endswith(".go") and _IMPORTS_TESTING.search(files[path])):
        return False
    sources = [each for each in files if each.endswith(".go")]
    if any(each.endswith("_test.go") and posixpath.dirname(each) == folder for each in sources):
        return False
    imported = f'/{folder}"'.encode()
    return not any(imported in files[each] for each in sources if not each.endswith("_test.go"))


CONVENTIONS = Conventions(
    tests=("*_test.go",),
    generated=("go.sum", "go.work.sum", "*.pb.go", "**/vendor/**/*.go", "**/vendor/modules.txt"),
    # Vendored modules are installed dependencies that happen to lie in the workspace.
    manifests=("go.mod", "go.work", "**/vendor/**/*.go", "**/vendor/modules.txt"),
    mixed={"go.mod": GoMod(), "go.work": GoMod()},
    languages={".go": "go"},
    unnamed_tests=(_is_test_helper,),
)
