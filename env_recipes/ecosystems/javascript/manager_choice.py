"""Which package manager a commit uses, and which version of it."""

import re
from collections.abc import Sequence
from datetime import date

from env_recipes.commands import Command
from env_recipes.ecosystems.javascript.managers import Manager
from env_recipes.ecosystems.javascript.packages import LOCKS, Package

_OWNERS = dict(zip(LOCKS, ("pnpm", "yarn", "npm", "npm"), strict=True))
_PNPM_BY_LOCK = {"5.1": "5.18.10", "5.2": "5.18.10", "5.3": "6.35.1", "5.4": "7.33.7", "6.0": "8.15.9"}
_PNPM_10 = date(2025, 3, 1)
# Yarn's lock names its own format, which changed with each major version.
_YARN_BY_LOCK = {"4": "2.4.2", "5": "3.8.7", "6": "3.8.7", "7": "4.9.1", "8": "4.9.1"}
_RELEASE = re.compile(r"(npm|pnpm|yarn)@(\d+\.\d+\.\d+(?:-[\w.]+)?)")


def locked_manager(root: Package, day: date, commands: Sequence[Command] = ()) -> Manager | None:
    """The one whose lock the commit holds."""
    name, _ = _named(root, commands)
    lock = min(filter(root.has, LOCKS), key=lambda lock: _OWNERS[lock] != name, default=None)
    return _owner(lock, root, day, commands) if lock else None


def team_manager(root: Package, day: date, commands: Sequence[Command]) -> Manager:
    """The one that the project's people call, where it has no lock."""
    name, _ = _named(root, commands)
    lock = next((lock for lock, owner in _OWNERS.items() if owner == name != "npm"), None)
    return _owner(lock, root, day, commands) if lock else Manager("npm")


def _named(root: Package, commands: Sequence[Command]) -> tuple[str, str]:
    """A name and a version, either of which may be empty."""
    if declared := _RELEASE.match(str(root.manifest.get("packageManager"))):
        return declared[1], declared[2]
    calls = [
        command
        for command in commands
        if command.program in _OWNERS.values() and {"-g", "--global"}.isdisjoint(command.words)
        if not root.folder or f"{command.folder}/".startswith(f"{root.folder}/")
    ]
    name = calls[0].program if calls else ""
    releases = (_RELEASE.fullmatch(word) for command in commands for word in command.words)
    return name, next((release[2] for release in releases if release and release[1] == name), "")


def _owner(lock: str, root: Package, day: date, commands: Sequence[Command]) -> Manager:
    name, version = _named(root, commands)
    if _OWNERS[lock] == "npm":
        return Manager("npm", lock=lock)
    if _OWNERS[lock] == name and version:
        return Manager(name, version, lock)
    if _OWNERS[lock] == "pnpm":
        form = re.search(r"lockfileVersion: '?([\d.]+)", root.text(lock))
        recent = "10.13.1" if day >= _PNPM_10 else "9.15.9"
        return Manager("pnpm", _PNPM_BY_LOCK.get(form[1].replace("6.1", "6.0") if form else "", recent), lock)
    form = re.search(r"^__metadata:\s+version: (\d+)", root.text(lock), re.MULTILINE)
    return Manager("yarn", _YARN_BY_LOCK.get(form[1], "4.9.1") if form else "1.22.22", lock)
