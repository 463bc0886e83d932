"""The leaderboard, in the terminal."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from corpus.filters import TaskFilter
from fixmill.bench import Bench
from fixmill.cli.output import command_line, print_json, print_table, say
from results.errors import BadResults
from results.reports.conclusions import headline, kind_notes, left_out_notes, notes, public_notes
from results.reports.formats import listed
from results.reports.side_tables import disagreements, kinds_table, side_tables
from results.reports.tables import Table, board_tables, slice_table
from results.scoring.leaderboard import Board, leaderboards
from results.scoring.scores import Scores, load_scores
from results.scoring.slices import slices
from results.store.database import ResultsDatabase
from results.store.listings import find_agents, find_run


@contextmanager
def chosen_results(bench: Bench, wanted: TaskFilter) -> Iterator[tuple[ResultsDatabase, set[str] | None]]:
    """The database, and the ids of the tasks that the filter leaves; None without a filter."""
    tasks = bench.store.all()
    with bench.results(tasks) as database:
        yield database, {task.id for task in wanted.apply(tasks)} if wanted else None


def chosen_scores(
    database: ResultsDatabase, tasks: set[str] | None, run: str | None, agents: Sequence[str] = ()
) -> Scores:
    scores = load_scores(database, find_run(database, run) if run else None)
    if tasks is not None:
        scores = scores.within(tasks)
        if not scores.tasks:
            raise BadResults(f"Run {scores.run} has no task that matches the filters. Drop some of them.")
    if agents:
        scores = scores.of_agents([agent for name in agents for agent in find_agents(database, name)])
        if not scores.entrants:
            raise BadResults("No attempt of those agents matches. `fixmill attempts` lists them all.")
    return scores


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
        if len(boards) > 1 or board.kind != "fix":
            say("\n" * bool(index) + f"== Attempts of kind {board.kind} ==")
        _print_board(board, is_one_run=bool(run))


def print_titled(table: Table) -> None:
    say(f"{table.title}:")
    print_table(table.headers, table.rows)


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
