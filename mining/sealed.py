"""A commit's tree as a new repository of one commit, which holds no other object of the history."""

import tempfile
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import pygit2
from pygit2.enums import ObjectType

from mining.errors import BadSource
from mining.files import SUBMODULE, File, printable, write_tar
from mining.limits import MOST_CHECKOUT_BYTES, MOST_FILE_BYTES
from mining.tree import Tree

# Fixed, so that the same files make the same commit on any machine.
AUTHOR = pygit2.Signature("fixmill", "fixmill@localhost", 946_684_800, 0)
_CONFIG = """\
[core]
\trepositoryformatversion = 0
\tfilemode = true
[user]
\tname = agent
\temail = agent@localhost
[gc]
\tauto = 0
"""


class SealedCheckout:
    def __init__(self, files: Tree, release_tag: str | None) -> None:
        self.files = files
        self.key = f"{files.id} {release_tag}"
        self.release_tag = release_tag

    @cached_property
    def excess(self) -> str | None:
        """Why it is too large to lay out, with the remedy. No file is loaded to find out."""
        sizes = {path: self.files.size_of(entry) for path, entry in self.files.entries.items()}
        largest, total = max(sizes, key=sizes.__getitem__, default=""), sum(sizes.values())
        if sizes.get(largest, 0) > MOST_FILE_BYTES:
            cause = f"{printable(largest)}, of {sizes[largest]:,} bytes, and the limit is {MOST_FILE_BYTES:,}"
        elif total > MOST_CHECKOUT_BYTES:
            cause = f"{total:,} bytes, and the limit is {MOST_CHECKOUT_BYTES:,}"
            cause += f" (its largest file is {printable(largest)})"
        else:
            return None
        return f"its base holds {cause}; list what no test needs as `hide` under [secrets] in fixmill.toml"

    def write_archive(self, destination: Path) -> None:
        """Write a tar, for a sandbox to unpack: the tree's own paths and links never touch the host."""
        if excess := self.excess:
            raise BadSource(f"A task cannot be checked out: {excess}.")
        with tempfile.TemporaryDirectory(dir=destination.parent) as scratch, destination.open("wb") as stream:
            self._write_git_dir(Path(scratch))
            write_tar(self._members(Path(scratch)), stream)

    def _members(self, git_dir: Path) -> Iterator[tuple[str, File]]:
        for path in sorted(git_dir.rglob("*")):
            if path.is_file():
                yield f".git/{path.relative_to(git_dir).as_posix()}", File(path.read_bytes())
        for name, entry in self.files.entries.items():
            if file := self.files.load(entry):
                yield name, file

    def _write_git_dir(self, git_dir: Path) -> None:
        for folder in ("objects/pack", "refs/heads"):
            (git_dir / folder).mkdir(parents=True)
        (git_dir / "HEAD").write_text("ref: refs/heads/main\n")
        (git_dir / "config").write_text("[core]\n\tbare = true\n")
        pack = pygit2.PackBuilder(self.files.git)
        for blob in {entry.blob for entry in self.files.entries.values() if entry.mode != SUBMODULE}:
            pack.add(pygit2.Oid(hex=blob))
        pack.write(git_dir / "objects" / "pack")

        sealed = pygit2.Repository(git_dir)
        index = pygit2.Index(str(git_dir / "index"))
        for path, entry in self.files.entries.items():
            index.add(pygit2.IndexEntry(path, pygit2.Oid(hex=entry.blob), pygit2.enums.FileMode(entry.mode)))
        commit = sealed.create_commit("HEAD", AUTHOR, AUTHOR, "Base\n", index.write_tree(sealed), [])
        index.write()
        if self.release_tag:
            sealed.create_tag(self.release_tag, commit, ObjectType.COMMIT, AUTHOR, "Last release\n")
        sealed.free()
        (git_dir / "config").write_text(_CONFIG)
