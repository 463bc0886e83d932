"""The pages that weigh agents against each other."""

from results.errors import BadResults
from results.reports.causes import diagnose
from results.reports.conclusions import judge_notes
from results.reports.grid import ORDERS, grid_tasks
from results.reports.side_tables import disagreements, judge_tables
from results.scoring.comparison import compare
from results.scoring.leaderboard import Board
from results.scoring.slices import SLICES, Slice, slices
from results.store.judgements import judgements_by_attempt
from results.web.visit import PageRequest


def _board(visit: PageRequest) -> tuple[Board | None, list[str]]:
    """The one asked for, with the kinds that there are."""
    boards = {board.kind: board for board in visit.boards()}
    return boards[visit.choice("kind", list(boards))] if boards else None, list(boards)


def leaderboard(visit: PageRequest) -> bytes:
    return visit.render("leaderboard", boards=visit.boards())


def grid(visit: PageRequest) -> bytes:
    board, kinds = _board(visit)
    tasks = grid_tasks(board, visit.choice("order", list(ORDERS))) if board else []
    return visit.render("grid", board=board, kinds=kinds, orders=list(ORDERS), tasks=visit.paged(tasks))


def comparison(visit: PageRequest) -> bytes:
    board, kinds = _board(visit)
    labels = [row.label for row in board.standings] if board else []
    pair = problem = None
    a = visit.arguments.get("a") or next(iter(labels), "")
    b = visit.arguments.get("b") or next((label for label in labels if label != a), "")
    if board and b:
        scores = visit.scores()
        first, second = scores.named(a, board.kind), scores.named(b, board.kind)
        try:
            pair = compare(scores, first, second)
        except BadResults as error:
            problem = str(error)
    differing = visit.paged(pair.differing if pair else [])
    return visit.render(
        "compare", kinds=kinds, labels=labels, a=a, b=b, pair=pair, problem=problem, differing=differing
    )


def sliced(visit: PageRequest) -> bytes:
    board, kinds = _board(visit)
    by = visit.choice("by", ["size", *(name for name in SLICES if name != "size")])
    groups: dict[str, list[Slice]] = {}
    problem = None
    if board:
        agents = [row.entrant.agent.id for row in board.ranked + board.unranked or board.controls]
        cutoffs = [part for part in visit.arguments.get("cutoff", "").split(",") if part.strip()]
        try:
            parts = slices(visit.scores().of_agents(agents), by, cutoffs if by == "cutoff" else ())
        except BadResults as error:
            parts, problem = [], str(error) if cutoffs else "Give the end of the models' training data above."
        for part in sorted(parts, key=lambda part: agents.index(part.entrant.agent.id)):
            if part.entrant.kind == board.kind:
                groups.setdefault(part.value, []).append(part)
        groups = {part.value: groups[part.value] for part in parts if part.value in groups}
    return visit.render(
        "slices",
        board=board,
        kinds=kinds,
        by=by,
        slices=SLICES,
        groups=visit.paged(list(groups.items()), 20),
        problem=problem,
    )


def judge(visit: PageRequest) -> bytes:
    """Of the kinds that have been judged."""
    boards = {board.kind: board for board in visit.boards() if any(row.judges for row in board.standings)}
    board = boards[visit.choice("kind", list(boards))] if boards else None
    rows = board.standings if board else []
    return visit.render(
        "judge",
        board=board,
        kinds=list(boards),
        tables=judge_tables(rows),
        notes=judge_notes(rows, visit.scores().judges),
        doubts=visit.paged(disagreements(rows)),
        concerns=judgements_by_attempt(visit.database),
    )


def failures(visit: PageRequest) -> bytes:
    board, kinds = _board(visit)
    rows = {row.label: row for row in board.standings} if board else {}
    row = rows[visit.choice("agent", list(rows))] if rows else None
    diagnosis = diagnose(visit.database, visit.scores(), row.entrant) if row else None
    return visit.render("failures", board=board, kinds=kinds, labels=list(rows), row=row, diagnosis=diagnosis)
