"""Compare fixes with each other: second copies of one fix, and one issue fixed in pieces."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence

from mining.fix import Fix
from mining.reason import Reason
from mining.split import Role

_ALIKE = 0.8
_MOST_NAMED = 20


def reject_copies(fixes: Sequence[Fix], is_extra: Callable[[Fix], bool]) -> None:
    """The first of each set stays, a cherry-pick counting as later than its source.

    One that only `all_changes` takes comes last, so that the setting never costs a bench a task.
    """
    earlier: dict[object, list[Fix]] = defaultdict(list)
    in_order = sorted(fixes, key=lambda fix: bool(_sources(fix)))
    all_sources = {source for fix in fixes for source in _sources(fix)}
    for fix in sorted(in_order, key=is_extra):
        sources = _sources(fix)
        labels = [*(("issue", key) for key in fix.landing.issues), ("subject", _plain_subject(fix))]
        # One changed line can be the same by chance; several are not.
        exact = fix.code_lines.tobytes() if len(fix.code_lines) > 3 else fix.commit
        same_change = (exact, *fix.with_role(Role.CODE))
        ids = [note.id[:7] for note in fix.landing.commits if note.id[:7] in all_sources]
        # A linked cherry-pick can come before its source, which is then the copy.
        picked = [("source", name) for name in ids]
        certain = [other for key in (*sources, *picked, same_change) for other in earlier.get(key, ())]
        likely = [other for label in labels for other in earlier.get(label, ()) if _alike(fix, other)]
        if original := next(iter(certain + likely), None):
            fix.rejection = Reason("duplicate", f"it is a second copy of {original.commit[:10]}")
            continue
        for key in (*labels, same_change, *ids, *sources):
            earlier[key].append(fix)
        for source in sources:
            earlier["source", source].append(fix)


def hold_pieces(fixes: Iterable[Fix]) -> None:
    by_issue: dict[str, list[Fix]] = defaultdict(list)
    for fix in fixes:
        for key in fix.landing.issues:
            by_issue[key].append(fix)
    for key, pieces in by_issue.items():
        for fix in pieces if len(pieces) > 1 else ():
            named = [other.commit[:10] for other in pieces[: _MOST_NAMED + 1] if other is not fix][
                :_MOST_NAMED
            ]
            others = ", ".join(named) + (" and others" if len(pieces) > _MOST_NAMED + 1 else "")
            detail = f"issue {key} is also closed by {others}, so its text may ask for another change"
            fix.holds.append(Reason("split_fix", detail))


def _sources(fix: Fix) -> list[str]:
    """The commits that it was cherry-picked from."""
    return [source[:7] for note in fix.landing.commits for source in note.picked_from]


def _plain_subject(fix: Fix) -> str:
    first = fix.landing.commits[0].subject
    return re.sub(r"^(\[[^]]*\]|backport\W*)\s*|(\s*\([#!]\d+\))+$", "", first, flags=re.IGNORECASE)


def _alike(one: Fix, other: Fix) -> bool:
    fewer, more = sorted((len(one.code_lines), len(other.code_lines)))
    if fewer < _ALIKE * more or set(one.code_lines).isdisjoint(other.code_lines):
        return False
    return (Counter(one.code_lines) & Counter(other.code_lines)).total() >= _ALIKE * more
