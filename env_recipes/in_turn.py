"""Run several scripts in one job."""

from collections.abc import Iterable, Mapping

from env_recipes.sandboxes.base import JOB


def side_by_side(scripts: Iterable[tuple[str, Mapping[str, bytes]]]) -> tuple[list[str], dict[str, bytes]]:
    """Each script, and the inputs of all. Two scripts may give their inputs the same names."""
    inputs: dict[str, bytes] = {}
    found = []
    for number, (script, files) in enumerate(scripts):
        inputs |= {f"{number}.{name}": data for name, data in files.items()}
        moves = [f"mv {JOB}/{number}.{name} {JOB}/{name}" for name in files]
        found.append("\n".join([*moves, f"(\n{script}\n)"]))
    return found, inputs


def in_turn(
    scripts: Iterable[tuple[str, Mapping[str, bytes]]], after: str = ""
) -> tuple[str, dict[str, bytes]]:
    """`after` follows each, with its {number} filled in."""
    found, inputs = side_by_side(scripts)
    lines = (line for number, script in enumerate(found) for line in (script, after.format(number=number)))
    return "\n".join(filter(None, lines)), inputs
