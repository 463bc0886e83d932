"""An outside task, as any format gives it, and the task that is made of it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

from corpus.imports.commits import base_commit, fix_commit
from corpus.rules import SplitSettings, main_language, split_rules
from corpus.steps import STORED_DATA, step_files
from corpus.stored_files import changes_digest
from corpus.task import App, FollowOn, Origin, Statement, Task
from env_recipes.custom.settings import RecipeSettings
from mining.additions import Additions
from mining.change import Size
from mining.files import Changes
from mining.patches import line_changes
from mining.split import Split, split

ID = re.compile(r"[a-z0-9][a-z0-9_.-]{0,78}[a-z0-9]|[a-z0-9]")


def as_id(name: str) -> str:
    return re.sub(r"[^a-z0-9_]+", "-", name.lower())[:80].strip("-_")


def _exactly(paths: Iterable[str]) -> tuple[str, ...]:
    """Patterns that match these paths and no others."""
    return tuple("/" + re.sub(r"([][*?!#\\ ])", r"\\\1", path) for path in sorted(paths))


@dataclass(frozen=True)
class Draft:
    id: str
    origin: Origin
    statement: Statement
    date: datetime
    """Dependencies are resolved as of this day."""
    solution: Changes
    hidden: Changes
    files: Changes = field(default_factory=dict)
    """Laid over the origin's commit, if it has one."""
    recipe: RecipeSettings | None = None
    protected: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    is_split_by_author: bool = True
    """Otherwise the solution may hold tests and docs, which the conventions then pick out."""
    app: App | None = None
    follow_ons: tuple[FollowOn, ...] = ()
    """With any, `solution` and `hidden` are as `corpus.steps` lays them out."""
    trusted: tuple[str, ...] = ()
    """Further files that are put back before grading."""

    def made(self, additions: Additions) -> tuple[Task, Split]:
        start = base_commit(additions, self.origin.commit, self.files)
        base = additions.tree(start)
        if self.is_split_by_author:
            parts = Split(self.solution, self.hidden)
            steps = step_files(parts, 1 + len(self.follow_ons))
            settings = SplitSettings(
                code=_exactly({path for step in steps for path in step.reference or ()})
                + (f"/{STORED_DATA}/",) * any(each.stores for each in self.follow_ons),
                test=_exactly({path for step in steps for path in step.tests}.union(self.trusted)),
            )
        else:
            only_tests = {path: file for path, file in self.hidden.items() if path not in self.solution}
            settings = SplitSettings(test=_exactly(only_tests))
            parts = split(base, {**self.solution, **self.hidden}, split_rules(settings))
        code = [path for path in sorted(parts.gold) if split_rules(settings).role(path) == "code"]
        changes = [line_changes(base.file(path), parts.gold[path]) for path in code]
        added = sum(len(change.added) for change in changes)
        task = Task(
            id=self.id,
            origin=self.origin,
            fix_commit=fix_commit(additions, self.id, start, parts),
            base_commit=start,
            base_tree=base.id,
            issues=(),
            subject=self.origin.name,
            fix_date=self.date,
            language=main_language(code),
            size=Size(len(code), added, sum(map(len, changes)) - added),
            code_files=tuple(code),
            test_files=tuple(sorted(parts.hidden)),
            other_files=tuple(path for path in sorted(parts.gold) if path not in code),
            split_settings=settings,
            hidden_digest=changes_digest(parts.hidden),
            recipe=self.recipe,
            protected=self.protected,
            tags=self.tags,
            statement=self.statement,
            app=self.app,
            follow_ons=self.follow_ons,
        )
        return task, parts
