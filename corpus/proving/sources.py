"""What a task's environment is made from: its trees, less the hidden files, and the recipes that apply."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date

from corpus.history import History
from corpus.proving.past import Ancestry, CheckoutWithPast, hidden_paths
from corpus.roles import roles_in_a_fix
from corpus.rules import rules_key
from corpus.task import Task
from env_recipes.choice import ways_to_build
from env_recipes.combined import Part
from env_recipes.custom.recipe import CustomRecipe
from env_recipes.custom.settings import RecipeSettings
from env_recipes.keys import digest
from env_recipes.patterns import matches
from env_recipes.recipe import BuildRequest
from mining.files import printable
from mining.missing import lacking


@dataclass(frozen=True)
class Sources:
    history_of: Callable[[Task], History]
    recipes: Sequence[RecipeSettings] = ()
    hide: tuple[str, ...] = ()
    """Patterns of the files that no checkout holds."""

    def settings_key(self, task: Task) -> str:
        """Changes with the settings that bear on this task's environment."""
        recipes = [recipe.model_dump(mode="json", exclude_defaults=True) for recipe in self.recipes_for(task)]
        hidden = self.hidden(task, task.base_commit)
        return digest(recipes, hidden) if recipes or hidden else ""

    def is_proved_in(self, task: Task, sandbox: str, architecture: str) -> bool:
        proof, wanted = task.proof, (sandbox, architecture, self.settings_key(task))
        if proof is None or proof.rules_key not in ("", rules_key()):
            return False
        return (proof.sandbox, proof.architecture, proof.settings_key) == wanted

    def with_roles(self, task: Task) -> Task:
        base, fix = (self.history_of(task).tree(commit) for commit in (task.base_commit, task.last_commit))
        return task.but(roles=roles_in_a_fix(base, fix))

    def ways_to_build(self, task: Task, *, read_ci: bool = True) -> list[Part]:
        base, fix = self.checkout(task, task.base_commit), self.checkout(task, task.last_commit)
        subject = BuildRequest(base, fix, task.fix_date, task.code_files, task.test_files)
        recipes = self.recipes_for(task)
        ways = ways_to_build(subject, recipes, read_ci=read_ci)
        if task.has_own_tests_only and not recipes[0].replaces_detection:
            # A few files and a command need not be a project that any recipe can build.
            ways += ways_to_build(subject, [recipes[0].model_copy(update={"install": ""})])
            ways = [way for way in ways if isinstance(way.recipe, CustomRecipe)]
        return ways

    def checkout(self, task: Task, commit: str) -> CheckoutWithPast:
        history = self.history_of(task)
        tag = task.proof.release_tag if task.proof else history.last_release(task.base_commit)
        files = history.tree(commit).without(self.hidden(task, commit))
        if task.proof and commit in (task.base_commit, task.last_commit):
            # A proof holds for the files that it saw, whatever the clone has gained or lost since.
            lacked = task.proof.missing_files
            missing = [path for path in files.entries if printable(path) in lacked] if lacked else []
        else:
            missing = files.missing()
        files = files.without(missing) if missing else files
        return CheckoutWithPast(files, tag, Ancestry(history, commit, self.hide), missing)

    def check_files(self, task: Task) -> None:
        """Raises MissingObject if the clone lacks a file that the task changes, or that its proof saw."""
        own = {*task.code_files, *task.test_files, *task.other_files}
        for commit in (task.base_commit, task.last_commit):
            checkout = self.checkout(task, commit)
            if lacked := own.intersection(checkout.missing):
                raise lacking(checkout.files.git, f"{min(lacked)}, which {task.id} changes")
            if task.proof and (lost := checkout.files.missing()):
                raise lacking(checkout.files.git, f"{printable(lost[0])}, which {task.id} was proved with")

    def hidden(self, task: Task, commit: str) -> list[str]:
        return hidden_paths(self.history_of(task).tree(commit), self.hide) if self.hide else []

    def recipes_for(self, task: Task) -> list[RecipeSettings]:
        def in_order(first: date | str | None, last: date | str | None) -> bool:
            if isinstance(first, date) or isinstance(last, date):
                day = task.fix_date.date()
                return (first if isinstance(first, date) else day) <= (
                    last if isinstance(last, date) else day
                )
            return first is None or last is None or self.history_of(task).is_ancestor(first, last)

        configured = [
            recipe
            for recipe in (self.recipes if task.starts_in_own_repository else ())
            if in_order(recipe.since, task.last_commit) and in_order(task.last_commit, recipe.until)
            if task.has_own_tests_only
            or any(matches(recipe.paths or ["*"], path) for path in task.test_files)
        ]
        if task.recipe is None:
            return configured
        return [_with_own(recipe, task.recipe) for recipe in configured] or [task.recipe]


def _with_own(configured: RecipeSettings, own: RecipeSettings) -> RecipeSettings:
    changes = own.model_dump(exclude_defaults=True) | {"tools": (*configured.tools, *own.tools)}
    if own.test:
        changes |= {"paths": (), "runner": None, "suites": (), "report": own.report, "root": ""}
    return configured.model_copy(update=changes)
