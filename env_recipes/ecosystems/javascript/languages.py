"""What fixmill knows about JavaScript and TypeScript as languages."""

from dataclasses import replace

from env_recipes.ecosystems.javascript import cheats
from env_recipes.languages import FailingTest, Language
from env_recipes.source_readers import GrammarReader

_DECLARED = ("function", "generator_function", "class", "abstract_class", "interface", "type_alias", "enum")
_NAMED = (
    *(f"{kind}_declaration" for kind in _DECLARED),
    *("function_signature", "method_definition", "method_signature", "abstract_method_signature"),
    *("property_signature", "public_field_definition", "enum_body", "enum_assignment", "variable_declarator"),
)
_NAMES = f"""{" ".join(f"({kind} name: (_) @name)" for kind in _NAMED)}
(pair key: (property_identifier) @name) (assignment_expression left: (member_expression property: (_) @name))
"""

_FAILING_TEST = """
// @ts-ignore
;(typeof it === 'function' ? it : test)('NAME', () => { if (typeof expect === 'function') expect(1).toBe(2); else throw new Error('NAME') })
"""  # noqa: E501 (The comment before it covers one line.)

# The grammar for TSX reads plain JavaScript, JSX and TypeScript too.
_JAVASCRIPT = Language(
    "javascript",
    reader=GrammarReader("tree_sitter_typescript:language_tsx", _NAMES),
    cheats=cheats,
    programs={"node": "nodejs", "npm": "nodejs"},
    network_variables=("(?i:npm_config_registry)", "NPM_TOKEN"),
    download_commands=(r"(npm|pnpm|yarn) (install|add|view|pack)\b(?! \.)",),
    test_detection=("JEST_WORKER_ID", r"env\.VITEST"),
    failing_test=FailingTest(_FAILING_TEST),
    only_under_test="// @ts-ignore\n;if (!process.env.JEST_WORKER_ID && !process.env.VITEST) throw 1\n",
)
LANGUAGES = [_JAVASCRIPT, replace(_JAVASCRIPT, name="typescript")]
