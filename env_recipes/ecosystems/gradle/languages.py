"""What fixmill knows about Kotlin as a language."""

from env_recipes.ecosystems.gradle import cheats
from env_recipes.languages import FailingTest, Language

_FAILING_TEST = FailingTest("@Test fun testNAME() { throw AssertionError() }", "^}")

LANGUAGES = [Language("kotlin", cheats=cheats, megabytes=(600, 300, 30), failing_test=_FAILING_TEST)]
