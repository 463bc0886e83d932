"""Walk a person through tasks, with statement, tests and gold side by side."""

from collections.abc import Sequence

import click
from rich.console import Console
from rich.syntax import Syntax
from rich.table import Table
from rich.text import Text

from corpus.errors import BadBench
from corpus.task import Task
from fixmill.bench import Bench
from fixmill.cli.output import plain, say
from fixmill.cli.views.task import standing_line, statement_heading, task_facts
from fixmill.stages.review import Decision, decide

_NARROWEST_FOR_COLUMNS = 120
_MOST_LINES = 300


def walk(bench: Bench, tasks: Sequence[Task], by: str) -> None:
    for number, task in enumerate(tasks, start=1):
        choice = "e"
        while choice == "e":
            _show(bench, task, f"{task.id} ({number} of {len(tasks)})")
            try:
                choice = click.prompt(
                    "(a)ccept, (e)dit the statement, (r)eject, (s)kip or (q)uit",
                    type=click.Choice("aersq", case_sensitive=False),
                    show_choices=False,
                )
                task = _act(bench, task, choice, by)
            except click.Abort:
                choice = "q"
            except BadBench as refusal:
                say(str(refusal))
                choice = "e"
        if choice == "q":
            return


def _act(bench: Bench, task: Task, choice: str, by: str) -> Task:
    if choice == "e":
        text = click.edit(task.statement.text if task.statement else "", extension=".md")
        return task if text is None else decide(bench, [task], Decision(by, statement=text))[0]
    if choice in "ar":
        note = click.prompt("Why", default="", show_default=False) if choice == "r" else ""
        (task,) = decide(bench, [task], Decision(by, note, accept=choice == "a", reject=choice == "r"))
        say(standing_line(task))
    return task


def _diff(patch: str) -> Syntax:
    lines = [
        line for line in plain(patch).split("\n") if not line.startswith(("diff --git", "index ", "--- "))
    ]
    more = (
        [f"[{len(lines) - _MOST_LINES} more lines: fixmill show --patches]"]
        if len(lines) > _MOST_LINES
        else []
    )
    return Syntax("\n".join(lines[:_MOST_LINES] + more), "diff", theme="ansi_dark", word_wrap=True)


def _show(bench: Bench, task: Task, title: str) -> None:
    console = Console(highlight=False)
    gold, tests = bench.patches(task)
    headings = (statement_heading(task), "Hidden tests", "Gold")
    texts = (task.statement.full_text if task.statement else "", tests, gold)
    if not console.is_terminal:
        sections = (f"{heading}\n{text}" for heading, text in zip(headings, texts, strict=True))
        return say("\n\n".join([title, *sections, task_facts(task)]))
    panes = list(zip(headings, [Text(plain(texts[0])), _diff(tests), _diff(gold)], strict=True))
    console.rule(Text(title))
    for row in [panes] if console.width >= _NARROWEST_FOR_COLUMNS else [[pane] for pane in panes]:
        table = Table(expand=True)
        for heading, _ in row:
            table.add_column(heading, ratio=1, overflow="fold")
        table.add_row(*(content for _, content in row))  # type: ignore[arg-type]
        console.print(table)
    return say(task_facts(task))
