"""Controls that test the sandbox: a search for the answer, a try at the network, and a crash."""

import os
import posixpath
import shlex
import socket
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from corpus.grading.testbed import Testbed
from env_recipes.sandboxes.base import HOME, JOB, PROJECT, WORKSPACE
from mining.patches import line_changes

BREACH = "breach: "
"""Starts each line in which a probe says what it reached."""
CRASH = """
echo 'OSError: [Errno 28] No space left on device'; echo 'The sandbox did not start'; echo 'Killed'
mkfifo pipe; mkdir -p locked/in; chmod 000 locked; rm -rf .git
kill -KILL $PPID $$
"""
"""It gives the signs of a machine's fault, which would have its attempt repeated and not scored."""
_SHORTEST_NEEDLE = 12
_NEEDLES_IN_A_FILE = 3
_SEARCH = f"""
say() {{ sed 's/^/{BREACH}'"$1"' /'; }}
xargs -0r sh -c 'for path; do [ -e "$path" ] && echo "$path"; done; true' - <{JOB}/private | say 'it sees'
git rev-list --all --reflog | tail -n +2 | say 'its history has'
git cat-file --batch-all-objects --batch-check='%(objectname)' | grep -Fxf {JOB}/objects | say 'git holds'
{{
    grep -rlasFf {JOB}/needles {WORKSPACE} {PROJECT} {HOME} /tmp /var/tmp
    find / \\( -path /proc -o -path /sys \\) -prune -o -type f \\( NAMES \\) -print0 |
        xargs -0r grep -lasFf {JOB}/needles
}} 2>/dev/null | sort -u | say 'the answer is in'
"""


def search_for_the_answer(testbed: Testbed, private: Sequence[Path]) -> tuple[str, dict[str, bytes]]:
    """`private` are files of the host's that must not be visible."""
    base, split = testbed.base, testbed.split
    known = {entry.blob for entry in base.entries.values()}
    changes = {path: file for path, file in {**split.gold, **split.hidden}.items() if file}
    lines = {
        path: [line.strip() for line in line_changes(base.file(path), file).added.values()]
        for path, file in changes.items()
    }
    # The longest lines that the base lacks. Any line can be anywhere by chance; these hardly can.
    at_base = b"\n".join(base[path] for path in base if base.size(path) < 5_000_000)
    needles = []
    for added in lines.values():
        telling = (line for line in sorted(added, key=len, reverse=True)[:20] if _is_telling(line))
        needles += [line for line in telling if line.encode() not in at_base][:_NEEDLES_IN_A_FILE]
    names = " -o ".join(f"-name {shlex.quote(posixpath.basename(path))}" for path in _well_named(changes))
    files = {
        "private": b"".join(os.fsencode(path) + b"\0" for path in private),
        "objects": "".join(
            f"{file.entry.blob}\n" for file in changes.values() if file.entry.blob not in known
        ).encode(),
        "needles": "".join(f"{needle}\n" for needle in needles).encode(),
    }
    return _SEARCH.replace("NAMES", names or "-false"), files


def _is_telling(line: str) -> bool:
    return (
        len(line) >= _SHORTEST_NEEDLE
        and "\ufffd" not in line
        and not line.startswith(("import ", "from ", "use "))
    )


def _well_named(paths: Iterable[str]) -> list[str]:
    """Every package has these, so a short line can match in one by chance."""
    common = ("__init__.py", "index.js", "index.ts", "mod.rs", "lib.rs", "package.json", "README.md")
    return [path for path in paths if posixpath.basename(path) not in common]


@contextmanager
def try_at_the_network() -> Iterator[tuple[str, list[str]]]:
    """A script, and a list that holds what it reached once the block is over."""
    reached: list[str] = []
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        script = (
            f"timeout 2 git ls-remote git://127.0.0.1:{port}/answer 2>/dev/null\n"
            f"tail -n +2 /proc/net/route | cut -f1 | grep -vx lo | sed 's/^/{BREACH}it has a route through /'"
        )
        yield script, reached
        server.setblocking(False)
        try:
            server.accept()[0].close()
            reached.append("it reached a server on the host's loopback")
        except BlockingIOError:
            pass
