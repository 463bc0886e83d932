"""The steps of `fixmill judge`: choose, plan, ask the user, ask the model."""

from collections.abc import Sequence
from dataclasses import dataclass

from filelock import Timeout

from fixmill.bench import Bench
from fixmill.cli.choosing import Attempts
from fixmill.cli.output import ShownProgress, counted, print_json, print_table
from fixmill.cli.spending import may_spend
from fixmill.cli.views.judge import print_judged
from fixmill.errors import WorkLeftOver
from fixmill.stages.asking import estimate, open_asker
from fixmill.stages.judge import JudgeQueue, Question, ask_all, can_be_judged, judge_name
from harness.gateway.gateway import Gateway
from harness.gateway.settings import Budget
from harness.judging import rubric
from results.errors import BadResults
from results.reports.formats import money
from results.store.judgements import ATTEMPT
from results.store.lookups import agent_rows
from results.store.writer import ResultWriter


@dataclass(frozen=True)
class JudgeRequest:
    model: str
    effort: str | None
    checks: int
    again: bool
    budget: Budget | None


def worth_judging(bench: Bench, chosen: Attempts, *, with_controls: bool) -> Attempts:
    with bench.results() as database:
        controls = {agent for agent, row in agent_rows(database).items() if row["role"] == "control"}
    kept = [
        row for row in chosen if can_be_judged(row) and (with_controls or row["agent_id"] not in controls)
    ]
    if not kept:
        raise BadResults(
            "There is no attempt to judge. It takes passes and fails that still count, and those of gold and "
            "empty only when --agent names them. `fixmill attempts` lists them all."
        )
    return kept


def carry_out(
    bench: Bench, attempts: Attempts, request: JudgeRequest, *, dry_run: bool, yes: bool, as_json: bool
) -> None:
    with Gateway(bench.config.providers, request.budget) as gateway:
        model = str((gateway.check_settings if dry_run else gateway.check)(request.model))
    judge, progress, left = judge_name(model, request.effort), ShownProgress(), list[str]()
    try:
        claim = bench.store.lock("judging").acquire(timeout=0)
    except Timeout:
        raise WorkLeftOver("Another `fixmill judge` is at work on this bench. Let it finish first.") from None
    with claim, bench.results() as database:
        questions = JudgeQueue(bench, database, judge, request.again).questions(attempts, request.checks)
        progress.note(_plan(bench, questions, model, request.budget))
        if dry_run:
            _print_questions(questions, as_json=as_json)
            return
        if questions:
            if not (yes or may_spend("Go ahead?")):
                progress.note("Nothing was sent.")
                return
            with open_asker(bench, model, request.effort, request.budget) as asker:
                left, totals = ask_all(asker, ResultWriter(database), questions, progress), asker.totals()
            progress.note(f"Used {totals.usage.total:,} tokens. Cost: {money(totals.cost_usd)}.")
    print_judged(bench, attempts, judge, as_json=as_json)
    if left:
        raise WorkLeftOver(f"{left[0]}\nThe same command makes the {counted(len(left), 'call')} left.")


def _plan(bench: Bench, questions: Sequence[Question], model: str, budget: Budget | None) -> str:
    if not questions:
        return "This judge has been asked about all of those attempts."
    attempts = sum(each.topic.subject == ATTEMPT for each in questions)
    tokens, cost = estimate(bench, (rubric(each.topic.kind) + each.prompt for each in questions), model)
    price = "an unknown cost" if cost is None else f"about {money(cost)}"
    is_short = budget and ((cost or 0) > (budget.dollars or cost or 0) or tokens > (budget.tokens or tokens))
    return (
        f"{counted(attempts, 'attempt')} to judge, and {counted(len(questions) - attempts, 'check')} of the "
        "judge, sending the statement, the real fix, the submission, its commands and its test results.\n"
        f"About {tokens:,} tokens on {model}, for {price}.{' The budget may not last.' if is_short else ''}"
    )


def _print_questions(questions: Sequence[Question], *, as_json: bool) -> None:
    names = ("subject", "attempt", "task", "kind")
    topics = sorted((each.topic for each in questions), key=lambda topic: (topic.attempt or 0, topic.task))
    rows = [[getattr(topic, name) for name in names] for topic in topics]
    if as_json:
        print_json([dict(zip(names, row, strict=True)) for row in rows])
    elif rows:
        print_table(names, rows)
