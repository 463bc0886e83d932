"""The rows and columns of the task-by-agent grid."""

from collections.abc import Callable, Sequence

from results.scoring.leaderboard import Board
from results.scoring.scores import TaskFacts

ORDERS: dict[str, Callable[[Sequence[float]], float]] = {
    "newest": lambda rates: 0,
    "most disputed": lambda rates: -sum((rate - sum(rates) / len(rates)) ** 2 for rate in rates),
    "hardest": lambda rates: sum(rates) / len(rates) if rates else 2,
    "easiest": lambda rates: -sum(rates) / len(rates) if rates else 2,
}


def grid_tasks(board: Board, order: str = "newest") -> list[TaskFacts]:
    """Those that are validated or were attempted. Controls play no part in the order."""
    attempted = {task for row in board.standings for task in row.entrant.cells}
    tasks = [task for task in board.tasks.values() if task.status == "validated" or task.id in attempted]
    if order == "newest":
        return tasks
    agents = [row.entrant.scored() for row in board.ranked + board.unranked]
    return sorted(
        tasks, key=lambda task: ORDERS[order]([cells[task.id].rate for cells in agents if task.id in cells])
    )
