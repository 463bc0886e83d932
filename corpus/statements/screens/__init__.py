"""Checks, with no model, that a statement neither gives the answer away nor leaves the tests unguessable."""

from corpus.statements.screens.change import Change
from corpus.statements.screens.coupling import coupling
from corpus.statements.screens.leak import leaks
from corpus.statements.screens.substance import thinness
from corpus.task import Task
from mining.split import Split
from mining.tree import Tree


def screen(task: Task, split: Split, base: Tree) -> Task:
    change = Change(task, split, base)
    if task.statement is None:
        return task.but(screens=())
    text = task.statement.text
    interface, unguessable = coupling(change, text)
    findings = (*leaks(change, text), *thinness(text), *unguessable)
    return task.but(statement=task.statement.but(interface=tuple(interface)), screens=findings)
