"""The report as one file. Neither form holds code, statements beyond their titles, or transcripts."""

from harness.kinds import DEFAULT_KIND
from results.exports.request import Export
from results.pages.rendering import render
from results.reports import formats
from results.reports.conclusions import headline, kind_notes, notes
from results.reports.grid import grid_tasks
from results.reports.markdown import escaped, markdown_table
from results.reports.side_tables import kinds_table, side_tables
from results.reports.tables import Table, board_tables
from results.scoring.leaderboard import LEAST_COVERAGE, Board
from results.scoring.slices import Slice, slices
from results.statistics.power import ALPHA

_METHOD = (
    "Tests decide every verdict. A rate is the mean over tasks of the share of rounds passed, with a "
    f"{1 - ALPHA:.0%} Wilson interval. Agents scored on at least {LEAST_COVERAGE:.0%} of the tasks are "
    "ranked on the tasks that they share. Two agents tie unless a two-sided sign-flip test, paired by task, "
    f"gives p below {ALPHA}. Errors are not the agent's fault, and are not scored."
)


def write_markdown(export: Export) -> None:
    boards, parts = export.boards(), [f"# {escaped(export.title)}", escaped(export.scope)]
    if kinds := kinds_table(boards):
        parts += [markdown_table(kinds), *map(escaped, kind_notes(boards))]
    for board in boards:
        is_plain = len(boards) == 1 and board.kind == DEFAULT_KIND
        parts += ["## Results" if is_plain else f"## Attempts of kind {escaped(board.kind)}"]
        parts += [f"**{escaped(headline(board))}**", *map(markdown_table, board_tables(board))]
        parts += map(markdown_table, side_tables(board.standings))
        parts += [
            "\n".join(f"- {escaped(note)}" for note in notes(board)),
            markdown_table(_grid(export, board)),
        ]
    export.write("", ("\n\n".join(filter(None, [*parts, "## Method", _METHOD])) + "\n").encode())


def _grid(export: Export, board: Board) -> Table:
    entrants = [row.entrant for row in board.standings]
    rows = [
        (
            f"{task.id} "
            + (formats.origin(task.statement_origin) if export.scores_only else formats.titled(task)),
            *(formats.tally(entrant.cells.get(task.id)) for entrant in entrants),
        )
        for task in grid_tasks(board)
    ]
    return Table("Tasks by agent", ("task", *(formats.agent_name(each.agent) for each in entrants)), rows)


def write_html(export: Export) -> None:
    sections = [(board, grid_tasks(board), _slices(export, board)) for board in export.boards()]
    texts = {"title": export.title, "scope": export.scope, "method": _METHOD}
    export.write("", render("export", sections=sections, with_titles=not export.scores_only, **texts))


def _slices(export: Export, board: Board) -> dict[str, dict[str, list[Slice]]]:
    """Only those that divide the tasks."""
    scores = export.scores.of_agents([row.entrant.agent.id for row in board.ranked + board.unranked])
    private = () if export.scores_only else ("folder",)
    found: dict[str, dict[str, list[Slice]]] = {}
    for by in ("size", "language", "strength", "origin", "source", *private):
        for part in slices(scores, by):
            if part.entrant.kind == board.kind:
                found.setdefault(by, {}).setdefault(part.value, []).append(part)
    return {by: groups for by, groups in found.items() if len(groups) > 1}
