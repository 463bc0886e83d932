"""Join a change that landed as two commits, one of code and one of its tests."""

import re
from collections.abc import Callable, Collection, Iterable

from mining.history import Landing
from mining.split import Role

# A rebase gives a series one commit time; by hand, the second commit follows within minutes.
_MOST_SECONDS_APART = 600
_MOST_SECONDS_TO_ITS_TESTS = 3 * 24 * 3600
_BRINGS_TESTS = re.compile(r"(?i)tests?(\(.*?\))?: |(add|write|update|fix)\w* (\w+ ){0,2}test(s|cases?)?\b")


def joined_halves(
    landings: Iterable[Landing],
    roles: Callable[[Landing], Collection[Role]],
    already_taken: Collection[str],
    is_wanted: Callable[[Landing], bool],
) -> dict[Landing, tuple[Landing, Landing]]:
    """Each whole, with its halves. Oldest first, so that later history changes no pair."""
    by_tip = {landing.tip.id: landing for landing in landings}
    wholes, used = {}, set[Landing]()
    for later in by_tip.values():
        earlier = by_tip.get(later.base or "")
        if earlier is None or earlier.tip.id in already_taken or not used.isdisjoint((earlier, later)):
            continue
        if (is_wanted(earlier) or is_wanted(later)) and _landed_together(earlier, later):
            sides = {frozenset({Role.CODE, Role.TEST}.intersection(roles(each))) for each in (earlier, later)}
            if sides == {frozenset({Role.CODE}), frozenset({Role.TEST})}:
                wholes[Landing(earlier.commits + later.commits, earlier.base)] = earlier, later
                used.update((earlier, later))
    return wholes


def _landed_together(earlier: Landing, later: Landing) -> bool:
    first, second = earlier.tip, later.commits[0]
    most = _MOST_SECONDS_TO_ITS_TESTS if _BRINGS_TESTS.match(second.subject) else _MOST_SECONDS_APART
    return (
        all(len(note.parents) == 1 and note.reverts is None for note in (first, second))
        and first.author == second.author
        and first.pull_request == second.pull_request
        and not (earlier.issues and later.issues)
        and 0 <= second.time - first.time <= most
    )
