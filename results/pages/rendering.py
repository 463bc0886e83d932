"""Fill the templates. Every value is escaped."""

import base64
import hashlib
import re
from collections.abc import Iterator
from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from corpus.rules import SplitSettings, split_rules
from harness.kinds import kind_named
from mining.files import without_controls
from mining.split import Role
from results.pages.charts import pareto_chart
from results.reports import conclusions, formats, side_tables
from results.scoring.scores import Cell
from results.store.judgements import CRITERIA

_MOST_LINES = 3000
_LONGEST_LINE = 2000


@cache
def _style() -> str:
    return (files("results.pages") / "style.css").read_text(encoding="utf-8")


@cache
def content_policy() -> str:
    """Were some text ever taken for markup, it could still run nothing and load nothing."""
    digest = base64.b64encode(hashlib.sha256(_style().encode()).digest()).decode()
    return (
        f"default-src 'none'; style-src 'sha256-{digest}'; img-src data:; form-action 'self'; base-uri 'none'"
    )


def _path(header: str) -> str:
    paths = header.removeprefix("diff --git ")
    return paths[len(paths) // 2 + 1 :].replace("b/", "", 1)


def _is_beside_the_point(diff: str) -> bool:
    """Code comes first, so that two patches can be read side by side."""
    path = _path(diff.partition("\n")[0])
    return split_rules(SplitSettings()).role(path) in (Role.DOCS, Role.GENERATED)


def _diff_lines(patch: str) -> Iterator[tuple[str, str]]:
    """Each line with its class."""
    diffs = sorted(re.split(r"(?m)^(?=diff --git )", patch), key=_is_beside_the_point)
    lines, in_hunk = "".join(diffs).removesuffix("\n").split("\n"), False
    for line in lines[:_MOST_LINES]:
        if line.startswith("diff --git "):
            in_hunk = False
            yield "file", _path(line)
        elif line.startswith("@@"):
            in_hunk = True
            yield "hunk", line
        elif in_hunk:
            yield {"+": "added", "-": "removed"}.get(line[:1], ""), _cut(line, _LONGEST_LINE)
        elif not line.startswith(("index ", "--- ", "+++ ")):
            yield "hunk", _cut(line, _LONGEST_LINE)
    if len(lines) > _MOST_LINES:
        yield "hunk", f"[{len(lines) - _MOST_LINES:,} more lines]"


def _cut(text: str, most: int = 20_000) -> str:
    return text if len(text) <= most else f"{text[:most]}\n[{len(text) - most:,} more characters]"


def _shade(cell: Cell | None) -> str:
    if cell is None or not cell.scored:
        return "error" if cell and cell.errors else "none"
    return "pass" if cell.passed == cell.scored else "mixed" if cell.passed else "fail"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("results.pages"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals |= {"f": formats, "say": conclusions, "pareto_chart": pareto_chart}
    environment.globals |= {"side": side_tables, "criteria": CRITERIA, "kind_named": kind_named}
    environment.globals |= {"style": Markup(_style()), "policy": content_policy()}
    environment.filters |= {"diff_lines": _diff_lines, "cut": _cut, "shade": _shade}
    return environment


def render(template: str, **values: object) -> bytes:
    page = _environment().get_template(f"{template}.html").render(values)
    return without_controls(page).encode(errors="replace")
