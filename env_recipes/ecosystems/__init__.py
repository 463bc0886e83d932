"""One folder for each ecosystem, which holds all that fixmill knows about it. See docs/extending.md."""

import importlib
import pkgutil
from functools import cache
from importlib.metadata import entry_points
from importlib.util import find_spec
from typing import Any

from env_recipes.errors import BadSetup


@cache
def ecosystem_packages() -> list[str]:
    """Plug-ins come first, so that they can take over from the built-in ones."""
    installed = sorted(entry.value for entry in entry_points(group="fixmill.ecosystems"))
    return [*installed, *(f"{__name__}.{each.name}" for each in pkgutil.iter_modules(__path__) if each.ispkg)]


def from_each(module: str, name: str) -> list[Any]:
    """What each ecosystem's module of that name holds under `name`."""
    found = []
    for package in ecosystem_packages():
        try:
            if find_spec(path := f"{package}.{module}"):
                found.append(getattr(importlib.import_module(path), name))
        except (ImportError, AttributeError) as error:
            raise BadSetup(
                f"The ecosystem {package} cannot be loaded: {error}. Fix or uninstall it."
            ) from error
    return found
