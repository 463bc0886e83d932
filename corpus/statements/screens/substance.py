"""Find statements that are too thin to act on."""

import re

from corpus.statements.cleaning import IMAGE, LINK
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


def thinness(statement: str) -> list[Reason]:
    words = len(_WORD.findall(_EMPTY_WORDS.sub(" ", statement)))
    if words < _FEWEST_BESIDE_A_PICTURE and (IMAGE in statement or LINK in statement):
        return [Reason("only_image_or_link", "the statement rests on an image or link that no agent can see")]
    return [Reason("too_short", "the statement is too short to act on")] if words < _FEWEST_WORDS else []
