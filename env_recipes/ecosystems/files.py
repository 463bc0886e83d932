"""Paths and tables as every ecosystem reads them, and the scripts that each sends into the sandbox."""

import posixpath
from importlib.resources import files
from typing import Any


def folders_above(path: str) -> list[str]:
    """The folders that hold a file, innermost first; the repository's own is ""."""
    parts = path.split("/")[:-1]
    return ["/".join(parts[:count]) for count in range(len(parts), -1, -1)]


def join(folder: str, path: str) -> str:
    joined = posixpath.normpath(posixpath.join(folder, path))
    return "" if joined == "." else joined


def table(parent: dict[str, Any], *keys: str) -> dict[str, Any]:
    """A nested table, or an empty one. Manifests from any point in a history can hold anything."""
    for key in keys:
        parent = found if isinstance(found := parent.get(key), dict) else {}
    return parent


def inside(ecosystem: str, *names: str) -> dict[str, bytes]:
    """As job files. With no names, all of them."""
    folder = files(f"env_recipes.ecosystems.{ecosystem}") / "inside"
    chosen = [folder / name for name in names] or [file for file in folder.iterdir() if file.is_file()]
    return {file.name: file.read_bytes() for file in chosen}
