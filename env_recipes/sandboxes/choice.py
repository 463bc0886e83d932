"""Open the sandbox that was asked for, or the best one that works here."""

import platform
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from env_recipes.errors import BadSetup
from env_recipes.sandboxes.base import Sandbox
from env_recipes.sandboxes.bubblewrap.sandbox import Bubblewrap
from env_recipes.scratch import Scratch


@contextmanager
def open_sandbox(
    name: str | None, *, cache: Path, base_image: str, private: Sequence[Path] = ()
) -> Iterator[tuple[Sandbox, Scratch]]:
    """With no name: Docker if an engine answers and can get the base image, else bubblewrap."""
    problems: dict[str, BadSetup] = {}
    for candidate in [name] if name else ["docker", "bubblewrap"]:
        scratch = Scratch(cache / "scratch" / candidate)
        try:
            try:
                sandbox = _open(candidate, cache, scratch, base_image, private)
            except BadSetup as problem:
                problems[candidate] = problem
                continue
            for owner in scratch.dead_owners():
                scratch.forget(owner)
            yield sandbox, scratch
            return
        finally:
            scratch.close()
    if name:
        raise problems[name]
    likeliest = "bubblewrap" if platform.system() == "Linux" else "docker"
    raise BadSetup(f"fixmill runs tests and agents only in a sandbox, and found none. {problems[likeliest]}")


def _open(name: str, cache: Path, scratch: Scratch, base_image: str, private: Sequence[Path]) -> Sandbox:
    if name == "bubblewrap":
        return Bubblewrap(cache, scratch, private)
    from env_recipes.sandboxes.docker.sandbox import Docker  # Slow to import.

    return Docker(cache, scratch, base_image)
