"""What fixmill knows about Rust as a language."""

from env_recipes.ecosystems.rust import cheats
from env_recipes.languages import FailingTest, Language
from env_recipes.source_readers import GrammarReader

_ITEMS = ("function", "function_signature", "struct", "enum", "trait", "type", "mod", "const", "static")
_NAMES = f"""{" ".join(f"({item}_item name: (_) @name)" for item in _ITEMS)}
(enum_variant name: (_) @name) (field_declaration name: (_) @name) (macro_definition name: (_) @name)
(use_declaration argument: (scoped_identifier name: (_) @name)) (use_as_clause alias: (_) @name)
"""


def _is_public(name: str, line: str) -> bool:
    """An enum's variants have no `pub` of their own."""
    return line.lstrip().startswith(("pub ", name) if name[0].isupper() else "pub ")


LANGUAGES = [
    Language(
        "rust",
        reader=GrammarReader("tree_sitter_rust:language", _NAMES, _is_public),
        cheats=cheats,
        programs={"cargo": "rust", "rustc": "rust"},
        network_variables=(r"CARGO_REGISTRIES_\w+",),
        download_commands=(r"cargo (install|add)\b",),
        source_reading=(r"\binclude_(str|bytes)!",),
        test_writing_advice=(
            "A new file is run only if one that exists declares it as a module, so add to those.\n"
        ),
        megabytes=(1500, 200, 100),
        failing_test=FailingTest("#[test] fn NAME() { assert_eq!(1, 2); }"),
    )
]
