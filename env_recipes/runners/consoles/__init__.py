"""Readers for a project's own test runner, where all that it gives is console output."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points

from env_recipes.runners.consoles.base import Console

ENTRY_POINT_GROUP = "fixmill.reports"
_BUILT_IN = {
    "zulip-backend": f"{__name__}.zulip_backend:ZulipBackend",
    "zulip-node": f"{__name__}.zulip_node:ZulipNode",
}


@cache
def console_named(name: str) -> Console:
    """Raises ValueError."""
    targets = _BUILT_IN
    if name not in targets:
        targets = targets | {point.name: point.value for point in entry_points(group=ENTRY_POINT_GROUP)}
    if name not in targets:
        raise ValueError(f"{name!r} is not one of junit, tap, exit_code, {', '.join(targets)}")
    try:
        console: Console = EntryPoint(name, targets[name], ENTRY_POINT_GROUP).load()()
    except ImportError as error:
        raise ValueError(f"the reader {name!r} cannot be loaded ({error}); fix or uninstall it") from error
    return console
