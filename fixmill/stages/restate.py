"""Have a model rewrite, draft or judge statements."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial

from corpus.filters import TaskFilter
from corpus.statements import restating
from corpus.statements.cleaning import Cleaner
from corpus.statements.restating import Material, NoUsableAnswer, Pass
from corpus.statements.writer import has_older_screens, screened
from corpus.task import Task
from env_recipes.patterns import matches
from fixmill.bench import Bench
from fixmill.progress import Advance, Progress
from fixmill.stages import asking
from fixmill.stages.asking import NOT_ANSWERED, Asker, open_asker
from harness.gateway.records import Totals
from harness.gateway.settings import Budget
from mining.patches import git_patch


@dataclass(frozen=True)
class Chore:
    material: Material
    passes: tuple[Pass, ...]


@dataclass(frozen=True)
class Done:
    task: Task
    which: Pass
    problem: str | None = None
    may_pass: bool = False
    """The problem is not the model's answer, so the same command may yet do it."""


def chores(bench: Bench, wanted: TaskFilter, passes: Collection[Pass]) -> list[Chore]:
    def due(task: Task) -> tuple[Pass, ...]:
        own = [each for each in passes if each.applies_to(task, is_named=bool(wanted.task))]
        if Pass.REPAIR in own:  # It drafts and judges by itself.
            return (Pass.REPAIR,)
        # A new statement is judged too.
        return tuple(each for each in Pass if each in own or (own and each is Pass.JUDGE and each in passes))

    tasks = wanted.among(bench.store.all(), lambda task: bool(due(task)))
    return [Chore(_material(bench, task), due(task)) for task in tasks]


def _material(bench: Bench, task: Task) -> Material:
    base, split = bench.history_of(task).tree(task.base_commit), bench.store.split(task)
    code = {path: file for path, file in split.gold.items() if path in task.code_files}
    tests = {
        path: file for path, file in split.hidden.items() if not matches(bench.config.secrets.hide, path)
    }
    return Material(task, *(git_patch(base, changes).decode(errors="replace") for changes in (code, tests)))


def estimate(bench: Bench, todo: Sequence[Chore], model: str) -> tuple[int, float | None]:
    """Tokens and dollars."""
    calls = {Pass.REPAIR: (Pass.REPAIR, Pass.JUDGE)}
    questions = (
        "".join(chore.material.question(call))
        for chore in todo
        for which in chore.passes
        for call in calls.get(which, [which])
    )
    return asking.estimate(bench, questions, model)


def undo(bench: Bench, wanted: TaskFilter) -> list[Task]:
    tasks = wanted.among(bench.store.all(), lambda task: restating.undone(task) != task)
    return [
        bench.store.update(task.id, lambda now: _screened(bench, restating.undone(now))) for task in tasks
    ]


def screen_again(bench: Bench, wanted: TaskFilter) -> list[Task]:
    """Those that an earlier release screened."""
    tasks = wanted.among(bench.store.all(), has_older_screens)
    return [bench.store.update(task.id, partial(_screened, bench)) for task in tasks]


def _screened(bench: Bench, task: Task) -> Task:
    return screened(task, bench.store, bench.history_of(task))


def restate(
    bench: Bench,
    todo: Sequence[Chore],
    model: str,
    effort: str | None,
    budget: Budget | None,
    progress: Progress,
) -> tuple[list[Done], Totals]:
    """Each result is stored as it comes."""
    with open_asker(bench, model, effort, budget) as asker, progress.stage("Asking", len(todo)) as advance:
        done = asker.each(todo, lambda chore: _do(bench, asker, chore, advance))
        return [each for group in done for each in group], asker.totals()


def _do(bench: Bench, asker: Asker, chore: Chore, advance: Advance) -> list[Done]:
    material, done = chore.material, []
    for which in chore.passes:
        try:
            material = replace(material, task=_one_pass(bench, asker, which, material))
            done.append(Done(material.task, which))
        except (NoUsableAnswer, *NOT_ANSWERED) as error:
            done.append(Done(material.task, which, str(error), not isinstance(error, NoUsableAnswer)))
            break
    advance(f"{material.task.id} {', '.join(each.which for each in done if not each.problem) or 'unchanged'}")
    return done


def _one_pass(bench: Bench, asker: Asker, which: Pass, material: Material) -> Task:
    store, seen = bench.store, material.task
    if which is Pass.JUDGE:
        opinion = restating.judge(asker, material)
        return store.update(seen.id, lambda task: task.but(opinion=opinion))
    cleaner = Cleaner(
        lambda word: any(clone.has_object(word) for clone in bench.clones), bench.config.mine.jira_projects
    )
    if which is Pass.REPAIR:
        statement, view = restating.repaired(asker, material, cleaner, partial(_screened, bench))
    else:
        statement, view = restating.write_statement(asker, which, material, cleaner), None

    def restate(task: Task) -> Task:
        return _screened(bench, restating.restated(task, seen, statement)).but(opinion=view or task.opinion)

    task = store.update(seen.id, restate)
    if task.statement is None or task.statement.text != statement.text:
        raise NoUsableAnswer("it was edited or reviewed in the meantime")
    return task
