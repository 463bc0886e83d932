"""Options that mean the same to every command that has them."""

import getpass
import re
import time
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from fixmill.cli.completing import task_ids
from harness.kinds import kind_names

if TYPE_CHECKING:
    from corpus.filters import TaskFilter
    from fixmill.bench import Bench
    from fixmill.config import SandboxSettings

Command = TypeVar("Command", bound=Callable[..., Any])
Decorator = Callable[[Command], Command]

_DATE = click.DateTime(["%Y-%m-%d", "%Y-%m", "%Y", "%Y/%m/%d"])
_COUNT = click.IntRange(min=1)


class KindChoice(click.Choice[str]):
    """Plug-ins can add kinds. They are looked for only when the option is used, as that takes time."""

    def __init__(self) -> None:
        self.case_sensitive = True

    @property
    def choices(self) -> tuple[str, ...]:  # type: ignore[override]
        return tuple(kind_names())


def _together(*options: Decorator[Any]) -> Decorator[Any]:
    def apply(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return apply


def _setting(flag: str, table: str, key: str, **details: Any) -> Decorator[Any]:
    """An option that stands for a key of fixmill.toml. `open_bench` applies it."""

    def keep(ctx: click.Context, parameter: click.Parameter, value: Any) -> None:
        if isinstance(value, datetime):
            value = value.date()
        if isinstance(value, Path):
            value = str(value.expanduser().resolve())
        if key == "fallback" and value == "issue":
            value = "none"
        if value not in (None, False, ()):
            ctx.meta.setdefault("settings", {}).setdefault(table, {})[key] = value

    return click.option(flag, f"{table}_{key}", callback=keep, expose_value=False, **details)


def _filter(flag: str, **details: Any) -> Decorator[Any]:
    """An option that chooses among the bench's tasks. `task_filter` applies it."""

    def keep(ctx: click.Context, parameter: click.Parameter, value: Any) -> None:
        value = value.date() if isinstance(value, datetime) else value
        ctx.meta.setdefault("filter", {})[flag.removeprefix("--")] = value

    return click.option(flag, callback=keep, expose_value=False, **details)


as_json = click.option("--json", "as_json", is_flag=True, help="Print the result as one JSON document.")
yes = click.option(
    "--yes",
    "-y",
    is_flag=True,
    envvar="FIXMILL_YES",
    help="Answer yes to every question, such as whether to spend money.",
)
commits = click.option(
    "--commit",
    "commits",
    multiple=True,
    metavar="REV",
    help="Take only this commit, whether or not it closes an issue. Can be given several times.",
)

sandbox = _together(
    _setting(
        "--sandbox",
        "sandbox",
        "name",
        type=click.Choice(["docker", "bubblewrap"]),
        envvar="FIXMILL_SANDBOX",
        help="The sandbox in which tests and agents run.",
    ),
    _setting(
        "--base-image",
        "sandbox",
        "base_image",
        metavar="NAME",
        envvar="FIXMILL_BASE_IMAGE",
        help="The Docker image to build on. It must be Debian or Ubuntu.",
    ),
    _setting(
        "--jobs",
        "sandbox",
        "jobs",
        type=_COUNT,
        metavar="N",
        envvar="FIXMILL_JOBS",
        help="How many tasks to work on at once. Default: what the cores and memory allow.",
    ),
)

scheduler = _setting(
    "--scheduler",
    "sandbox",
    "scheduler",
    metavar="ADDRESS",
    envvar="FIXMILL_SCHEDULER",
    help="Send the work to this Dask cluster.",
)

statements = _together(
    _setting(
        "--issues",
        "statement",
        "issues",
        type=click.Path(path_type=Path),
        help="The issues' text: a JSON, JSON Lines or CSV export, or a folder of Markdown files.",
    ),
    _setting(
        "--statement",
        "statement",
        "fallback",
        type=click.Choice(["issue", "commit"]),
        help="Where a task's statement comes from. `commit` uses the commit message for a fix "
        "that has no issue text, and flags the task.",
    ),
    _setting(
        "--also-from",
        "statement",
        "also",
        multiple=True,
        type=click.Choice(["mentioned_issue", "changelog", "pull_request"]),
        help="Let this text be the statement too, where no closed issue has one, and flag the task. Can be "
        "given several times.",
    ),
    _setting(
        "--pull-request-export",
        "statement",
        "pull_requests",
        type=click.Path(path_type=Path),
        help="The pull requests' text and the issues that they close, as `gh pr list --json` writes them.",
    ),
)

mining = _together(
    statements,
    _setting("--branch", "mine", "branch", metavar="REV", help="Mine this branch's history."),
    _setting("--since", "mine", "since", type=_DATE, metavar="DATE", help="Only fixes from this day on."),
    _setting("--until", "mine", "until", type=_DATE, metavar="DATE", help="Only fixes up to this day."),
    _setting("--folder", "mine", "folder", metavar="PATH", help="Only fixes to code in this folder."),
    _setting("--limit", "mine", "limit", type=_COUNT, metavar="N", help="Only the newest N usable fixes."),
    _setting(
        "--pull-requests",
        "mine",
        "pull_requests",
        is_flag=True,
        help="Also take pull requests that close no issue.",
    ),
    _setting(
        "--all-changes",
        "mine",
        "all_changes",
        is_flag=True,
        help="Take every change to both code and tests. Where there is no issue text, the commit"
        " message is the statement.",
    ),
)

filters = _together(
    _filter(
        "--task",
        multiple=True,
        metavar="ID",
        shell_complete=task_ids,
        help="Only this task. This and the next seven options can each be given several times.",
    ),
    _filter(
        "--status",
        multiple=True,
        type=click.Choice(["candidate", "validated", "held", "rejected"]),
        help="Only tasks with this status.",
    ),
    _filter("--tag", multiple=True, metavar="TAG", help="Only tasks with this tag or issue label."),
    _filter("--folder", multiple=True, metavar="PATH", help="Only fixes to code in this folder."),
    _filter("--language", multiple=True, metavar="NAME", help="Only fixes in this language."),
    _filter(
        "--source",
        multiple=True,
        metavar="NAME",
        help="Only tasks from this source: mined, yaml or the name of a public set.",
    ),
    _filter(
        "--size",
        multiple=True,
        type=click.Choice(["small", "medium", "large"]),
        help="Only fixes of this size. Small is up to 20 changed lines of code, and medium is up to 100.",
    ),
    _filter(
        "--review",
        multiple=True,
        type=click.Choice(["accepted", "rejected", "unreviewed"]),
        help="Only tasks with this outcome of `fixmill review`.",
    ),
    _filter("--since", type=_DATE, metavar="DATE", help="Only fixes from this day on."),
    _filter("--until", type=_DATE, metavar="DATE", help="Only fixes up to this day."),
    _filter(
        "--strong",
        is_flag=True,
        help="Only tasks whose tests catch most wrong fixes, as measured by `validate --strength`.",
    ),
    _filter(
        "--split",
        type=click.Choice(["development", "held-out"]),
        help="Only one part of the tasks: 70% to develop an agent on, or the 30% held out. A "
        "task never changes sides.",
    ),
    _filter(
        "--seed",
        type=int,
        default=0,
        envvar="FIXMILL_SEED",
        metavar="N",
        help="Another number divides the tasks differently for --split.",
    ),
    _filter("--limit", type=_COUNT, metavar="N", help="Only the newest N tasks."),
)


attempts = _together(
    click.argument("ids", nargs=-1, type=int, metavar="[ATTEMPT]..."),
    click.option("--run", metavar="RUN", help="Only this run's attempts. `latest` names the newest."),
    click.option(
        "--agent",
        "agents",
        multiple=True,
        metavar="NAME",
        help="Only this agent's attempts. Can be given several times.",
    ),
    click.option(
        "--verdict",
        "verdicts",
        multiple=True,
        type=click.Choice(["pass", "fail", "error", "skipped"]),
        help="Only attempts with this verdict.",
    ),
    filters,
)


def _user_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return "unknown"


by = click.option(
    "--by",
    default=_user_name,
    envvar="FIXMILL_USER",
    metavar="NAME",
    help="The name to record with the decision. Default: your log-in name.",
)


def _deadline(ctx: click.Context, parameter: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    if match := re.fullmatch(r"(\d+(?:\.\d+)?) ?([smh])", text.strip().lower()):
        return time.time() + float(match[1]) * {"s": 1, "m": 60, "h": 3600}[match[2]]
    try:
        if re.fullmatch(r"\d\d?:\d\d", text):
            moment = datetime.combine(datetime.now(), datetime.strptime(text, "%H:%M").time()).timestamp()
            return moment if moment > time.time() else moment + 24 * 3600
        return datetime.fromisoformat(text).timestamp()
    except ValueError:
        raise click.BadParameter("give a length such as 45m or 2h, or a time such as 07:30.") from None


goal = _together(
    click.option(
        "--plan",
        "--dry-run",
        "only_plan",
        is_flag=True,
        help="Estimate the environments, disk space and time that validating needs, and stop.",
    ),
    click.option(
        "--target",
        type=_COUNT,
        metavar="N",
        help="Stop once N tasks are validated. The newest come first, mixed by folder, size and type.",
    ),
    click.option(
        "--deadline", callback=_deadline, metavar="WHEN", help="Start no task after this: 45m, 2h or 07:30."
    ),
)


def bench_folder() -> Path:
    folder: Path = click.get_current_context().obj
    return folder


def given_settings() -> dict[str, dict[str, Any]]:
    return dict(click.get_current_context().meta.get("settings", {}))


def open_bench() -> "Bench":
    from fixmill.bench import Bench

    return Bench(bench_folder(), given_settings())


def bench_if_any() -> "Bench | None":
    from fixmill.folders import CONFIG_FILE

    return open_bench() if (bench_folder() / CONFIG_FILE).exists() else None


def sandbox_settings(bench: "Bench | None") -> "SandboxSettings":
    from fixmill.config import SandboxSettings

    return bench.config.sandbox if bench else SandboxSettings(**given_settings().get("sandbox", {}))


def task_filter() -> "TaskFilter":
    from corpus.filters import TaskFilter

    return TaskFilter(**click.get_current_context().meta.get("filter", {}))
