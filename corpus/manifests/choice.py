"""Choose a part of a manifest, with no clone."""

from dataclasses import dataclass
from datetime import date

from corpus.errors import BadBench
from corpus.filters import SHORTEST_PREFIX
from corpus.intake import task_id
from corpus.manifests.manifest import Entry, Manifest

# A corpus may name a whole side of its project, where a task names the language of its files.
_ALSO_KNOWN_AS = {"python": ("py",), "web": ("javascript", "typescript", "js", "ts")}


@dataclass(frozen=True)
class Choice:
    tasks: tuple[str, ...] = ()
    """Each an issue, or the start of a task's id or of a fix commit."""
    languages: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    limit: int | None = None

    def apply(self, manifest: Manifest) -> list[Entry]:
        """Newest first. A filter that matches nothing is an error."""
        named = {entry.fix_commit for name in self.tasks for entry in _named(manifest, name)}
        languages, tags = ({word.casefold() for word in words} for words in (self.languages, self.tags))
        kept = [
            entry
            for entry in manifest.tasks
            if not named or entry.fix_commit in named
            if not languages
            or languages & {entry.language.casefold(), *_ALSO_KNOWN_AS.get(entry.language, ())}
            if not tags or tags & set(map(str.casefold, entry.tags))
        ]
        if not kept:
            known = sorted({entry.language for entry in manifest.tasks})
            labels = sorted({tag for entry in manifest.tasks for tag in entry.tags})[:20]
            raise BadBench(
                f"No task of {manifest.name} matches. Its languages are {', '.join(known)}; "
                f"its tags are {', '.join(labels) or 'none'}. --list shows them all."
            )
        return sorted(kept, key=lambda entry: entry.date or date.min, reverse=True)[: self.limit]


def _named(manifest: Manifest, name: str) -> list[Entry]:
    found = [entry for entry in manifest.tasks if name.lstrip("#") in map(str, entry.issues)]
    if not found and len(name) >= SHORTEST_PREFIX:
        found = [
            entry
            for entry in manifest.tasks
            if entry.fix_commit.startswith(name) or task_id(manifest.name, entry.fix_commit).startswith(name)
        ]
        if len(found) > 1:
            raise BadBench(f"{name!r} fits {len(found)} tasks of {manifest.name}. Type more of the id.")
    if not found:
        raise BadBench(f"{manifest.name} has no task {name!r}. --list shows them all.")
    return found
