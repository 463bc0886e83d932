"""The tasks that their attempts cast doubt on, in the terminal."""

from dataclasses import asdict

from corpus.filters import TaskFilter
from fixmill.bench import Bench
from fixmill.cli.choosing import chosen_results, chosen_scores
from fixmill.cli.output import command_line, print_json, say
from fixmill.cli.views.task import task_document
from results.reports.doubts import doubted_tasks


def print_doubts(bench: Bench, wanted: TaskFilter, *, as_json: bool) -> None:
    with chosen_results(bench, wanted) as (database, tasks):
        doubts = doubted_tasks(database, chosen_scores(database, tasks, None))
    found = [(bench.store.get(task), reasons) for task, reasons in doubts.items()]
    if as_json:
        print_json([task_document(task) | {"doubts": list(map(asdict, reasons))} for task, reasons in found])
        return
    for task, reasons in found:
        say("\n  ".join([f"{task.id}: {task.title}", *(f"{each.detail} ({each.code})" for each in reasons)]))
    if found:
        say(f"\nThese tasks still count. To decide on one: {command_line('review ID')}")
    else:
        say("The attempts cast doubt on no task. It takes those of two agents or more to tell.")
