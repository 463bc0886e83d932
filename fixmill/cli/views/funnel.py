"""How many of a history's changes became tasks, why the others did not, and what to do next."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from corpus.filters import STRONG
from corpus.proving.secrets import secrets_notice
from corpus.task import Task, TaskStatus
from env_recipes.advice import known_remedy
from fixmill.bench import Bench
from fixmill.cli.output import command_line, counted, json_text, say
from fixmill.folders import CONFIG_FILE
from mining.missing import MISSING_OBJECTS, how_to_complete

_FEW_LINKS = 30


def print_funnel(bench: Bench, *, as_json: bool, with_next_step: bool = True) -> None:
    say(funnel_text(bench, bench.store.all(), as_json=as_json, with_next_step=with_next_step))


def funnel_text(bench: Bench, tasks: Sequence[Task], *, as_json: bool, with_next_step: bool = True) -> str:
    counts = _counts(tasks, bench.passed_over)
    if as_json:
        return json_text(counts)
    lines = []
    if counts["changes"] or not counts["imported"]:
        lines.append(f"{counts['changes']:>7,}  changes in the history")
        for reason, count in counts["passed_over"].items():
            lines.append(f"{-count:>7,}    {reason}")
        lines.append(f"{counts['listed']:>7,}  fixes")
    if counts["imported"]:
        lines.append(f"{counts['imported']:>7,}  imported tasks")
    for status in ("rejected", "candidate", "held"):
        for reason, count in counts[status].items():
            lines.append(f"{-count:>7,}    {status}: {reason}")
    lines.append(f"{counts['validated']:>7,}  validated")
    notices = [_strength_notice(tasks), secrets_notice(tasks), _rejections_notice(tasks)]
    notices += [_missing_notice(bench, counts, tasks), _thin_notice(tasks)]
    for notice in filter(None, [*notices, _links_notice(bench, counts) if with_next_step else None]):
        lines.append(f"\n{notice}")
    if with_next_step:
        lines.append(f"\n{_next_step(bench, tasks)}")
    return "\n".join(lines)


def _links_notice(bench: Bench, counts: Mapping[str, Any]) -> str | None:
    """Many projects name only the pull request in a commit, which leaves few fixes."""
    mining, unlinked = bench.config.mine, counts["passed_over"].get("no_issue_link", 0)
    if mining.all_changes or mining.limit or not 0 < counts["listed"] * _FEW_LINKS < unlinked:
        return None
    return f"Few changes close an issue. {_more_changes(mining.pull_requests)}"


def _more_changes(has_pull_requests: bool) -> str:
    every = f"To take every change to both code and tests: {command_line('mine --all-changes')}"
    return (
        every
        if has_pull_requests
        else f"{every}\nOr only pull requests: {command_line('mine --pull-requests')}"
    )


def _missing_notice(bench: Bench, counts: Mapping[str, Any], tasks: Sequence[Task]) -> str | None:
    lost = counts["passed_over"].get(MISSING_OBJECTS, 0) + counts["candidate"].get(MISSING_OBJECTS, 0)
    partial = sum(bool(last.missing_files) for task in tasks if (last := task.failure or task.proof))
    effects = [f"{counted(lost, 'change')} cannot be used ({MISSING_OBJECTS})"] if lost else []
    effects += [f"{counted(partial, 'task')} had files left out (`show` names them)"] if partial else []
    if not effects or not bench.config.repository:
        return None
    return f"The clone lacks some files, so {', and '.join(effects)}. {how_to_complete(bench.repository.git)}"


def _thin_notice(tasks: Sequence[Task]) -> str | None:
    if not (thin := sum(task.statement is not None and task.is_held_for_its_statement for task in tasks)):
        return None
    return (
        f"The statement says too little in {counted(thin, 'held task')}. There are two ways to use them:\n"
        f"Give agents the failing tests too: {command_line('run --kind test-driven ...')}\n"
        f"Or have a model write fuller ones: {command_line('restate --repair --model PROVIDER/NAME')}"
    )


def _strength_notice(tasks: Sequence[Task]) -> str | None:
    measured = [
        task.proof.strength for task in tasks if task.proof and task.proof.strength and task.is_gradable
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


def _next_step(bench: Bench, tasks: Sequence[Task]) -> str:
    standings = [task.standing for task in tasks]
    statuses = Counter(status.value for status, _ in standings)
    reasons = Counter(reason.code for _, reason in standings if reason)
    explain = f"To ask about one commit: {command_line('mine --explain REV')}"
    if not tasks and MISSING_OBJECTS in bench.passed_over:
        return explain
    if not tasks and bench.config.mine.all_changes:
        return f"No change was taken. [split] in {CONFIG_FILE} can say which files are tests. {explain}"
    if not tasks:
        return (
            "No commit closes an issue and changes both code and tests. "
            f"{_more_changes(bench.config.mine.pull_requests)}\n"
            f"For other links, set jira_projects or link_patterns in {CONFIG_FILE}. {explain}"
        )
    if reasons["not_validated"] and not statuses["validated"]:
        return f"Next: {command_line('validate')}"
    if reasons["no_statement"] > statuses["validated"]:
        return (
            f"There is no issue text for {counted(reasons['no_statement'], 'task')}. Export it, as with "
            "`gh issue list -R OWNER/REPO --state all --limit 100000 --json number,title,body,labels "
            ">issues.json`.\n"
            f"Next: {command_line('mine --issues issues.json')}"
        )
    if statuses["validated"]:
        return f"Next: {command_line('run --agent gold --agent empty')}"
    return f"Next: {command_line('review' if statuses['held'] else 'tasks')}"


def _counts(tasks: Sequence[Task], passed_over: Mapping[str, int]) -> dict[str, Any]:
    imported = sum(task.origin is not None for task in tasks)
    standings = [task.standing for task in tasks]
    by_reason = {
        status.value: dict(Counter(why.code for own, why in standings if own is status and why).most_common())
        for status in (TaskStatus.REJECTED, TaskStatus.CANDIDATE, TaskStatus.HELD)
    }
    return {
        "changes": sum(passed_over.values()) + len(tasks) - imported,
        "passed_over": dict(passed_over),
        "listed": len(tasks) - imported,
        "imported": imported,
        **by_reason,
        "validated": sum(status is TaskStatus.VALIDATED for status, _ in standings),
    }
