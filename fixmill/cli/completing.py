"""What the shell offers for a task or an agent. A bench that cannot be read offers nothing."""

from pathlib import Path

import click


def _bench(ctx: click.Context) -> Path:
    return Path(ctx.find_root().params.get("folder") or "").expanduser()


def task_ids(ctx: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    names = (path.parent.name for path in _bench(ctx).glob("tasks/*/task.json"))
    return sorted(name for name in names if name.startswith(typed))


def agent_names(ctx: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    import tomllib

    from fixmill.agents import CONTROLS
    from harness.agents.catalogue import BUILT_IN

    try:
        own = list(tomllib.loads((_bench(ctx) / "fixmill.toml").read_text("utf-8-sig"))["agents"])
    except (OSError, ValueError, KeyError, TypeError):
        own = []
    return sorted({name for name in (*CONTROLS, *BUILT_IN, *own) if str(name).startswith(typed)})
