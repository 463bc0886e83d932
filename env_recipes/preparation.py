"""Commands that get a built checkout ready for its tests: they make folders, assets and databases."""

import re
import shlex
from collections.abc import Collection, Sequence

from pydantic import BaseModel, ConfigDict, Field, model_validator

from env_recipes.patterns import Patterns, matches
from env_recipes.sandboxes.base import PROJECT, SERVICE_DATA, WORKSPACE

EVERYTHING = ("*",)
_RECORDS = f"{PROJECT}/prepared"
_OTHERS = "git ls-files -z --others -x node_modules -x __pycache__"
# Folders are listed too, with a slash at the end.
_UNTRACKED = f"(cd {WORKSPACE} && {{ {_OTHERS}; {_OTHERS} --directory; }} | LC_ALL=C sort -zu)"
# A step may refuse a folder that is still there. One that git does not ignore may hold a submission's files.
_REMOVE_FOLDER = (
    'if git check-ignore -q -- "$0"; then rm -rf -- "$0";'
    ' else find "./$0" -depth -type d -empty -delete 2>/dev/null || true; fi'
)
_REMOVE_LISTED = (
    f"(cd {WORKSPACE} && cat >/tmp/made && {{ grep -zv '/$' /tmp/made | xargs -0r rm -rf --; }}"
    f" && {{ grep -z '/$' /tmp/made | xargs -0rn1 sh -c {shlex.quote(_REMOVE_FOLDER)}; }})"
)
_FAILED = re.compile(r"^This preparation step failed: (.*)", re.MULTILINE)
_STEP_SECONDS, _SERVER_SECONDS, _SECONDS_WITHOUT_PORT = 1800, 600, 30
# A compiler may be silent for minutes, and a silent run of the tests is taken to hang.
_KEEP_ALIVE = "(while sleep 5; do printf .; done) & ticker=$!"


class Preparation(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    command: str = Field(
        description="The command. It starts at the top of the checkout, offline, with the services running."
    )
    inputs: Patterns = Field(
        default=EVERYTHING,
        description="The command runs again for a submission that changes one of these files.",
    )
    migrates: bool = Field(
        default=False,
        description="Whether the command fills a database. If it has to run again, the services then "
        "start empty.",
    )

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, given: object) -> object:
        return {"command": given} if isinstance(given, str) else given


class Server(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    command: str = Field(description="A command that runs the project's own server in the foreground.")
    port: int | None = Field(
        default=None, gt=0, lt=2**16, description="The tests wait until the server listens on this port."
    )


def _in_workspace(command: str) -> str:
    return f"bash -ec {shlex.quote(f'cd {WORKSPACE}; {command}')} </dev/null"


def _complaint(command: str, log: str) -> str:
    heading = shlex.quote(f"This preparation step failed: {' '.join(command.split())}")
    return f"{{ printf '\\n%s\\n' {heading}; tail -n 30 {log}; }}"


def _run(number: int, step: Preparation) -> str:
    """A step that fails decides nothing by itself: the tests that need it fail, and their log says why."""
    log, failure = f"/tmp/preparation-{number}.log", f"{_RECORDS}/{number}.failure"
    return (
        f"rm -f {failure}; printf '%s\\n' {shlex.quote(f'+ {step.command}')}\n"
        f"timeout {_STEP_SECONDS} {_in_workspace(step.command)} >{log} 2>&1"
        f" || {_complaint(step.command, log)} >{failure}"
    )


def _listing_new_files(script: str) -> str:
    """Its last command prints them."""
    return f"{_UNTRACKED} >/tmp/untracked\n{script}\n{_UNTRACKED} | LC_ALL=C comm -z -13 /tmp/untracked -"


def prepare_base(steps: Sequence[Preparation]) -> str:
    """It notes the files that each step makes."""
    lines = [f"mkdir -p {_RECORDS}"] if steps else []
    for number, step in enumerate(steps):
        lines.append(f"{_listing_new_files(_run(number, step))} >{_RECORDS}/{number}.made")
    return "\n".join(lines)


def leaving_no_files(script: str) -> str:
    """What it adds to the workspace is removed."""
    return f"{_listing_new_files(script)} | {_REMOVE_LISTED}"


def prepare_submission(steps: Sequence[Preparation], changed: Collection[str]) -> tuple[str, str]:
    """What to run before the services start, and what after.

    A step may use what an earlier one made, so those after the first whose inputs changed run again too.
    """
    affected = [at for at, step in enumerate(steps) if any(matches(step.inputs, path) for path in changed)]
    starts_empty = any(steps[at].migrates for at in affected)
    again = [
        at
        for at, step in enumerate(steps)
        if starts_empty or (affected and at >= affected[0] and not step.migrates)
    ]
    before = [f"{_REMOVE_LISTED} <{_RECORDS}/{at}.made" for at in again]
    before += [f"rm -rf {SERVICE_DATA}"] if starts_empty else []
    after = [_KEEP_ALIVE, *(_run(at, steps[at]) for at in again), "kill $ticker"] if again else []
    after += [f"cat {_RECORDS}/*.failure 2>/dev/null"] if steps else []
    return "\n".join(before), "\n".join(after)


def start_servers(servers: Sequence[Server]) -> str:
    """With no port named, it waits a little for any new one."""
    lines = ["listening() { cat /proc/net/tcp /proc/net/tcp6 2>/dev/null | grep -o ':.... 0*:0000 0A'; }"]
    for number, server in enumerate(servers):
        log = f"/tmp/server-{number}.log"
        is_up = (
            f"listening | grep -q :{server.port:04X}" if server.port else '[ "$(listening)" != "$before" ]'
        )
        tenths = 10 * (_SERVER_SECONDS if server.port else _SECONDS_WITHOUT_PORT)
        lines += [
            f"before=$(listening); tries=0; {_in_workspace(server.command)} >{log} 2>&1 &",
            f"until {is_up} || [ $((tries += 1)) -gt {tenths} ]; do",
            f"    kill -0 $! 2>/dev/null || {{ {_complaint(server.command, log)}; break; }}",
            "    sleep 0.1; [ $((tries % 50)) != 0 ] || printf .",
            "done",
        ]
    return "\n".join(lines) if servers else ""


def failed_step(log: str) -> str | None:
    found = _FAILED.search(log)
    return found[1] if found else None
