"""Find a manifest's fixes in a clone."""

from dataclasses import replace
from itertools import islice

import pygit2
from pygit2.enums import SortMode

from corpus.errors import BadBench
from corpus.manifests.manifest import Entry
from mining.fix import Fix
from mining.history import Landing, read_note
from mining.links import LinkReader
from mining.miner import NO_CODE, NO_TESTS
from mining.repository import Repository
from mining.split import Role, SplitRules

_MOST_COMMITS = 5000


def missing_commits(repository: Repository, entry: Entry) -> list[str]:
    return [commit for commit in (entry.fix_commit, entry.base_commit) if not repository.has_object(commit)]


def check_order(repository: Repository, entry: Entry) -> None:
    """A base that does not come before its fix could hold the answer."""
    if entry.base_commit == entry.fix_commit or not repository.is_ancestor(
        entry.base_commit, entry.fix_commit
    ):
        raise BadBench(
            f"The manifest gives {entry.fix_commit} the base {entry.base_commit}, which does not come before "
            "it. Correct the manifest, or leave that task out with --task."
        )


def fix_of(repository: Repository, entry: Entry, links: LinkReader, rules: SplitRules) -> Fix:
    """The manifest decides its base and its issues; all else is read from the clone."""
    walk = repository.git.walk(pygit2.Oid(hex=entry.fix_commit), SortMode.TOPOLOGICAL)
    walk.hide(pygit2.Oid(hex=entry.base_commit))
    notes = [read_note(str(commit.id), commit, links) for commit in islice(walk, _MOST_COMMITS)][::-1]
    issues = tuple(map(str, entry.issues))
    if Landing(notes, entry.base_commit).issues != issues:
        notes = [replace(note, closes=issues if note is notes[-1] else ()) for note in notes]
    fix = Fix(repository, Landing(notes, entry.base_commit), rules)
    if fix.missing:
        raise fix.missing
    fix.holds, fix.flags = entry.findings, list(entry.flags)
    if fix.unusable:
        fix.rejection = fix.unusable
    elif not fix.with_role(Role.CODE):
        fix.rejection = NO_CODE
    elif not fix.has_tests:
        fix.rejection = NO_TESTS
    return fix
