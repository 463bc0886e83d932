"""Commands that get a built checkout ready for its tests: they make folders, assets and databases."""

import re
import shlex
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from env_recipes.patterns import matches
from env_recipes.sandboxes.base import PROJECT, SERVICE_DATA, WORKSPACE

_OUTPUTS = f"{PROJECT}/prepared"
_UNTRACKED = f"(cd {WORKSPACE} && git ls-files -z --others -x node_modules -x __pycache__ | LC_ALL=C sort -z)"
_FAILED = re.compile(r"^Preparation step (\d+) failed", re.MULTILINE)
# A compiler may be silent for minutes, and a silent run of the tests is taken to hang.
_KEEP_ALIVE = "(while sleep 10; do printf .; done) & ticker=$!"


@dataclass(frozen=True)
class Preparation:
    command: str
    """It starts in the workspace, offline, with the services running."""
    inputs: tuple[str, ...] = ("*",)
    """Patterns of the files that it reads. It runs again for a submission that changes one."""
    migrates: bool = False
    """It changes a database in a way that cannot be done twice, so the services then start empty."""


def _shell(step: Preparation) -> str:
    announce = shlex.quote(f"+ {step.command}")
    return f"printf '%s\\n' {announce}; (cd {WORKSPACE} && bash -ec {shlex.quote(step.command)}) </dev/null"


def prepare_base(steps: Sequence[Preparation]) -> str:
    """Runs every step, so that one log names all that fail, and notes the files that each one makes."""
    if not steps:
        return ""
    lines = [f"mkdir -p {_OUTPUTS}; failed="]
    for number, step in enumerate(steps):
        lines += [
            f"{_UNTRACKED} >/tmp/untracked",
            f"{_shell(step)} || {{ failed=yes; echo; echo 'Preparation step {number} failed.'; }}",
            f"{_UNTRACKED} | LC_ALL=C comm -z -13 /tmp/untracked - >{_OUTPUTS}/{number}",
        ]
    return "\n".join([*lines, '[ -z "$failed" ] || exit 1'])


def failed_steps(log: str) -> list[int]:
    return [int(number) for number in _FAILED.findall(log)]


def prepare_submission(steps: Sequence[Preparation], changed: Collection[str]) -> tuple[str, str]:
    """What to run before the services start, and what after.

    Each step may use what an earlier one made, so all run again from the first whose inputs changed. A step
    that fails decides nothing by itself: its old output is gone, so the tests that need it fail.
    """
    affected = [
        number for number, step in enumerate(steps) if any(matches(step.inputs, path) for path in changed)
    ]
    if not affected:
        return "", ""
    starts_empty = any(steps[number].migrates for number in affected)
    again = range(0 if starts_empty else affected[0], len(steps))
    before = [f"(cd {WORKSPACE} && xargs -0r rm -rf -- <{_OUTPUTS}/{number})" for number in again]
    if starts_empty:
        before.append(f"rm -rf {SERVICE_DATA}")
    after = [_KEEP_ALIVE, *(_shell(steps[number]) for number in again), "kill $ticker"]
    return "\n".join(before), "\n".join(after)
