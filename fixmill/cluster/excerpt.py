"""The little of a history that a worker gets: a task's trees, and answers that would need the rest."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pygit2

from corpus.proving.sources import Sources
from corpus.task import Task
from env_recipes.custom.provision import BASE, starting_commits
from env_recipes.errors import BuildFailed
from mining.files import SUBMODULE
from mining.tree import Tree


@dataclass(frozen=True)
class Excerpt:
    trees: Mapping[str, str]
    release: str | None
    ancestry: Mapping[tuple[str, str], bool]
    line: tuple[str, ...]
    """The base, and then those of its ancestors that a recipe provisions from."""

    @classmethod
    def of(cls, task: Task, sources: Sources) -> "Excerpt":
        history, base, fix = sources.history_of(task), task.base_commit, task.last_commit
        line = tuple(dict.fromkeys([base, *reversed(_provisioned_from(task, sources))]))
        bounds = [pair for each in sources.recipes for pair in ((each.since, fix), (fix, each.until))]
        pairs = [(first, last) for first, last in bounds if isinstance(first, str) and isinstance(last, str)]
        pairs = pairs * task.starts_in_own_repository + [(commit, base) for commit in line[1:]]
        return cls(
            {commit: history.tree(commit).id for commit in (*line, fix)},
            history.last_release(base),
            {pair: history.is_ancestor(*pair) for pair in pairs},
            line,
        )


def _provisioned_from(task: Task, sources: Sources) -> list[str]:
    commits = list(task.proof.environment.provisioned_from if task.proof else ())
    for recipe in sources.recipes_for(task):
        if recipe.provision:
            with suppress(BuildFailed):  # The worker will meet it too, and report it.
                past = sources.checkout(task, task.base_commit).past
                commits += starting_commits(past, recipe.provision.layers)
    return [commit for commit in commits if commit != BASE]


@dataclass(frozen=True)
class SentHistory:
    excerpt: Excerpt
    objects: Path

    def tree(self, revision: str) -> Tree:
        git = pygit2.Repository(self.objects)
        return Tree(git, git[self.excerpt.trees[revision]].peel(pygit2.Tree))

    def last_release(self, revision: str) -> str | None:
        return self.excerpt.release

    def is_ancestor(self, first: str, last: str) -> bool:
        return first == last or self.excerpt.ancestry[first, last]

    def first_parents(self, commit: str) -> Iterator[str]:
        return iter(self.excerpt.line[self.excerpt.line.index(commit) + 1 :])


def objects_of(tree: Tree, known: set[str]) -> Iterator[tuple[int, bytes]]:
    """Those that are not yet `known`, which then are. The content of a hidden file is never among them."""
    names = [entry.blob for entry in tree.entries.values() if entry.mode != SUBMODULE]
    folders = [tree.git[tree.id.partition(" ")[0]].peel(pygit2.Tree)]
    while folders:
        names.append(str((folder := folders.pop()).id))
        folders += [item for item in folder if isinstance(item, pygit2.Tree) and str(item.id) not in known]
    for name in names:
        if name not in known:
            known.add(name)
            yield int(tree.git[name].type), tree.git[name].read_raw()
