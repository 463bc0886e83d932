"""Find the line of a log that says what first went wrong."""

import re

_MOST_CHARACTERS = 240
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
# The most telling kind first: a tool's closing "ERROR: build failed" comes with every cause.
_SIGNS = (
    re.compile(r"^(?:E\s+|Caused by: )?[\w.$]*\w(?:Error|Exception|ImproperlyConfigured)(?: \[\w+\])?: \S"),
    re.compile(
        r"(?i)\b(?:fatal(?: error)?|error(?:\[\w+\])?|panic): \S"
        r"|^(?:\[ERROR\]|npm (?:ERR!|error)|error|\xd7) +\S"
    ),
    re.compile(
        r"(?i)\b(?:not found|no such file|cannot|could not|unable to|refused|failed|undefined:)|^--- FAIL"
    ),
)
_HARMLESS = re.compile(r"(?i)^\W*(?:npm )?(?:warn(?:ing)?|hint|note|debug)\b")


def first_cause(log: str) -> str:
    """By its wording alone, so it can miss. Without a likely line, it is the last."""
    lines = [line.strip() for line in _COLOUR.sub("", log).splitlines() if line.strip()]
    likely = (line for sign in _SIGNS for line in lines if sign.search(line) and not _HARMLESS.match(line))
    return next(likely, lines[-1] if lines else "")[:_MOST_CHARACTERS]
