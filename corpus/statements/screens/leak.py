"""Find statements that quote the fix or name its tests."""

import re

from corpus.proof import test_ids, test_name
from corpus.statements.screens.change import Change, mentions
from mining.reason import Reason

_SHORTEST_LINE = 10
# Where the fix is only a line or two, even a short one is all of it.
_FEW_LINES, _SHORTEST_OF_FEW = 2, 7
_SHORTEST_TEST_NAME = 8
# A comment may quote the issue, and a request may well spell out the signature that it wants.
_GIVES_NOTHING_AWAY = re.compile(r"\s*(#|//|/\*|\*|@|(import|from|use|def|async def|class|func|fn|pub fn)\b)")
# "It should return None" says what is wanted, not how.
_PLAIN_RESULT = re.compile(r"\s*return\s+[\w\"']+;?\s*")
_IS_CODE = re.compile(r"[=(\[]|\b(return|raise|throw|if|elif|except|yield|while|for)\b")


def _squeezed(text: str) -> str:
    return re.sub(r"[\s;]+", "", text).replace("'", '"')


def _is_only_a_test(name: str, change: Change) -> bool:
    """One named with a word, a sentence or a name from the code echoes the issue, and gives nothing away."""
    if len(name) < _SHORTEST_TEST_NAME or " " in name or re.fullmatch("[a-z]+", name):
        return False
    if any(mentions(source.old, name) for source in change.tests):  # An agent can read it anyway.
        return False
    return "test" in name.lower() or not any(mentions(source.old, name) for source in change.code)


def leaks(change: Change, statement: str) -> list[Reason]:
    lines = _quoted_lines(change, statement)
    findings = [Reason("leak", f"the statement quotes a line of the fix: {line[:120]}") for line in lines]
    for name in dict.fromkeys(map(test_name, test_ids(change.targets))):
        if mentions(statement, name) and _is_only_a_test(name, change):
            findings.append(Reason("leak", f"the statement names the hidden test {name}"))
    return findings[:5]


def _quoted_lines(change: Change, statement: str) -> list[str]:
    """Lines of the fix's code that this text holds."""
    found = []
    # Diff markers go, so that a patch pasted into the issue is found.
    quoted = _squeezed(re.sub(r"^[+>]", "", statement, flags=re.MULTILINE))
    usage = _squeezed("\n".join(source.new for source in change.tests))
    is_small = sum(len(source.added_code()) for source in change.code) <= _FEW_LINES
    shortest = _SHORTEST_OF_FEW if is_small else _SHORTEST_LINE
    for source in change.code:
        old = _squeezed(source.old)
        for line in source.added_code():
            text = _squeezed(re.sub(r"\s(#|//) .*", "", line))
            is_telling = (
                len(text) >= shortest
                and not _PLAIN_RESULT.fullmatch(line)
                and _IS_CODE.search(line)
                and not _GIVES_NOTHING_AWAY.match(line)
            )
            if is_telling and text in quoted and text not in old and text not in usage:
                found.append(line.strip())
    return found
