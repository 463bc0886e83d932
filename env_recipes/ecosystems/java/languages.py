"""What fixmill knows about Java as a language."""

from env_recipes.ecosystems.java import cheats
from env_recipes.languages import FailingTest, Language
from env_recipes.source_readers import GrammarReader

_KINDS = ("class", "interface", "enum", "record", "annotation_type", "method")
_NAMES = f"""{" ".join(f"({kind}_declaration name: (_) @name)" for kind in _KINDS)}
(enum_constant name: (_) @name) (field_declaration (variable_declarator name: (_) @name))
(constant_declaration (variable_declarator name: (_) @name))
"""

LANGUAGES = [
    Language(
        "java",
        reader=GrammarReader("tree_sitter_java:language", _NAMES),
        cheats=cheats,
        programs={"java": "openjdk", "javac": "openjdk", "mvn": "maven"},
        network_variables=("MAVEN_MIRROR_(URL|USER|PASSWORD)",),
        megabytes=(600, 150, 10),
        failing_test=FailingTest("@Test public void testNAME() { throw new AssertionError(); }", "^}"),
    )
]
