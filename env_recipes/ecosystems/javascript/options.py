"""The recipe's decisions for one task, as `Environment.options` stores them."""

import json
from collections.abc import Mapping

from pydantic import BaseModel, ConfigDict

from env_recipes.ecosystems.javascript.managers import Manager


class Options(BaseModel):
    model_config = ConfigDict(frozen=True)

    manager: Manager
    team_manager: Manager | None = None
    """The one that the project's people call, where another did the installing."""
    install_scripts: bool = False
    optional_downloads: bool = False
    """An install script that cannot reach its host does not stop the install."""
    left_out: dict[str, str] = {}
    """The host of each dependency that could not be fetched, by its name."""
    patch_package: bool = False
    siblings: dict[str, str] = {}
    """Folders from the root, by package name."""
    earlier_releases: tuple[str, ...] = ()
    offline_commands: bool = False
    """Commands that would install again do nothing."""
    browser: bool = False
    build: tuple[str, ...] = ()
    """Shell commands."""

    runner: str = ""
    """Empty for a front end that only stands beside the tests of another ecosystem."""
    wrapper: str = ""
    """A package whose script starts Jest."""
    folder: str = ""
    """Where the tests are run from, in the repository."""
    arguments: tuple[str, ...] = ()
    node_flags: tuple[str, ...] = ()
    variables: dict[str, str] = {}
    compiled_to: str = ""
    """Set where the tests themselves are compiled before they run."""
    checks_types: bool = False
    """tsd runs the type tests: the fix changes no others."""
    assertion_libraries: tuple[str, ...] = ()
    set_up_files: dict[str, str] = {}

    def stored(self) -> dict[str, str]:
        fields = self.model_dump(mode="json", exclude_defaults=True)
        return {name: json.dumps(value) for name, value in fields.items()}

    @classmethod
    def read(cls, stored: Mapping[str, str]) -> "Options":
        return cls.model_validate({name: json.loads(value) for name, value in stored.items()})


def as_json(value: object) -> bytes:
    return json.dumps(value, sort_keys=True).encode()
