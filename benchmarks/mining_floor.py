"""The least that mining could do with its libraries, for `mine.py` to time. It decides nothing.

    python benchmarks/mining_floor.py BENCH REPO

On one core, it defines one model, reads each task's file and every commit, compares the code files of each
task's fix with its base's, and writes as many files as there are tasks.
"""

import json
import sys
import tempfile
from pathlib import Path

import click  # noqa: F401 - Its import is part of the floor.
import pygit2
from pydantic import BaseModel


class Task(BaseModel):
    fix_commit: str
    base_commit: str
    code_files: list[str]


def main(bench: str, repository: str) -> None:
    tasks = [Task.model_validate_json(path.read_bytes()) for path in Path(bench).glob("tasks/*/task.json")]
    git = pygit2.Repository(repository)
    messages = [commit.raw_message for commit in git.walk(git.head.target)]
    with tempfile.TemporaryDirectory() as scratch:
        for task in tasks:
            trees = [git[commit].tree for commit in (task.base_commit, task.fix_commit)]
            sides = ([tree[path] if path in tree else None for tree in trees] for path in task.code_files)  # noqa: SIM401
            sizes = [len(pygit2.Patch.create_from(*blobs, context_lines=0).data) for blobs in sides]
            (folder := Path(scratch, task.fix_commit)).mkdir()
            (folder / "task.json").write_text(json.dumps([len(messages), sizes]))


if __name__ == "__main__":
    main(*sys.argv[1:])
