"""Where a bench's settings and the cache are. Finding them loads nothing else."""

import os
from pathlib import Path

from platformdirs import user_cache_path

from env_recipes.keys import digest

CONFIG_FILE = "fixmill.toml"


def cache_folder() -> Path:
    """Toolchains, environments and mirrors, shared by all benches. All of it can be made again."""
    folder = Path(os.environ.get("FIXMILL_CACHE") or user_cache_path("fixmill")).expanduser().resolve()
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    return folder


def bench_cache(bench: Path) -> Path:
    """For what concerns one bench on this machine alone."""
    return cache_folder() / "benches" / digest(str(bench.resolve()))
