"""Whether real fixes pass cleanly on a bench's newest tasks, and sloppy versions of them do not.

    python benchmarks/quality.py BENCH [--tasks 10]

One sloppy version has an unused name and bad spacing, and the other leaves a script behind.
"""

import posixpath
from collections import Counter
from dataclasses import replace
from pathlib import Path

import click

from corpus.grading.grader import GradingSpec, Verdict, grade
from fixmill.bench import Bench
from fixmill.cli.output import print_table
from fixmill.folders import cache_folder
from harness.agent_installs import install
from harness.quality.review import Reviewer
from mining.files import Changes, File

_UNTIDY = {
    ".py": b"def _left_over( ):\n  unused=1\n",
    ".go": b"\n\n\nvar   leftOver=1\n",
    ".rs": b"\n\n\nconst   LEFT_OVER:u8=1;\n",
    **dict.fromkeys((".js", ".jsx", ".ts", ".tsx"), b"\n\n\nvar   leftOver=1\n"),
}


def versions(spec: GradingSpec) -> dict[str, Changes]:
    gold = spec.testbed.split.gold
    found = {"the real fix": gold, "with a script left behind": {**gold, "debug.py": File(b"print(1)\n")}}
    for path, file in gold.items():
        if file and (untidy := _UNTIDY.get(posixpath.splitext(path)[1])):
            return found | {"with untidy code": {**gold, path: replace(file, data=file.data + untidy)}}
    return found


@click.command(help=__doc__)
@click.argument("folder", metavar="BENCH", type=click.Path(exists=True, path_type=Path))
@click.option("--tasks", "count", default=10, show_default=True)
def main(folder: Path, count: int) -> None:
    bench, counts = Bench(folder), Counter[tuple[str, str]]()
    tasks = sorted((task for task in bench.store.all() if task.is_gradable), key=lambda task: task.fix_date)
    with bench.task_validator() as validator:
        reviewer = Reviewer(
            bench.config.quality,
            lambda recipe: install(recipe, validator.builder, cache_folder(), print).folder,
        )
        for task in tasks[-count:]:
            spec = validator.grading_spec(task, bench.store.split(task))
            for name, changes in versions(spec).items():
                graded = grade(spec, changes)
                counts[name, "tried"] += 1
                if graded.verdict is Verdict.PASS:
                    graded = reviewer.reviewed(graded, task, spec, changes)
                    counts[name, "pass"] += 1
                    counts[name, "linted"] += "new_findings" in graded.scores
                    counts[name, "pass cleanly"] += int(graded.scores.get("clean", 0))
                notes = [f"{note.code}: {note.detail}" for note in graded.notes[:3]]
                click.echo(f"{task.id} {name}: {graded.verdict} {notes}", err=True)
    columns = ("tried", "pass", "linted", "pass cleanly")
    names = dict.fromkeys(name for name, _ in counts)
    print_table(("patch", *columns), [(name, *(counts[name, each] for each in columns)) for name in names])


if __name__ == "__main__":
    main()
