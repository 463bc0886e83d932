"""The formats that results and tasks are exported in."""

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from results.exports.request import Export


class Format(NamedTuple):
    summary: str
    writer: str
    """As MODULE:FUNCTION, so that `--help` imports none of them."""
    suffix: str | None = None
    """That of its one file; None if it is always a folder."""
    can_leave_out_code: bool = False

    def load(self) -> Callable[["Export"], None]:
        module, function = self.writer.split(":")
        write: Callable[[Export], None] = getattr(import_module(module), function)
        return write


FORMATS = {
    "csv": Format(
        "Tables per agent, task and attempt.", "results.exports.spreadsheet:write_csv", ".csv", True
    ),
    "markdown": Format("The report.", "results.exports.documents:write_markdown", ".md", True),
    "html": Format(
        "The report and plots, in one file.", "results.exports.documents:write_html", ".html", True
    ),
    "swebench": Format("A dataset, and each agent's predictions.", "results.exports.swebench:write_swebench"),
    "harbor": Format("A folder for each task.", "results.exports.harbor:write_harbor"),
    "atif": Format("A trajectory for each transcript.", "results.exports.atif:write_atif"),
}
