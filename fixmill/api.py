"""The main job, for Python programs.

Each call runs the command line in a process of its own. fixmill's internal packages have common names,
such as `results`, and this way they never meet the caller's.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Collection, Sequence
from datetime import date
from pathlib import Path
from typing import Any, Literal, TypeAlias

from fixmill.api_records import Attempt, Comparison, Run, Standing, Task, read_record

Place: TypeAlias = str | os.PathLike[str]
Names: TypeAlias = str | Collection[str]
Sandbox: TypeAlias = Literal["docker", "bubblewrap"]
Kind: TypeAlias = str
"""The name of a kind of attempt, as `fixmill run --kind` takes it."""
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
    commits: Names | None = None,
    since: date | None = None,
    limit: int | None = None,
    target: int | None = None,
    sandbox: Sandbox | None = None,
    jobs: int | None = None,
    progress: OnProgress | None = None,
    all_changes: bool = False,
) -> list[Task]:
    """Mine a clone or git URL, and validate its fixes. Gives all of the bench's tasks, newest first."""
    options = _options(
        issues=issues, statement=statement, commit=_filter("commits", commits), since=since, limit=limit
    )
    options += _options(target=target, sandbox=sandbox, jobs=jobs) + (
        ["--all-changes"] if all_changes else []
    )
    _call(bench, "build", options, [repository] if repository else [], progress)
    return tasks(bench)


def tasks(bench: Place, *, status: Names | None = None) -> list[Task]:
    """Newest fix first."""
    return [
        read_record(Task, row) for row in _call(bench, "tasks", _options(status=_filter("status", status)))
    ]


def run(
    bench: Place,
    agents: Names = (),
    *,
    command: str | None = None,
    name: str | None = None,
    mounts: Sequence[Place] = (),
    models: Names = (),
    efforts: Names = (),
    kind: Kind = "fix",
    rounds: int = 1,
    tasks: Names | None = None,
    include_held: bool = False,
    budget: float | str | None = None,
    jobs: int | None = None,
    progress: OnProgress | None = None,
) -> Run:
    """Run agents, and grade them. It asks nothing before it spends: give a `budget`, in dollars."""
    options = _options(agent=agents, command=command, name=name, mount=mounts, model=models, kind=kind)
    options += _options(effort=efforts, rounds=rounds, task=_filter("tasks", tasks), budget=budget, jobs=jobs)
    options += ["--yes", *(["--include-held"] if include_held else [])]
    return read_record(Run, _call(bench, "run", options, progress=progress))


def attempts(bench: Place, *, run: int | str | None = None, agents: Names | None = None) -> list[Attempt]:
    """Oldest first, each with its latest grade."""
    return [
        read_record(Attempt, row)
        for row in _call(bench, "attempts", _options(run=run, agent=_filter("agents", agents)))
    ]


def report(bench: Place, *, run: int | str | None = None) -> list[Standing]:
    """A row for each agent and kind of attempt."""
    return [read_record(Standing, row) for row in _call(bench, "report", _options(run=run))]


def compare(
    bench: Place, a: str, b: str, *, run: int | str | None = None, kind: Kind | None = None
) -> Comparison:
    """Test whether two agents differ, on the tasks on which both were scored."""
    return read_record(Comparison, _call(bench, "compare", _options(run=run, kind=kind), [a, b]))


def _filter(name: str, wanted: Names | None) -> Names | None:
    """A list that came out empty would give no option, and so take everything."""
    if wanted is not None and not wanted:
        raise BadInput(f"`{name}` is empty, and so matches nothing. To take them all, leave it out.")
    return wanted


def _options(**given: Any) -> list[str]:
    """Each with `=`, so that no value is taken for an option."""
    return [f"--{name}={word}" for name, value in given.items() for word in _words(value)]


def _words(value: object) -> list[str]:
    if value is None:
        return []
    if isinstance(value, str | os.PathLike):
        return [os.fspath(value)]
    if isinstance(value, date):
        return [f"{value:%Y-%m-%d}"]
    if isinstance(value, Collection):
        return [word for each in value for word in _words(each)]
    return [str(value)]


def _call(
    bench: Place,
    command: str,
    options: Sequence[str],
    arguments: Sequence[Place] = (),
    progress: OnProgress | None = None,
) -> Any:
    path = [str(Path(__file__).parents[1]), *map(os.path.abspath, sys.path)]
    line = [sys.executable, "-P", "-c", _PROGRAM, json.dumps(path), "-C", os.fspath(bench), command]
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
