"""What a release of the project looks like among Gradle's downloads."""

import re
from collections.abc import Iterable, Sequence

from env_recipes.sandboxes.base import Mask

_DOWNLOAD = re.compile(r"/files-[\d.]+/([^/]+)/([^/]+)/.*\.jar$")


class GradleCopies:
    """By group and module, as `org.example:core`: many a library has a module of the same name."""

    archive_members = ()

    def __init__(self, paths: Sequence[str], published_as: Sequence[str]) -> None:
        self.words = [name for name in published_as if ":" in name]

    def copies_among(self, files: Sequence[str]) -> Iterable[Mask]:
        found = filter(None, map(_DOWNLOAD.search, files))
        return (Mask(each.string, False) for each in found if f"{each[1]}:{each[2]}" in self.words)


COPIES = GradleCopies
