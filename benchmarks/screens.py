"""Score the screens, and a model's judgement of statements, on tasks that people have labelled.

    python benchmarks/screens.py LABELLED.jsonl CLONES [--model PROVIDER/NAME] [--show]

Each row has SWE-bench's fields, and `labels`. A task is unfair if its `false_negative` is 2 or more, and fair
if that is less; a row without it is passed over. CLONES is a folder with a clone for each repository, named
like the last part of `repo`. No test is run, so the screens do without the targets' failures, which they
otherwise read. A row that has no clone, or whose patches do not apply, is read from its hunks alone.
"""

import ast
import json
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import click
import pygit2
from unidiff import PatchSet

from corpus.rules import SplitSettings, split_rules
from corpus.statements import restating
from corpus.statements.cleaning import Cleaner
from corpus.statements.screens import screened_statement
from corpus.statements.screens.change import Change
from corpus.task import Statement, Task
from fixmill.bench import Bench
from fixmill.cli.output import print_table
from fixmill.stages.asking import NOT_ANSWERED, open_asker
from mining.errors import BadSource
from mining.files import File
from mining.repository import Repository
from mining.split import Split
from mining.tree import Tree


def _sides(patch: str, base: Tree | None) -> Iterator[tuple[str, bytes | None, bytes | None]]:
    """Each file before and after. Raises ValueError if the base does not have its old lines."""
    for file in PatchSet(patch):
        old = ["".join(line.value for line in hunk.source_lines()) for hunk in file]
        new = ["".join(line.value for line in hunk.target_lines()) for hunk in file]
        before, after = "".join(old).encode(), "".join(new).encode()
        if base is not None and not file.is_added_file:
            before, after, done = base.get(file.path, b""), b"", 0
            for hunk, removed, added in zip(file, old, new, strict=True):
                first = sum(map(len, before.splitlines(keepends=True)[: hunk.source_start - 1]))
                start = before.index(removed.encode().rstrip(b"\n"), max(done, first - 2000))
                after, done = after + before[done:start] + added.encode(), start + len(removed.encode())
            after += before[done:]
        yield file.path, None if file.is_added_file else before, None if file.is_removed_file else after


def _change(row: dict[str, Any], base: Tree | None, scratch: Path) -> Change:
    gold, hidden = (list(_sides(row[name], base)) for name in ("patch", "test_patch"))
    if base is None:
        git, index = pygit2.init_repository(scratch, bare=True), pygit2.Index()
        for path, old, _ in (side for side in (*gold, *hidden) if side[1] is not None):
            index.add(pygit2.IndexEntry(path, git.create_blob(old), pygit2.enums.FileMode.BLOB))
        base = Tree(git, git[index.write_tree(git)])
    split = Split(
        *({path: None if new is None else File(new) for path, _, new in side} for side in (gold, hidden))
    )
    listed = row["FAIL_TO_PASS"]
    targets = {"": ast.literal_eval(listed) if isinstance(listed, str) else listed}
    return Change(split, base, split_rules(SplitSettings()), targets, "")


def change_of(row: dict[str, Any], clones: Path, scratch: Path) -> tuple[Change, bool]:
    """Also says whether it has the whole base."""
    try:
        base = Repository(clones / row["repo"].rpartition("/")[2]).tree(row["base_commit"]).without_missing()
        return _change(row, base, scratch), True
    except (BadSource, ValueError):
        return _change(row, None, scratch), False


def is_doubted(model: restating.Model, row: dict[str, Any], statement: Statement) -> bool | None:
    task = Task.model_construct(
        statement=statement, base_tree="", test_files=(), hidden_digest="", code_files=(), other_files=()
    )
    try:
        return not restating.judge(model, restating.Material(task, row["patch"], row["test_patch"])).is_enough
    except (restating.NoUsableAnswer, *NOT_ANSWERED):
        return None


@click.command(help=__doc__)
@click.argument("labelled", type=click.File(encoding="utf-8-sig"))
@click.argument("clones", type=click.Path(exists=True, path_type=Path))
@click.option("--model", help="Also score `restate --judge` with this model. It is paid for.")
@click.option("--bench", "folder", default=".", type=Path, help="The bench whose providers have that model.")
@click.option("--show", is_flag=True, help="Print what was found in each row.")
def main(labelled: Any, clones: Path, model: str | None, folder: Path, show: bool) -> None:
    counts = Counter[tuple[str, str]]()
    asking = open_asker(Bench(folder), model, None, None) if model else nullcontext()
    with tempfile.TemporaryDirectory() as scratch, asking as asker:
        for row in map(json.loads, filter(str.strip, labelled)):
            if (score := row["labels"].get("false_negative")) is None:
                continue
            label, (change, is_whole) = (
                "unfair" if score >= 2 else "fair",
                change_of(row, clones, Path(scratch)),
            )
            given = Statement(
                text=Cleaner(lambda word: False).clean(row["problem_statement"]), origin="issue"
            )
            statement, findings = screened_statement(change, given)
            is_held = any(finding.code != "leak" for finding in findings)
            added = [*statement.interface, *statement.wordings]
            facts = {
                "tasks": True,
                "read from their hunks alone": not is_whole,
                "held as unfair": is_held,
                "not held as unfair, and given an interface": bool(added) and not is_held,
                "held only as a leak": bool(findings) and not is_held,
            }
            if asker:
                doubted = is_doubted(asker, row, statement)
                facts |= {"doubted by the model": bool(doubted), "not judged by it": doubted is None}
            counts.update({(name, label): int(holds) for name, holds in facts.items()})
            if show and (findings or added):
                print(row["instance_id"], label, [f"{each.code}: {each.detail}" for each in findings], added)
    names = dict.fromkeys(name for name, _ in counts)
    print_table(
        ("", "unfair", "fair"), [(name, counts[name, "unfair"], counts[name, "fair"]) for name in names]
    )


if __name__ == "__main__":
    main()
