"""Provision a whole system from a checkout, once for all the commits that need the same."""

import re
from collections.abc import Callable, Sequence
from functools import cache

from env_recipes.custom.settings import LayerSettings
from env_recipes.errors import BuildFailed
from env_recipes.recipe import BuildProblem, Past
from env_recipes.sandboxes.base import JOB, WORKSPACE

STEP = "provision"
BASE = ""
"""Stands for the task's own base among the commits to provision from."""
_AGAIN, _ALONE = "provision:again", "provision:alone"

# What provisioning made stays. The commit's own files go, so that the next checkout lies on none of them.
# So does their bytecode: every checkout's files have the same time, and Python would take it for theirs.
_LIST_CHECKOUT = f"git ls-files -z >{JOB}/tracked"
_REMOVE_CHECKOUT = f"""\
cd {WORKSPACE}
xargs -0r dirname -z -- <{JOB}/tracked | sort -zur >{JOB}/folders
sed -z 's,$,/__pycache__,' {JOB}/folders | cat {JOB}/tracked - | xargs -0r sudo rm -rf -- .git
xargs -0r rmdir -p -- <{JOB}/folders 2>/dev/null || true"""


def in_checkout(script: str) -> str:
    return f"{_LIST_CHECKOUT}\n(\n{script}\n)\n{_REMOVE_CHECKOUT}"


def starting_commits(past: Past, layers: Sequence[LayerSettings]) -> list[str]:
    """For each layer, the commit that began its present state.

    That is never later than the base, whichever tasks share the layer, so nothing that provisioning leaves
    behind can hold a fix. It also depends on the base alone, and not on what has been built before.
    """
    commits = [past.commit]
    for layer in reversed(layers):
        state = _state_reader(past, layer)
        oldest, wanted = commits[0], state(commits[0])
        if not any(wanted):
            raise BuildFailed(
                "resolve", f"At {oldest[:10]}, nothing matches a provision layer's `files` or `lines`."
            )
        for commit in past.first_parents(oldest):
            if state(commit) != wanted:
                break
            oldest = commit
        commits.insert(0, oldest)
    return commits[:-1]


def _state_reader(past: Past, layer: LayerSettings) -> Callable[[str], list[object]]:
    @cache
    def matched(found: str | None, pattern: str) -> object:
        text = past.read(found).decode(errors="replace") if found else ""
        return re.findall(pattern, text, re.MULTILINE)

    def state(commit: str) -> list[object]:
        found = past.objects(commit, [*layer.files, *layer.lines])
        lines = map(matched, found[len(layer.files) :], layer.lines.values())
        return [*found[: len(layer.files)], *lines]

    return state


def commits_to_provision(
    past: Past | None, layers: Sequence[LayerSettings], repairs: Sequence[str]
) -> tuple[str, ...]:
    if past is None or not layers or _ALONE in repairs:
        return (BASE,)
    commits = [*starting_commits(past, layers), *([past.commit] if _AGAIN in repairs else [])]
    return tuple(BASE if commit == past.commit else commit for commit in dict.fromkeys(commits))


def next_provision_repair(repairs: Sequence[str], trouble: BuildProblem) -> str | None:
    """A shared layer may be stale for this base, or its commit may not provision at all."""
    repair = _ALONE if trouble.step == STEP else _AGAIN
    is_hopeless = trouble.stage == "no_flip" or trouble.step == "resolve" or _ALONE in repairs
    return None if is_hopeless or repair in repairs else repair
