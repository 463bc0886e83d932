"""What fixmill knows about Kotlin as a language."""

from env_recipes.ecosystems.gradle import cheats
from env_recipes.languages import Language

LANGUAGES = [Language("kotlin", cheats=cheats, megabytes=(600, 300, 30))]
