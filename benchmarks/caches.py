"""A cache in which nothing is built yet, and nothing need be downloaded again."""

from pathlib import Path

from fixmill.folders import cache_folder


def new_cache(folder: Path) -> Path:
    folder.mkdir(parents=True)
    for name in ("toolchains", "downloads", "kits"):
        (cache_folder() / name).mkdir(exist_ok=True)
        (folder / name).symlink_to(cache_folder() / name)
    return folder
