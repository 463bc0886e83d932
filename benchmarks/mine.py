"""What `fixmill mine` and `fixmill --help` cost, beside the least that each could.

    python benchmarks/mine.py REPO [--rounds 5]

Mining from nothing is set against `git log --name-only`; mining again, and the help, against importing
the libraries that they need. Each run is a whole process, and each first mining has a new bench and cache.
"""

import os
import sys
import tempfile
from pathlib import Path

import click
from timing import FIXMILL, Cost, compared, cost_of, print_comparisons


def new_bench(repository: Path, scratch: Path) -> Path:
    """With default settings. It is written here, as `init` would look for a sandbox."""
    folder = Path(tempfile.mkdtemp(dir=scratch))
    os.environ["FIXMILL_CACHE"] = str(folder / "cache")
    (folder / "bench").mkdir()
    (folder / "bench" / "clone").symlink_to(repository.resolve())
    (folder / "bench" / "fixmill.toml").write_text('repository = "clone"\n')
    return folder / "bench"


def mine(bench: Path) -> Cost:
    return cost_of(FIXMILL, "-C", bench, "mine")


@click.command(help=__doc__)
@click.argument("repository", type=click.Path(exists=True, path_type=Path))
@click.option("--rounds", default=5, show_default=True, type=click.IntRange(min=1))
def main(repository: Path, rounds: int) -> None:
    def log() -> Cost:
        return cost_of("git", "-C", repository, "log", "--name-only")

    def importing(modules: str) -> Cost:
        return cost_of(sys.executable, "-c", f"import {modules}")

    with tempfile.TemporaryDirectory() as scratch:
        bench = new_bench(repository, Path(scratch))
        mine(bench), log(), cost_of(FIXMILL, "--help")  # Both sides start with warm file caches.
        again = compared(
            "mine again", 2, lambda: mine(bench), lambda: importing("click, pygit2, pydantic"), 3 * rounds
        )
        first = compared("mine", 3, lambda: mine(new_bench(repository, Path(scratch))), log, rounds)
    helping = compared(
        "--help", 3, lambda: cost_of(FIXMILL, "--help"), lambda: importing("click"), 3 * rounds
    )
    print_comparisons([first, again, helping])


if __name__ == "__main__":
    main()
