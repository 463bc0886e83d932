"""Run several scripts in one job."""

from collections.abc import Iterable, Mapping

from env_recipes.sandboxes.base import JOB


def in_turn(
    scripts: Iterable[tuple[str, Mapping[str, bytes]]], after: str = ""
) -> tuple[str, dict[str, bytes]]:
    """Two scripts may give their inputs the same names. `after` follows each, with its {number} filled in."""
    inputs: dict[str, bytes] = {}
    lines = []
    for number, (script, files) in enumerate(scripts):
        inputs |= {f"{number}.{name}": data for name, data in files.items()}
        lines += [f"mv {JOB}/{number}.{name} {JOB}/{name}" for name in files]
        lines += filter(None, [f"(\n{script}\n)", after.format(number=number)])
    return "\n".join(lines), inputs
