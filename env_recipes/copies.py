"""Find other copies of the project under test: any of them may be a later release that holds the fix."""

import re
import threading
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Protocol

from env_recipes.ecosystems import from_each
from env_recipes.errors import SandboxFault
from env_recipes.sandboxes.base import (
    OUTPUTS,
    SHARED,
    Job,
    Layer,
    Limits,
    Mask,
    Sandbox,
    outermost,
    read_outputs,
)
from env_recipes.sandboxes.bubblewrap.system_notes import SEEN, Borrower, Listing

_SYSTEM = "/ -path /opt/tools -prune -o -path /opt/env -prune -o"
_ARCHIVE_ENDINGS = (".whl", ".egg", ".zip", ".pyz", ".jar")


class Look(Protocol):
    """What an installed, vendored or packed copy of the project looks like in one ecosystem.

    An ecosystem's `copies.py` holds, as `COPIES`, a class that makes one from the paths of the project's
    files and the names under which it is published. It is asked about projects of every ecosystem.
    """

    @property
    def words(self) -> Collection[str]:
        """Every path of a copy holds one of them. Case is ignored, and any sign stands for any other."""

    @property
    def archive_members(self) -> Collection[str]:
        """A zip archive is a copy if a member's path holds one of these."""

    def copies_among(self, files: Sequence[str]) -> Iterable[Mask]: ...


class _Releases:
    """A folder or an archive named for the project and a version, as Cargo, Maven and Go keep them."""

    archive_members = ()

    def __init__(self, paths: Sequence[str], published_as: Sequence[str]) -> None:
        self.words = [name.rpartition("/")[2] for name in published_as]
        forms = []
        for name in published_as:
            loosely = re.sub(r"[^A-Za-z0-9]+", "[-_.]+", name)
            forms.append(
                rf"/{loosely}(-\d[\w.+-]*(?<!-info)(?=/)|(-\d[^/]*)?\.(jar|crate|zip|tgz|tar\.\w+)$)"
            )
            if re.match(r"[^/]*\.[^/]*/", name):
                # Go's cache writes a capital as `!c`, and needs the `@v/*.mod` files, which hold no code.
                module = "".join(f"!?{sign}" if sign.isupper() else re.escape(sign) for sign in name)
                forms.append(rf"/{module}(/[^@]*)?(@v[^/]+(?=/)|@v/[^/]*\.zip$)|/(vendor|src)/{module}(?=/)")
                self.words.append(re.sub("[A-Z]", r"!\g<0>", name))
        self._release = re.compile("|".join(forms) or "(?!)", re.IGNORECASE)

    def copies_among(self, files: Sequence[str]) -> Iterable[Mask]:
        matches = filter(None, map(self._release.search, files))
        return (Mask(match.string[: match.end()], match.end() < len(match.string)) for match in matches)


@dataclass(frozen=True)
class Likeness:
    """What a copy of the project looks like, in any ecosystem."""

    looks: tuple[Look, ...]

    @classmethod
    def of(cls, paths: Iterable[str], published_as: Sequence[str]) -> "Likeness":
        listed = list(paths)
        kinds = (_Releases, *from_each("copies", "COPIES"))
        return cls(tuple(kind(listed, published_as) for kind in kinds))

    @cached_property
    def pattern(self) -> str:
        """Matches every path of a copy, as Python and `grep -E` read it, with case ignored."""
        words = {
            re.sub(r"[^A-Za-z0-9]+", "[^A-Za-z0-9]+", word)
            for look in self.looks
            for word in look.words
            if word
        }
        return "|".join(sorted(words)) or "^$"

    @cached_property
    def archive_members(self) -> tuple[str, ...]:
        return tuple(sorted({member for look in self.looks for member in look.archive_members}))

    def may_be_in(self, path: str) -> bool:
        """A quick test that every path of a copy passes."""
        return self._any_word.search(path) is not None

    @cached_property
    def _any_word(self) -> re.Pattern[str]:
        return re.compile(self.pattern, re.IGNORECASE)

    def copies_among(self, files: Iterable[str]) -> list[Mask]:
        listed = list(files)
        return sorted({mask for look in self.looks for mask in look.copies_among(listed)})


class CopyFinder:
    """Looks from inside the sandbox, so that it sees what an agent would. Each look is made once."""

    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._listings: dict[tuple[str, ...], Listing] = {}
        self._lock = threading.Lock()

    def masks(self, shared: Layer, likeness: Likeness) -> tuple[Mask, ...]:
        assert shared.parent is not None
        system = self._look(shared, f"under {shared.parent.system}", _SYSTEM, likeness)
        tools = self._look(shared, shared.parent.key, "/opt/tools", likeness)
        dependencies = self._look(shared, shared.key, SHARED, likeness)
        masks: set[Mask] = set()
        for listing in (system, tools, dependencies):
            masks.update(likeness.copies_among(listing["files"]))
            masks.update(Mask(path, False) for path in listing["archives"])
            masks.update(Mask(path, True) for path in listing["repositories"])
        return tuple(sorted(outermost(masks)))

    def _look(self, layer: Layer, key: str, start: str, likeness: Likeness) -> Listing:
        question = (key, start, likeness.pattern, *likeness.archive_members)
        search = partial(self._search, layer, start, likeness)
        with self._lock:
            if question not in self._listings:
                if start == _SYSTEM and isinstance(self._sandbox, Borrower):
                    search = partial(
                        self._sandbox.system_notes.recall, (_search_script(start), question), search
                    )
                self._listings[question] = {name: paths for name, paths in search().items() if name != SEEN}
            return self._listings[question]

    def _search(self, layer: Layer, start: str, likeness: Likeness) -> Listing:
        wanted = {"words": likeness.pattern, "members": "\n".join(likeness.archive_members)}
        files = {name: text.encode(errors="surrogateescape") for name, text in wanted.items()}
        with self._sandbox.run(Job(layer, _search_script(start), Limits(seconds=900), files)) as finished:
            outputs = read_outputs(finished)
            if not finished.outcome.succeeded:
                raise SandboxFault(f"Could not search the sandbox: {finished.outcome.log[-300:]}")
        return {
            name: data.decode(errors="surrogateescape").split("\0")[:-1] for name, data in outputs.items()
        }


def _search_script(start: str) -> str:
    packed = " -o ".join(f"-name '*{ending}'" for ending in _ARCHIVE_ENDINGS)
    # One `grep` over all the paths, as bytes, is quicker than a test by `find` for each word.
    # A zip archive holds its members' names uncompressed, which finds a copy vendored inside another one.
    return f"""
command -v find >/dev/null || exit
export LC_ALL=C
cd {OUTPUTS} && : >archives
find {start} \\( -path /proc -o -path /sys -o -path /dev -o -path /fixmill \\) -prune \\
  -o -type d -name '*.git' -prune -fprint0 repositories \\
  -o -type d -fprint0 {SEEN} \\
  -o -type f -print0 \\( {packed} \\) -fprint0 ../packed 2>/dev/null | grep -aziE -f ../words >files
[ $? -le 1 ] || exit
cat ../packed >>{SEEN}
[ -s ../members ] && xargs -0r grep -lZF -f ../members <../packed >archives
test -f repositories
"""
