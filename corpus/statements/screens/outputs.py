"""Find tests that fix an exact layout or figure, which no statement could give without being the fix."""

import re

from corpus.rules import is_source
from corpus.statements.screens.change import Change, removed_text
from corpus.statements.screens.wordings import new_numbers, shared_numbers
from mining.reason import Reason

_RECORDED = re.compile(r"(?i)snap|golden|approved|expected|baseline")
_MOST_RECORDED_LINES = 40
_FEWEST_LINES_OF_A_LAYOUT = 4
_DRAWN = re.compile(r"[\u2320-\u23ff\u2500-\u257f]|\|  +[|\S]|[-=_]{4,}[+|]")
_DIGITS = re.compile(r"(?<![\w.])\d+(?:\.\d+)?")


def exact_outputs(change: Change, statement: str) -> list[Reason]:
    shown = {line.strip() for line in statement.split("\n")}
    for source, numbers in change.newly_tested.by_source:
        lines = [source.added[at].strip().removesuffix("\\n\\").strip() for at in numbers]
        unseen = [line for line in lines if line not in shown]
        if not is_source(source.path):
            if _RECORDED.search(source.path) and len(unseen) > _MOST_RECORDED_LINES:
                return [
                    Reason("exact_output", f"the tests compare with {len(unseen)} new lines of {source.path}")
                ]
        elif sum(map(bool, map(_DRAWN.search, unseen))) >= _FEWEST_LINES_OF_A_LAYOUT:
            return [
                Reason("exact_output", f"{source.path} expects a layout that the statement does not show")
            ]
    return _changed_figures(change, statement)


def _changed_figures(change: Change, statement: str) -> list[Reason]:
    """A check keeps its words and gets another number, because the fix has a new constant."""
    listed = shared_numbers(change, statement)
    if not new_numbers(change, statement).difference(listed):
        return []
    before = {_DIGITS.sub("0", line.strip()): line for line in removed_text(change.tests).split("\n")}
    given = {*_DIGITS.findall(statement), *listed}
    for line in change.checked.lines:
        old = before.get(_DIGITS.sub("0", line.strip()))
        if old and (figures := set(_DIGITS.findall(line)) - set(_DIGITS.findall(old)) - given):
            detail = f"the tests expect {min(figures)}, which follows from a number that only the fix has"
            return [Reason("exact_output", detail)]
    return []
