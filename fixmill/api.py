"""The main job, for Python programs.

Each call runs the command line in a process of its own. fixmill's internal packages have common names,
such as `results`, and this way they never meet the caller's.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from datetime import date
from pathlib import Path
from typing import Any, Literal, TypeAlias

from fixmill.api_records import Attempt, Comparison, Run, Standing, Task

Place: TypeAlias = str | os.PathLike[str]
Names: TypeAlias = str | Sequence[str]
Sandbox: TypeAlias = Literal["docker", "bubblewrap"]
Kind: TypeAlias = Literal["fix", "closed-book", "write-test"]
OnProgress: TypeAlias = Callable[[str], object]

# The caller's path comes last, so that its plug-ins are found and its packages hide none of ours.
_PROGRAM = (
    "import json, sys; sys.path += json.loads(sys.argv.pop(1)); "
    "from fixmill.cli.main import main; sys.argv[0] = 'fixmill'; main()"
)


class FixmillError(Exception):
    """Its text gives the cause and the remedy."""


class BadInput(FixmillError):
    """An argument, a setting or a file must be mended."""


class Unfinished(FixmillError):
    """The machine, an environment or a provider left work over. The same call finishes it."""


def build(
    bench: Place,
    repository: Place | None = None,
    *,
    issues: Place | None = None,
    statement: Literal["issue", "commit"] | None = None,
    commits: Names = (),
    since: date | None = None,
    limit: int | None = None,
    target: int | None = None,
    sandbox: Sandbox | None = None,
    jobs: int | None = None,
    progress: OnProgress | None = None,
) -> list[Task]:
    """Mine a clone or git URL, and validate its fixes. Gives all of the bench's tasks, newest first."""
    options = _options(issues=issues, statement=statement, commit=commits, since=since, limit=limit)
    options += _options(target=target, sandbox=sandbox, jobs=jobs)
    _call(bench, "build", options, [repository] if repository else [], progress)
    return tasks(bench)


def tasks(bench: Place, *, status: Names = ()) -> list[Task]:
    """Newest fix first."""
    return list(map(Task.of, _call(bench, "tasks", _options(status=status))))


def run(
    bench: Place,
    agents: Names = (),
    *,
    command: str | None = None,
    name: str | None = None,
    mounts: Sequence[Place] = (),
    models: Names = (),
    kind: Kind = "fix",
    rounds: int = 1,
    tasks: Names = (),
    include_held: bool = False,
    budget: float | str | None = None,
    jobs: int | None = None,
    progress: OnProgress | None = None,
) -> Run:
    """Run agents, and grade them. It asks nothing before it spends: give a `budget`, in dollars."""
    options = _options(agent=agents, command=command, name=name, mount=mounts, model=models, kind=kind)
    options += _options(rounds=rounds, task=tasks, budget=budget, jobs=jobs)
    options += ["--yes", *["--include-held"] * include_held]
    return Run.of(_call(bench, "run", options, progress=progress))


def attempts(bench: Place, *, run: int | str | None = None, agents: Names = ()) -> list[Attempt]:
    """Oldest first, each with its latest grade."""
    return list(map(Attempt.of, _call(bench, "attempts", _options(run=run, agent=agents))))


def report(bench: Place, *, run: int | str | None = None) -> list[Standing]:
    """A row for each agent and kind of attempt."""
    return list(map(Standing.of, _call(bench, "report", _options(run=run))))


def compare(
    bench: Place, a: str, b: str, *, run: int | str | None = None, kind: Kind | None = None
) -> Comparison:
    """Test whether two agents differ, on the tasks on which both were scored."""
    return Comparison.of(_call(bench, "compare", _options(run=run, kind=kind), [a, b]))


def _options(**given: Any) -> list[str]:
    """Each with `=`, so that no value is taken for an option."""
    options = []
    for name, value in given.items():
        is_many = isinstance(value, Sequence) and not isinstance(value, str)
        for each in value if is_many else [] if value is None else [value]:
            options.append(f"--{name}={each:%Y-%m-%d}" if isinstance(each, date) else f"--{name}={each}")
    return options


def _call(
    bench: Place,
    command: str,
    options: Sequence[str],
    arguments: Sequence[Place] = (),
    progress: OnProgress | None = None,
) -> Any:
    path = [str(Path(__file__).parents[1]), *map(os.path.abspath, sys.path)]
    line: list[str] = [
        sys.executable,
        "-P",
        "-c",
        _PROGRAM,
        json.dumps(path),
        "-C",
        os.fspath(bench),
        command,
    ]
    line += [*options, "--json", "--", *(os.fspath(each) for each in arguments)]
    said: list[str] = []
    with tempfile.TemporaryFile() as output:
        with subprocess.Popen(
            line, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.PIPE, text=True, errors="replace"
        ) as process:
            try:
                for text in process.stderr or ():
                    said.append(text)
                    if progress:
                        progress(text.rstrip("\n"))
            except BaseException:
                process.terminate()
                raise
        if process.returncode:
            start = next((index for index, text in enumerate(said) if text.startswith("Error: ")), 0)
            failure = {2: BadInput, 3: Unfinished}.get(process.returncode, FixmillError)
            raise failure("".join(said[start:]).removeprefix("Error: ").strip())
        output.seek(0)
        return json.load(output)
