"""Programs that fixmill brings into a sandbox: installed once, by a job, into a folder of their own."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from filelock import FileLock

from env_recipes.builder import EnvironmentBuilder
from env_recipes.errors import SandboxFault
from env_recipes.keys import digest
from env_recipes.network import Network
from env_recipes.sandboxes.base import AGENT_INSTALLS, OUTPUTS, TOOLS, FoundFile, Job, Layer, Limits
from env_recipes.sandboxes.host_files import SYMLINK_MODE
from env_recipes.scratch import remove_tree

PYTHON = ("python=3.13", "uv")
NODE = ("nodejs=24",)
_MOST_BYTES = 4_000_000_000

COPY_PYTHON = f"""
mkdir bin lib
cp -L {TOOLS}/bin/python bin/python
cp -R {TOOLS}/lib/python3.13 lib
(cd lib/python3.13 && rm -rf site-packages/* ensurepip idlelib tkinter turtledemo test pydoc_data config-*)
find lib -name __pycache__ -prune -exec rm -rf {{}} +
"""
# The folder is read-only and its files lose their times, so Python cannot write or trust plain bytecode.
COMPILE_PYTHON = f"""
{TOOLS}/bin/python -W ignore -m compileall -qq -j0 --invalidation-mode unchecked-hash lib || true
"""


@dataclass(frozen=True)
class InstallRecipe:
    name: str
    title: str
    tools: tuple[str, ...]
    """conda packages for the script."""
    script: str
    """Fills its working directory. The result must not need the tools, nor mind where it lies."""
    online: bool = True

    @property
    def place(self) -> str:
        """Where a job sees it."""
        return f"{AGENT_INSTALLS}/{self.name}"


@dataclass(frozen=True)
class AgentInstall:
    recipe: InstallRecipe
    folder: Path

    @cached_property
    def files(self) -> list[str]:
        """As a job sees them."""
        return [
            f"{self.recipe.place}{parent.removeprefix(str(self.folder))}/{name}"
            for parent, _, names in os.walk(self.folder)
            for name in names
        ]


def install(
    recipe: InstallRecipe, builder: EnvironmentBuilder, cache: Path, note: Callable[[str], None]
) -> AgentInstall:
    """Quick if it is there already. Raises SandboxFault."""
    key = digest(recipe.tools, recipe.script, builder.sandbox.architecture)
    folder = cache / "kits" / f"{recipe.name}-{key}"
    folder.parent.mkdir(exist_ok=True)
    with FileLock(cache / "locks" / f"kit-{key}.lock"):
        if not folder.exists():
            note(f"Installing {recipe.title}. This is done once.")
            unfinished = folder.with_name(f"{folder.name}.unfinished")
            remove_tree(unfinished)
            _make(recipe, builder, unfinished)
            unfinished.rename(folder)
    return AgentInstall(recipe, folder)


def _make(recipe: InstallRecipe, builder: EnvironmentBuilder, folder: Path) -> None:
    sandbox, network, prefix = builder.sandbox, Network(), builder.toolchains.prefix(recipe.tools)
    job = Job(
        Layer("tools", digest(sandbox.identity, prefix.name), source=prefix),
        f"set -e\ncd {OUTPUTS}\n{recipe.script}",
        Limits(seconds=1800),
        network.files if recipe.online else {},
        network.variables if recipe.online else {},
        online=recipe.online,
    )
    with sandbox.run(job) as finished:
        if not finished.outcome.succeeded:
            raise SandboxFault(
                f"{recipe.title} could not be installed:\n{network.redact(finished.outcome.log)[-800:]}\n"
                "Check its version, the network and your settings for package indexes."
            )
        _write(finished.files(OUTPUTS, _MOST_BYTES), folder)


def _write(files: Iterable[FoundFile], folder: Path) -> None:
    links = {}
    for found in files:
        path = folder / found.path
        path.parent.mkdir(parents=True, exist_ok=True)
        if found.mode == SYMLINK_MODE:
            links[path] = os.fsdecode(found.read())
        else:
            path.write_bytes(found.read())
            path.chmod(found.mode & 0o755)
    for path, target in links.items():  # Last, so that nothing is written through one.
        path.symlink_to(target)
