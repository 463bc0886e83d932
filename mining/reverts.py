"""Find the landings that were undone, and those that undo."""

from collections import defaultdict
from collections.abc import Sequence

from mining.history import Landing, Note


def is_revert(landing: Landing) -> bool:
    """A branch that reverts one of its own steps, or a stray commit along with its own work, is not one."""
    if len(landing.commits) == 1:
        return landing.tip.reverts is not None
    work = [note for note in landing.commits if len(note.parents) < 2]
    linked = [note for note in work if note.closes]
    return landing.tip.reverts is not None or (
        bool(work) and all(note.reverts is not None for note in linked or work)
    )


def reverted(landings: Sequence[Landing]) -> dict[Landing, Note]:
    """Each landing that is still undone, with the commit that undid it."""
    by_name: dict[str, list[tuple[Note, Landing]]] = defaultdict(list)
    reverts = [(note, landing) for landing in landings for note in landing.commits if note.reverts]
    wanted = {name for note, _ in reverts for target in note.reverts or () for name in (target, target[:7])}
    for landing in landings:
        for note in landing.commits:
            for name in wanted.intersection((note.id[:7], f"!{note.pull_request}", note.subject)):
                by_name[name].append((note, landing))

    undone: dict[Landing, Note] = {}
    # Newest first, so that a revert which was itself reverted is known to count for nothing.
    for revert, home in reversed(reverts):
        if home in undone:
            continue
        for target in revert.reverts or ():
            matches = [pair for pair in by_name[target[:7]] if pair[0].id.startswith(target)]
            matches = matches or [pair for pair in by_name[target] if pair[0].time <= revert.time][-1:]
            undone.update((landing, revert) for _, landing in matches if landing is not home)
    return undone
