"""Find statements that are too thin to act on."""

import re

from corpus.statements.cleaning import IMAGE, LINK
from corpus.statements.screens.change import Change
from mining.change import Size
from mining.reason import Reason

_FEWEST_WORDS = 3
# Beside a picture or a link, so few words are a caption.
_FEWEST_BESIDE_A_PICTURE = 6
_EMPTY_WORDS = re.compile(
    r"\[(image|link|issue|commit)\]|\b(an?|the|this|that|it|is|are|see|for|of|to|in|on|and|with|here|below|"
    r"above|please|fix(e[sd])?|clos\w+|bug|issue|tests?|broken|wrong|screenshots?|attached|details)\b",
    re.IGNORECASE,
)
# These scripts put no spaces between words, and a word is about two characters.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\u0e00-\u0e7f]{1,2}|[^\W_]+")
_WAYS_OUT = "`run --kind test-driven` can use it as it is, and `restate --repair` can write a fuller one"
# With more words than these, a statement has room to say what it wants.
_MOST_WORDS_OF_A_THIN_ONE = 25
_LINES_A_WORD, _CHECKS_A_WORD = 6, 2
_KIND_OF_COMMIT = r"(?:# )?(?:\w+(?:\(.*?\))?!?: )?"
_IS_A_CHORE = re.compile(
    rf"{_KIND_OF_COMMIT}(?:(?:refactor|simplif|clean|tidy|revert|rework|reorgani|restructur|optimi|wip|misc)"
    r"|(?:\w+ ){0,4}(?:tests?\b|test ?cases?|typ(?:e|ing) (?:hint|annotation|warning|error|check)|mypy|lint))"
    r"|(?:# )?(?:chore|test|style|refactor)s?\b",
    re.IGNORECASE,
)
_IS_VAGUE = re.compile(
    rf"{_KIND_OF_COMMIT}(?:improve|update|tweak|adjust|change|polish|tighten|enhance|redesign)\b"
    r"(?!.*\b(?:to|so|when|if|by|from|for)\b)",
    re.IGNORECASE,
)


def _word_count(statement: str) -> int:
    return len(_WORD.findall(_EMPTY_WORDS.sub(" ", statement)))


def _why_thin(statement: str, lines: int, checks: int = 0) -> str | None:
    """`lines` are the fix's new ones, and `checks` the new assertions of its targets."""
    title, _, body = statement.partition("\n")
    words = _word_count(re.sub(r"(?<=\w)[./](?=\w)", "", statement))  # A path says only where.
    if words > _MOST_WORDS_OF_A_THIN_ONE:
        return None
    if _IS_A_CHORE.match(title) and _word_count(body) <= _FEWEST_BESIDE_A_PICTURE:
        return "it speaks of a chore, and not of the behaviour that its tests check"
    if _IS_VAGUE.match(title) and _word_count(body) <= _FEWEST_WORDS:
        return "it says what to change, but not how it should behave then"
    if lines > _LINES_A_WORD * (words + 1):
        return f"it has {words} telling words for {lines} new lines of code"
    if checks > _CHECKS_A_WORD * (words + 1):
        return f"it has {words} telling words for {checks} new checks"
    return None


def seems_thin(statement: str, size: Size) -> bool:
    """A guess from the size alone, for a task that is not proved yet. Lines may only have been moved."""
    return bool(thinness(statement) or _why_thin(statement, size.added - size.removed // 2))


def too_thin_for(change: Change, statement: str) -> list[Reason]:
    lines = sum(len(numbers) for source, numbers in change.written.by_source if source in change.code)
    why = _why_thin(statement, lines, len(set(map(str.strip, change.checked.lines))))
    return (
        [Reason("thin_statement", f"the statement is too thin for its tests: {why}. {_WAYS_OUT}")]
        if why
        else []
    )


def thinness(statement: str) -> list[Reason]:
    words = _word_count(statement)
    if words < _FEWEST_BESIDE_A_PICTURE and (IMAGE in statement or LINK in statement):
        return [Reason("only_image_or_link", "the statement rests on an image or link that no agent can see")]
    return [Reason("too_short", "the statement is too short to act on")] if words < _FEWEST_WORDS else []
