"""Recipes that the user writes in fixmill.toml."""
