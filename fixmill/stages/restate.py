"""Have a model rewrite, draft or judge statements."""

from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace

from corpus import restating
from corpus.filters import TaskFilter
from corpus.intake import screened
from corpus.restating import Material, NoUsableAnswer, Pass
from corpus.statement import Cleaner
from corpus.task import Task
from env_recipes.patterns import matches
from fixmill.bench import Bench
from fixmill.progress import Advance, Progress
from harness.gateway.errors import AccessDenied, BudgetSpent, PromptRejected, ProviderFailed
from harness.gateway.gateway import Gateway
from harness.gateway.records import Call, Totals, Usage
from harness.gateway.settings import Budget
from mining.patches import git_patch

_CHARACTERS_PER_TOKEN = 3.5
_GUESSED_OUTPUT_TOKENS = 1000
_MOST_OUTPUT_TOKENS = 16_000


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
    questions = ["".join(chore.material.question(which)) for chore in todo for which in chore.passes]
    usages = [
        Usage(fresh=round(len(text) / _CHARACTERS_PER_TOKEN), output=_GUESSED_OUTPUT_TOKENS)
        for text in questions
    ]
    prices = Gateway(bench.config.providers)
    costs = [prices.cost(model, usage) for usage in usages]
    return sum(usage.total for usage in usages), None if None in costs else sum(filter(None, costs), 0.0)


def undo(bench: Bench, wanted: TaskFilter) -> list[Task]:
    def restore(task: Task) -> Task:
        return screened(restating.undone(task), bench.store, bench.history_of(task))

    tasks = wanted.among(bench.store.all(), lambda task: restating.undone(task) != task)
    return [bench.store.update(task.id, restore) for task in tasks]


@dataclass
class _Asker:
    gateway: Gateway
    name: str
    effort: str | None
    calls: list[Call] = field(default_factory=list)

    def ask(self, system: str, prompt: str) -> str:
        with self.gateway.session(self.name, on_call=self.calls.append) as session:
            try:
                answer = session.ask(
                    prompt, system=system, max_tokens=_MOST_OUTPUT_TOKENS, effort=self.effort
                )
            except PromptRejected as error:
                raise NoUsableAnswer(str(error)) from None
            except AccessDenied:
                answer = None  # The session must end well for the gateway to refuse the next ones.
        if answer is None:
            raise AccessDenied(session.judgement.detail)
        if answer.stop_reason != "end":
            raise NoUsableAnswer(f"the model did not finish its answer ({answer.stop_reason})")
        return answer.text


def restate(
    bench: Bench,
    todo: Sequence[Chore],
    model: str,
    effort: str | None,
    budget: Budget | None,
    progress: Progress,
) -> tuple[list[Done], Totals]:
    """Each result is stored as it comes."""
    with Gateway(bench.config.providers, budget) as gateway:
        route, asker = gateway.check(model), _Asker(gateway, model, effort)
        # Calls under way can overshoot a budget, so under one they go singly.
        pool = ThreadPoolExecutor(1 if budget else route.settings.concurrency)
        try:
            with progress.stage("Asking", len(todo)) as advance:
                done = list(pool.map(lambda chore: _do(bench, asker, chore, advance), todo))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        priced = gateway.cost(model, Usage()) is not None
    return [each for group in done for each in group], Totals.of(asker.calls, priced=priced)


def _do(bench: Bench, asker: _Asker, chore: Chore, advance: Advance) -> list[Done]:
    material, done = chore.material, []
    for which in chore.passes:
        try:
            material = replace(material, task=_one_pass(bench, asker, which, material))
            done.append(Done(material.task, which))
        except (NoUsableAnswer, AccessDenied, BudgetSpent, ProviderFailed) as error:
            done.append(Done(material.task, which, str(error), not isinstance(error, NoUsableAnswer)))
            break
    advance(f"{material.task.id} {', '.join(each.which for each in done if not each.problem) or 'unchanged'}")
    return done


def _one_pass(bench: Bench, asker: _Asker, which: Pass, material: Material) -> Task:
    store, seen = bench.store, material.task
    if which is Pass.JUDGE:
        opinion = restating.judge(asker, material)
        return store.update(seen.id, lambda task: task.but(opinion=opinion))
    cleaner = Cleaner(
        lambda word: any(clone.has_object(word) for clone in bench.clones), bench.config.mine.jira_projects
    )
    statement = restating.write_statement(asker, which, material, cleaner)
    task = store.update(
        seen.id,
        lambda task: screened(restating.restated(task, seen, statement), store, bench.history_of(task)),
    )
    if task.statement is None or task.statement.text != statement.text:
        raise NoUsableAnswer("it was edited or reviewed in the meantime")
    return task
