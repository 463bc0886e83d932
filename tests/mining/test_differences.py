"""The quick ways to compare trees and files agree with git's and libgit2's own."""

import itertools
import random
import shutil

from mining.patches import line_changes, signed_lines
from mining.repository import Repository
from tests.support.repos import Link, Repo

CONTENTS = [None, "", "a\n", "#!a\n", "-- a\n++ b\n@@ c", "a\r\nb\n\n", b"a\n\0", b"\xff\n", Link("a")]


def test_changed_paths_and_lines_in_a_random_history(tmp_path):
    chance, repo = random.Random(0), Repo(tmp_path / "project")
    commits = [repo.commit("Start", {".gitattributes": "* -diff\n"})]
    for _ in range(15):
        for _ in range(4):
            # Few names, so that a file often takes the place of a folder, and the other way round.
            path = "/".join(chance.choices(["a", "a b", "\u00e9"], k=chance.randint(1, 3)))
            parts = path.split("/")
            for folder in (repo.path.joinpath(*parts[:depth]) for depth in range(1, len(parts))):
                if folder.is_symlink() or folder.is_file():
                    folder.unlink()
            if (repo.path / path).is_dir() and not (repo.path / path).is_symlink():
                shutil.rmtree(repo.path / path)
            repo.write({path: chance.choice(CONTENTS)})
        commits.append(repo.commit("Change"))

    repository, compared = Repository(repo.path), 0
    for first, last in itertools.combinations(commits[::2], 2):
        old, new = repository.tree(first), repository.tree(last)
        listed = repo.git("diff", "--no-renames", "--name-only", "-z", first, last)
        assert old.paths_changed_in(new) == sorted(filter(None, listed.split("\0")))
        for path, before, after in old.differences(new):
            assert (before, after) == (old.entry(path), new.entry(path))
            wanted = line_changes(old.file(path), new.file(path))
            lines = [(sign, line.rstrip("\r")) for sign, line in signed_lines(repository.git, before, after)]
            assert [line for sign, line in lines if sign == "+"] == list(wanted.added.values())
            assert [line for sign, line in lines if sign == "-"] == wanted.removed
            compared += len(lines)
    assert compared > 100
