import gc
from functools import partial
from typing import TYPE_CHECKING

import click

from fixmill.cli import options

if TYPE_CHECKING:
    from fixmill.stages.last_mining import LastSummary


@click.command("mine")
@options.commits
@options.mining
@click.option(
    "--stats",
    is_flag=True,
    help="Show how many changes were passed over for each reason. This is the default.",
)
@click.option(
    "--explain", "revision", metavar="REV", help="Say why this commit is or is not taken, and stop."
)
@options.yes
@options.as_json
def command(commits: tuple[str, ...], stats: bool, revision: str | None, yes: bool, as_json: bool) -> None:
    """Find the fixes in the history, and give each a statement.

    Mining again adds only what is new, and keeps every decision made.

    Example: fixmill mine --since 2024-01-01 --issues issues.json
    """
    from fixmill.cli.output import command_line, say
    from fixmill.stages.last_mining import LastSummary

    # Reading a history makes little garbage. Asking a tracker makes much, so the collector still runs.
    gc.set_threshold(200_000)
    if revision:
        _explain(revision, as_json)
        return
    last = LastSummary(options.bench_folder(), (options.given_settings(), as_json, command_line("")))
    say((not commits and last.text()) or _mine(commits, last, as_json))


def _mine(commits: tuple[str, ...], last: "LastSummary", as_json: bool) -> str:
    from fixmill.cli.output import ShownProgress
    from fixmill.cli.views.funnel import funnel_text
    from fixmill.config_file import remember_issues
    from fixmill.folders import CONFIG_FILE
    from fixmill.stages.mine import mine

    bench = options.open_bench()
    mine(bench, commits, ShownProgress())
    remember_issues(bench.folder / CONFIG_FILE, options.given_settings())
    summarize = partial(funnel_text, bench, as_json=as_json)
    return summarize(bench.store.all()) if commits else last.renew(bench, summarize)


def _explain(revision: str, as_json: bool) -> None:
    from corpus.task import Task
    from fixmill.cli.output import command_line, counted, print_json, say
    from fixmill.stages.mine import explain
    from mining.fix import Fix
    from mining.missing import MISSING_OBJECTS, how_to_complete

    bench = options.open_bench()
    landing, fate = explain(bench, revision)
    if isinstance(fate, Task):
        status, reason = fate.standing
        opening = f"It is the task {fate.id}, {status}"
    elif isinstance(fate, Fix):
        reason, opening = (
            fate.rejection,
            f"Mining will list it as {'rejected' if fate.rejection else 'a candidate'}",
        )
    else:
        reason, opening = fate, "It is not taken"
    if as_json:
        print_json(
            {
                "taken": isinstance(fate, Task | Fix),
                "task": fate.id if isinstance(fate, Task) else None,
                "reason": reason and reason.code,
                "reason_code": reason and reason.code,
                "detail": reason and reason.detail,
                "landed_as": landing and landing.tip.id,
                "issues": landing.issues if landing else [],
            }
        )
        return
    if landing:
        closes = ", ".join(landing.issues) or "no issue"
        size = counted(len(landing.commits), "commit")
        say(f"It landed as {landing.tip.id[:10]} ({size}), closing {closes}.")
    say(f"{opening}: {reason.detail} ({reason.code})." if reason else f"{opening}.")
    if reason and reason.code == MISSING_OBJECTS:
        say(how_to_complete(bench.repository.git))
    elif fate is reason and fate.code not in ("no_code", "no_tests", "first_commit"):
        say(f"To take it anyway: {command_line(f'mine --commit {revision}')}")
