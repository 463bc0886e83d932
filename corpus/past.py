"""A checkout that can also give the commits before it, and never one after it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pygit2

from env_recipes.errors import BuildFailed
from env_recipes.patterns import matches
from mining.repository import Repository
from mining.sealed import SealedCheckout
from mining.tree import Tree


@dataclass(frozen=True)
class Ancestry:
    repository: Repository
    commit: str
    hide: tuple[str, ...] = ()

    def first_parents(self, commit: str) -> Iterator[str]:
        found = self.repository.commit(commit)
        while found.parent_ids:
            found = found.parents[0]
            yield str(found.id)

    def objects(self, commit: str, paths: Sequence[str]) -> list[str | None]:
        tree = self.repository.git[commit].peel(pygit2.Tree)
        return [str(tree[path].id) if path in tree else None for path in paths]

    def read(self, found: str) -> bytes:
        return self.repository.git[found].read_raw()

    def checkout(self, commit: str) -> SealedCheckout:
        if not self.repository.is_ancestor(commit, self.commit):
            raise BuildFailed(
                "provision", f"{commit} does not come before the task's base. Run `fixmill validate --again`."
            )
        tree = self.repository.tree(commit)
        hidden = [path for path in (tree.entries if self.hide else ()) if matches(self.hide, path)]
        return SealedCheckout(tree.without(hidden), None)


class CheckoutWithPast(SealedCheckout):
    def __init__(self, files: Tree, release_tag: str | None, past: Ancestry) -> None:
        super().__init__(files, release_tag)
        self.past = past
