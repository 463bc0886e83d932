"""Write Markdown in which users' text stays text."""

import re

from results.reports.tables import Table

# Also what would make a link, a mention or a formula where the Markdown is posted.
_MARKUP = re.compile(r"[\\`*\[\]<>|~&#$!]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def escaped(text: str) -> str:
    text = _MARKUP.sub(r"\\\g<0>", " ".join(_CONTROL.sub(" ", text).split()))
    return re.sub(r"(?<!\w)@", "@&#8203;", text)


def markdown_table(table: Table) -> str:
    headers, *rows = ([escaped(cell) for cell in row] for row in (table.headers, *table.rows))
    lines = (f"| {' | '.join(row)} |" for row in (headers, ["---"] * len(headers), *rows))
    return f"### {escaped(table.title)}\n\n" + "\n".join(lines)
