"""Put a manifest's settings into fixmill.toml. What the user has chosen stays."""

import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from corpus.manifests.manifest import Manifest
from corpus.stored_files import read_text, write_atomically
from env_recipes.custom.settings import RecipeSettings
from env_recipes.keys import digest
from fixmill.config import Config
from fixmill.config_file import Overrides, append_tables
from fixmill.folders import CONFIG_FILE


def written_settings(folder: Path) -> dict[str, Any]:
    """What the bench's file says, if there is one, with no defaults filled in. It is known to be valid."""
    return tomllib.loads(read_text(folder / CONFIG_FILE)) if (folder / CONFIG_FILE).is_file() else {}


def new_settings(manifest: Manifest, written: dict[str, Any], given: Overrides) -> dict[str, Any]:
    """Those of the manifest's settings that the bench will take on, as tables."""
    tables = manifest.settings.plain()
    if written.get("recipes"):
        tables.pop("recipes", None)
    if any(recipe.needs_docker for recipe in manifest.settings.recipes) and "recipes" in tables:
        tables.setdefault("sandbox", {})["name"] = "docker"
        written = written | {"sandbox": {**written.get("sandbox", {}), "name": None}}
    statement = {**written.get("statement", {}), **given.get("statement", {})}
    if statement.get("issues") or statement.get("fallback") == "commit":
        tables["tracker"] = {
            key: value for key, value in tables.get("tracker", {}).items() if key == "project"
        }
    for name in tables.keys() - {"recipes"}:
        chosen = {**written.get(name, {}), **given.get(name, {})}
        tables[name] = {key: value for key, value in tables[name].items() if chosen.get(key) is None}
    return {name: table for name, table in tables.items() if table}


def kept_settings(manifest: Manifest, config: Config) -> list[str]:
    """Where the bench differs from the manifest in what decides a task's files or environment."""

    def comparable(recipes: Sequence[RecipeSettings]) -> list[object]:
        return [recipe.model_dump(exclude={"dockerfile"}) for recipe in recipes]

    shared = manifest.settings
    kept = [
        f"{name}.{key}"
        for name in ("split", "secrets")
        for key, value in getattr(shared, name).model_dump(exclude_defaults=True).items()
        if getattr(getattr(config, name), key) != value
    ]
    return kept + (
        ["recipes"] if shared.recipes and comparable(shared.recipes) != comparable(config.recipes) else []
    )


def needs_consent(settings: dict[str, Any]) -> bool:
    """Whether they run commands, choose an image, or say where requests go."""
    tracker = settings.get("tracker", {}).keys() & {"kind", "url"}
    return bool("recipes" in settings or "base_image" in settings.get("sandbox", {}) or tracker)


def add_recipes(folder: Path, recipes: list[dict[str, Any]]) -> None:
    """A Dockerfile's text becomes a file, under a name that the manifest does not choose."""
    tables = []
    for recipe in recipes:
        if text := recipe.get("dockerfile"):
            recipe = recipe | {"dockerfile": f"Dockerfile.{digest(text)[:8]}"}
            write_atomically(folder / recipe["dockerfile"], text.encode())
        tables.append(recipe)
    append_tables(folder / CONFIG_FILE, {"recipes": tables})
