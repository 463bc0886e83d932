"""What `fixmill restate` prints."""

from collections import Counter
from collections.abc import Sequence

import click

from corpus.statements.restating import MOST_DRAFTS, SHORTEST_RAMBLE, Pass
from corpus.task import Task, TaskStatus
from fixmill.cli.output import counted, plain, print_json, print_table, say
from fixmill.errors import WorkLeftOver
from fixmill.stages.restate import Chore, Done
from harness.gateway.records import Totals
from results.reports.formats import money

_SENDS = {
    Pass.BRIEF: "to rewrite, sending the issue",
    Pass.DRAFT: "to draft, sending the fix and its tests",
    Pass.REPAIR: "to draft and then judge, sending the fix and its tests",
    Pass.JUDGE: "to judge, sending the statement and the tests",
}


def plan_text(todo: Sequence[Chore], model: str, tokens: int, cost: float | None) -> str:
    counts = Counter(which for chore in todo for which in chore.passes)
    if not counts:
        return (
            f"There is nothing to do. Of proved tasks, --brief takes those with {SHORTEST_RAMBLE} characters "
            "or more or named with --task, --draft those with no statement, --repair those held for their "
            "statement, and --judge those not yet judged."
        )
    lines = [f"{counted(counts[which], 'statement')} {_SENDS[which]}." for which in Pass if counts[which]]
    price = "an unknown cost" if cost is None else f"about {money(cost)}"
    lines.append(f"About {tokens:,} tokens on {model}, for {price}.")
    if counts[Pass.REPAIR]:
        lines.append(
            f"A draft that falls short is written again, so it can cost up to {MOST_DRAFTS} times that."
        )
    if counts[Pass.BRIEF]:
        lines.append("Reports leave out attempts that were made under an earlier statement.")
    return "\n".join(lines)


def print_chores(todo: Sequence[Chore], plan: str, *, as_json: bool) -> None:
    rows = [{"task": chore.material.task.id, "pass": which} for chore in todo for which in chore.passes]
    if as_json:
        print_json(rows)
    elif rows:
        print_table(("task", "pass"), (list(row.values()) for row in rows))
    click.echo(plain(plan), err=as_json)


def print_done(done: Sequence[Done], totals: Totals, *, as_json: bool) -> None:
    rows = [
        {"task": each.task.id, "pass": each.which, "status": each.task.status, "result": _result(each)}
        for each in done
    ]
    if as_json:
        print_json([row | {"done": not each.problem} for row, each in zip(rows, done, strict=True)])
    else:
        print_table(("task", "pass", "status", "result"), (list(row.values()) for row in rows))
    click.echo(f"Used {totals.usage.total:,} tokens. Cost: {money(totals.cost_usd)}.", err=as_json)
    if left := [each for each in done if each.may_pass]:
        raise WorkLeftOver(f"{left[0].problem}\nThe same command does the {counted(len(left), 'task')} left.")


def summary(done: Sequence[Done], totals: Totals) -> str:
    validated = sum(each.task.status is TaskStatus.VALIDATED for each in done)
    left = next(
        (f" Some are left for the same command: {each.problem}" for each in done if each.may_pass), ""
    )
    cost = f"Cost: {money(totals.cost_usd)}."
    return f"Restating validated {validated} of {counted(len(done), 'task')}. {cost}{left}"


def _result(done: Done) -> str:
    if done.problem:
        return f"unchanged: {done.problem}"
    if done.which is Pass.JUDGE and (opinion := done.task.opinion):
        return f"{'enough' if opinion.is_enough else 'not enough'}, says the model: {opinion.reason}"
    reason = done.task.standing[1]
    return reason.detail if reason else done.task.title


def print_changed(tasks: Sequence[Task], text: str, *, as_json: bool) -> None:
    """The number of statements takes the place of {} in `text`."""
    if as_json:
        print_json([{"task": task.id, "status": task.status} for task in tasks])
    else:
        say(text.format(counted(len(tasks), "statement")))
