"""A checkout that can also give the commits before it, and never one after it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from corpus.history import History
from env_recipes.errors import BuildFailed
from env_recipes.patterns import matches
from mining.files import printable
from mining.missing import needing
from mining.sealed import SealedCheckout
from mining.tree import Tree


def hidden_paths(tree: Tree, patterns: tuple[str, ...]) -> list[str]:
    return [path for path in tree.entries if matches(patterns, path)] if patterns else []


@dataclass(frozen=True)
class Ancestry:
    history: History
    commit: str
    hide: tuple[str, ...] = ()

    def first_parents(self, commit: str) -> Iterator[str]:
        return self.history.first_parents(commit)

    def objects(self, commit: str, paths: Sequence[str]) -> list[str | None]:
        return list(map(self.history.tree(commit).object_id, paths))

    def read(self, found: str) -> bytes:
        git = self.history.tree(self.commit).git
        with needing(git, f"the object {found} of an earlier commit"):
            return git[found].read_raw()

    def checkout(self, commit: str) -> SealedCheckout:
        if not self.history.is_ancestor(commit, self.commit):
            raise BuildFailed(
                "provision", f"{commit} does not come before the task's base. Run `fixmill validate --again`."
            )
        tree = self.history.tree(commit)
        return SealedCheckout(tree.without(hidden_paths(tree, self.hide)).without_missing(), None)


class CheckoutWithPast(SealedCheckout):
    def __init__(
        self, files: Tree, release_tag: str | None, past: Ancestry, missing: Sequence[str] = ()
    ) -> None:
        super().__init__(files, release_tag)
        self.past = past
        self.missing = tuple(map(printable, missing))
        """The files that are left out because the clone lacks them."""
