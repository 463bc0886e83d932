"""What fixmill knows about Go as a language."""

import posixpath

from env_recipes.ecosystems.go import cheats
from env_recipes.ecosystems.go.modules import NOT_BUILT
from env_recipes.languages import FailingTest, Language
from env_recipes.reach import WHOLE, Change, Tracing
from env_recipes.source_readers import GrammarReader

_NAMES = """
(function_declaration name: (_) @name) (method_declaration name: (_) @name) (method_elem name: (_) @name)
(type_spec name: (_) @name) (type_alias name: (_) @name) (field_declaration name: (_) @name)
(const_spec name: (identifier) @name) (var_spec name: (_) @name)
"""


def _changed_functions(change: Change) -> list[str] | None:
    return None if NOT_BUILT.search(change.path) else [WHOLE]


def _package_folder(path: str) -> str:
    return f"{posixpath.dirname(path) or '.'}/"


LANGUAGES = [
    Language(
        "go",
        reader=GrammarReader("tree_sitter_go:language", _NAMES, lambda name, line: name[0].isupper()),
        cheats=cheats,
        network_variables=("GO(PROXY|PRIVATE|NOPROXY|NOSUMDB|SUMDB)",),
        download_commands=(r"go get\b",),
        test_detection=(r"testing\.Testing\(\)", r"[\"']test\.v[\"']"),
        source_reading=(r"\bgo/(parser|ast)\b",),
        megabytes=(600, 100, 20),
        failing_test=FailingTest('func Test_NAME(t *testing.T) { t.Errorf("got 1, want 2") }'),
        tracing=Tracing(_changed_functions, unit_of=_package_folder, is_static=True),
    )
]
