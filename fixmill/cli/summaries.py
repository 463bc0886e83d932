"""How the stages that make tasks sum up what they did."""

import textwrap
from collections import Counter
from collections.abc import Sequence

from corpus.filters import STRONG
from corpus.secrets import secrets_notice
from corpus.task import Task
from env_recipes.advice import known_remedy, remedy_for
from fixmill.bench import CONFIG_FILE, Bench
from fixmill.cli.output import command_line, counted, print_json, say
from fixmill.errors import WorkLeftOver
from fixmill.funnel import funnel

_LOG_LINES = 12


def print_funnel(bench: Bench, *, as_json: bool, with_next_step: bool = True) -> None:
    tasks = bench.store.all()
    counts = funnel(tasks, bench.passed_over)
    if as_json:
        print_json(counts)
        return
    if counts["changes"] or not counts["imported"]:
        say(f"{counts['changes']:>7,}  changes in the history")
        for reason, count in counts["passed_over"].items():
            say(f"{-count:>7,}    {reason}")
        say(f"{counts['listed']:>7,}  fixes")
    if counts["imported"]:
        say(f"{counts['imported']:>7,}  imported tasks")
    for status in ("rejected", "candidate", "held"):
        for reason, count in counts[status].items():
            say(f"{-count:>7,}    {status}: {reason}")
    say(f"{counts['validated']:>7,}  validated")
    for notice in filter(None, [_strength_notice(tasks), secrets_notice(tasks), _rejections_notice(tasks)]):
        say(f"\n{notice}")
    if with_next_step:
        say(f"\n{_next_step(tasks)}")


def _strength_notice(tasks: Sequence[Task]) -> str | None:
    measured = [
        task.proof.strength for task in tasks if task.is_gradable and task.proof and task.proof.strength
    ]
    if not measured:
        return None
    caught, tried = sum(each.caught for each in measured), sum(each.tried for each in measured)
    strong = sum((each.share_caught or 0) >= STRONG for each in measured)
    return (
        f"The tests caught {caught} of {tried} wrong fixes; {strong} of {len(measured)} tasks are --strong."
    )


def _rejections_notice(tasks: Sequence[Task]) -> str | None:
    """Tests that fail with their own fix often lack a service."""
    logs = (
        task.failure.log for task in tasks if task.failure and task.failure.finding.code == "fails_with_fix"
    )
    remedies = Counter(filter(None, map(known_remedy, logs)))
    return next(
        (f"{counted(count, 'task')} failed with the fix. {text}" for text, count in remedies.items()), None
    )


def _next_step(tasks: Sequence[Task]) -> str:
    statuses = Counter(task.status.value for task in tasks)
    reasons = Counter(reason.code for _, reason in (task.standing for task in tasks) if reason)
    if not tasks:
        return (
            "No commit closes an issue and changes both code and tests. To take pull requests: "
            f"{command_line('mine --pull-requests')}\nFor other links, set jira_projects or link_patterns "
            f"in {CONFIG_FILE}. To ask about one commit: {command_line('mine --explain REV')}"
        )
    if reasons["not_validated"] and not statuses["validated"]:
        return f"Next: {command_line('validate')}"
    if reasons["no_statement"] > statuses["validated"]:
        return (
            f"There is no issue text for {counted(reasons['no_statement'], 'task')}. Export it, as with "
            "`gh issue list --state all --limit 10000 --json number,title,body >issues.json`.\n"
            f"Next: {command_line('mine --issues issues.json')}"
        )
    if statuses["validated"]:
        return f"Next: {command_line('run --agent gold --agent empty')}"
    return f"Next: {command_line('review' if statuses['held'] else 'tasks')}"


def refuse_if_unproved(tasks: Sequence[Task]) -> None:
    """Tasks that an environment or the machine kept from being proved are work left over."""
    failures = [(task, task.failure) for task in tasks if task.failure and not task.failure.is_final]
    if not failures:
        return
    task, failure = failures[0]
    log = textwrap.indent("\n".join(failure.log.strip().splitlines()[-_LOG_LINES:]), "    ")
    raise WorkLeftOver(
        f"{counted(len(failures), 'task')} could not be proved here, and stayed `candidate`. "
        f"For {task.id}, {failure.finding.detail}:\n{log}\n"
        f"`{command_line(f'show {task.id}')}` has more of the log. {remedy_for(failure.log)} "
        f"Then run `{command_line('validate')}`."
    )
