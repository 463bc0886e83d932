"""How `fixmill mine` grows with the history: a generated one against one a tenth as long.

    python benchmarks/long_history.py [--commits 200000] [--rounds 3] [--keep FOLDER]

The history has pytest's proportions: about a quarter of its commits are merges of pull requests, and one in
25 is a fix that closes an issue and changes code and tests. It has 2,000 files in 100 folders.
"""

import random
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import click
from mine import mine, new_bench
from timing import FIXMILL, compared, print_comparisons

_MODULES, _LINES = 1000, 40
_BODY = (
    "The old code took the first value that it met, whatever the settings said.\nIt now asks them first.\n"
)


def _data(text: str) -> str:
    return f"data {len(text)}\n{text}\n"


def _stream(commits: int) -> Iterator[str]:
    """For git fast-import. A longer history starts with the whole of a shorter one."""
    chance, made = random.Random(0), 0
    paths = [
        f"{top}/part_{module % 50}/{prefix}module_{module}.py"
        for module in range(_MODULES)
        for top, prefix in (("src", ""), ("tests", "test_"))
    ]
    files = {path: [f"value_{line} = {line}\n" for line in range(_LINES)] for path in paths}

    def commit(message: str, changed: list[str], *parents: int) -> str:
        nonlocal made
        made += 1
        who = f"Developer <developer{chance.randrange(500)}@example.com> {1_200_000_000 + 2000 * made} +0000"
        links = "".join(f"{word} :{mark}\n" for word, mark in zip(("from", "merge"), parents, strict=False))
        blobs = "".join(f"M 100644 inline {path}\n{_data(''.join(files[path]))}" for path in changed)
        return f"commit refs/heads/main\nmark :{made}\ncommitter {who}\n{_data(message)}{links}{blobs}"

    yield commit("Start", paths)
    while made < commits:
        base, module, is_fix = made, chance.randrange(_MODULES), chance.random() < 0.09
        changed, is_branch = paths[2 * module : 2 * module + 1 + is_fix], chance.random() < 0.55
        for step in reversed(range(chance.randint(1, 3) if is_branch else 1)):
            for path in changed:
                for line in chance.sample(range(_LINES), 3):
                    files[path][line] = f"value_{line} = compute({made}, {line})\n"
            link = f"\nFixes #{base}\n" if is_fix and not step else ""
            yield commit(f"Change module {module}, step {made}\n\n{_BODY}{link}", changed, made)
        if is_branch:
            yield commit(f"Merge pull request #{made} from fork/topic-{base}", changed, base, made)


def generate(folder: Path, commits: int) -> Path:
    if not folder.exists():
        unfinished = Path(tempfile.mkdtemp(dir=folder.parent))
        subprocess.run(["git", "init", "-q", "--bare", "-b", "main", unfinished], check=True)
        with subprocess.Popen(
            ["git", "-C", unfinished, "fast-import", "--quiet"], stdin=subprocess.PIPE, text=True
        ) as git:
            git.stdin.writelines(_stream(commits))
        if git.returncode:
            raise click.ClickException("git fast-import failed.")
        unfinished.rename(folder)
    return folder


def _kilobytes(pid: int | str) -> int:
    try:
        return sum(map(int, re.findall(r"(?m)^Pss: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text())))
    except OSError:  # It has ended.
        return 0


def megabytes_together(bench: Path) -> float:
    """The most that `mine` and its workers hold at once, with each shared page counted once. Linux only."""
    most = 0
    with subprocess.Popen([FIXMILL, "-C", bench, "mine"], stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(OSError):  # It has just ended.
                workers = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
                most = max(most, sum(map(_kilobytes, (process.pid, *workers))))
            time.sleep(0.05)
    return most * 1024 / 1e6


@click.command(help=__doc__)
@click.option("--commits", default=200_000, show_default=True, type=click.IntRange(min=100))
@click.option("--rounds", default=3, show_default=True, type=click.IntRange(min=1))
@click.option("--keep", type=click.Path(exists=True, path_type=Path), help="Keep the histories here.")
def main(commits: int, rounds: int, keep: Path | None) -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        long, short = (generate((keep or scratch) / f"{size}.git", size) for size in (commits, commits // 10))
        row = compared(
            f"mine {commits:,} commits",
            12,
            lambda: mine(new_bench(long, scratch)),
            lambda: mine(new_bench(short, scratch)),
            rounds,
        )
        tasks = sorted({len(list(folder.iterdir())) for folder in scratch.glob("*/bench/tasks")})
        together = megabytes_together(new_bench(long, scratch))
    print_comparisons([row])
    if together:
        print(f"The peak is that of the largest process. With its workers, it holds {together:.0f} MB.")
    print(f"Tasks found: {' and '.join(f'{count:,}' for count in tasks)}")


if __name__ == "__main__":
    main()
