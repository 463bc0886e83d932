"""The leaderboard, in the terminal."""

from collections.abc import Sequence

from corpus.filters import TaskFilter
from fixmill.bench import Bench
from fixmill.cli.choosing import chosen_results, chosen_scores
from fixmill.cli.output import command_line, counted, print_json, print_titled, say
from harness.kinds import DEFAULT_KIND
from results.reports.conclusions import headline, kind_notes, left_out_notes, notes, public_notes
from results.reports.doubts import doubted_tasks
from results.reports.formats import listed
from results.reports.side_tables import disagreements, kinds_table, side_tables
from results.reports.tables import board_tables, slice_table
from results.scoring.leaderboard import Board, leaderboards
from results.scoring.slices import slices


def print_report(
    bench: Bench,
    wanted: TaskFilter,
    run: str | None,
    *,
    as_json: bool,
    agents: Sequence[str] = (),
    by: str | None = None,
    cutoffs: Sequence[str] = (),
) -> None:
    with chosen_results(bench, wanted) as (database, tasks):
        scores = chosen_scores(database, tasks, run, agents)
        doubted = {} if as_json or by else doubted_tasks(database, scores)
    boards = [] if by else leaderboards(scores)
    parts = slices(scores, by, cutoffs, wanted.seed) if by else []
    if as_json:
        rows = [row for board in boards for row in board.standings]
        print_json([row.as_json() for row in rows] + [part.as_json() for part in parts])
    elif not boards and not parts:
        where = " at those tasks" if wanted else ""
        say(f"There are no attempts{where} yet. Next: {command_line('run --agent gold --agent empty')}")
    elif parts:
        print_titled(slice_table(parts))
        say("\nSlices hold few tasks, and some will differ by chance: read the intervals.")
        scored = {task for entrant in scores.entrants for task in entrant.scored()}
        for note in public_notes(scores.tasks[task] for task in scored) + left_out_notes(scores.entrants):
            say(note)
    elif kinds := kinds_table(boards):
        print_titled(kinds)
        say("".join(f"{note}\n" for note in kind_notes(boards)))
    for index, board in enumerate(() if as_json else boards):
        if len(boards) > 1 or board.kind != DEFAULT_KIND:
            say(("\n" if index else "") + f"== Attempts of kind {board.kind} ==")
        _print_board(board, is_one_run=bool(run))
    if doubted:
        say(f"\nAttempts cast doubt on {counted(len(doubted), 'task')}: {command_line('review --doubted')}")


def _print_board(board: Board, *, is_one_run: bool) -> None:
    say(headline(board))
    for table in board_tables(board) + side_tables(board.standings):
        say()
        print_titled(table)
    remarks = notes(board)
    if not board.ranked and not is_one_run and any(row.own.tasks for row in board.unranked):
        remarks.append(f"To rank a run on its own tasks: {command_line('report --run latest')}")
    if doubts := [str(judged.attempt) for _, _, judged in disagreements(board.standings)]:
        attempts = listed(list(dict.fromkeys(doubts)), 12)
        remarks.append(f"A judge disagrees with the tests on attempt {attempts}: {command_line('judge')}")
    if remarks:
        say("\n" + "\n".join(remarks))
