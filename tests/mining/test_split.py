import itertools
import random
import subprocess

import pytest

from corpus.grading.submission_filter import filter_submission
from corpus.rules import SplitSettings, split_rules
from mining.files import File
from mining.patches import git_patch
from mining.repository import Repository
from mining.split import split
from tests.support.repos import Link, Repo

RULES = split_rules(SplitSettings())
PATHS = [
    *("app/a.py", "app/b c.py", "app/ünï.py", "app/thing", "app/thing/inner.py", "docs/a.rst", "uv.lock"),
    *("tests/test_a.py", "tests/data/blob.bin", "tests/conftest.py", "pyproject.toml", "setup.cfg"),
]


@pytest.mark.parametrize(
    ("role", "paths"),
    {
        "code": (
            "src/a.py src/click/testing.py latest.py contest/a.go pyproject.toml package.json app/docs.py"
        ),
        "test": "tests/a.txt pkg/test_a.py a/tests.py a_test.go a/testdata/x web/a.spec.tsx "
        "web/__snapshots__/a.snap"
        " src/test/java/ATest.java tests/README.md crates/a/tests/b.rs",
        "runner": "conftest.py tests/conftest.py tox.ini web/jest.config.js",
        "docs": "README.md docs/test_example.py CHANGES.rst changelog/12.bugfix.rst .github/workflows/ci.yml",
        "generated": "uv.lock web/package-lock.json go.sum api/a_pb2.py Cargo.lock",
    }.items(),
)
def test_each_ecosystems_files_get_their_role(role, paths):
    assert {path: RULES.role(path) for path in paths.split()} == dict.fromkeys(paths.split(), role)


def random_content(chance, path):
    if path == "pyproject.toml":
        tables = [
            f"[project]\nversion = '{chance.randrange(2)}'\n",
            f"[tool.pytest.ini_options]\nx = {chance.randrange(2)}\n",
        ]
        return "".join([f"# {chance.randrange(2)}\n", *chance.sample(tables, chance.randrange(3))]).encode()
    if path == "setup.cfg":
        sections = [
            f"[metadata]\nname = {chance.randrange(2)}\n",
            f"[tool:pytest]\nx = {chance.randrange(2)}\n",
            "oops",
        ]
        return "".join(chance.sample(sections, chance.randrange(3))).encode()
    text = chance.choice([b"a\nb\n", b"a\r\nb\r\n", b"no newline", b"", b"#!/bin/sh\n", chance.randbytes(40)])
    return Link("a.py") if chance.random() < 0.1 else text


@pytest.fixture(scope="module")
def changes(tmp_path_factory):
    """Pairs of trees, each a random change from the last."""
    chance, repo = random.Random(0), Repo(tmp_path_factory.mktemp("split") / "repo")
    commits = [repo.commit("Start", {"keep": "x"})]
    for _ in range(60):
        for path in chance.sample(PATHS, 4):
            if path.startswith("app/thing"):  # A file becomes a folder, and back.
                repo.git("rm", "-rfq", "--ignore-unmatch", "app/thing")
                subprocess.run(["rm", "-rf", repo.path / "app/thing"], check=True)
            repo.write({path: None if chance.random() < 0.2 else random_content(chance, path)})
        commits.append(repo.commit("Change"))
    trees = list(map(Repository(repo.path).tree, commits))
    return (
        repo,
        commits,
        [
            (old, new, {path: new.file(path) for path in old.paths_changed_in(new)})
            for old, new in itertools.pairwise(trees)
        ],
    )


def laid(base, *layers):
    entries = dict(base.entries)
    for layer in layers:
        entries |= {path: file and file.entry for path, file in layer.items()}
    return {path: entry for path, entry in entries.items() if entry}


def test_gold_and_hidden_tests_rebuild_the_fix_exactly(changes):
    for base, fix, changed in changes[2]:
        parts = split(base, changed, RULES)
        assert laid(base, parts.gold, parts.hidden) == fix.entries


def test_so_does_the_gold_as_a_submission(changes):
    for base, fix, changed in changes[2]:
        parts = split(base, changed, RULES)
        filtered = filter_submission(base, parts, RULES, parts.gold)
        assert laid(base, filtered.code, filtered.tests) == fix.entries


def test_a_stored_patch_recreates_the_tree(changes):
    repo, commits, pairs = changes
    for commit, (base, fix, changed) in list(zip(commits, pairs, strict=False))[::3]:
        if changed:
            (repo.path.parent / "patch").write_bytes(git_patch(base, changed))
            repo.git("read-tree", commit)
            repo.git("apply", "--cached", repo.path.parent / "patch")
            assert repo.git("write-tree") == fix.id


def test_hidden_runner_settings_bring_none_of_the_fixs_other_keys(tmp_path):
    repo = Repo(tmp_path / "repo")
    repo.commit("Start", {"pyproject.toml": "[project]\n"})
    base = Repository(repo.path).tree("HEAD")
    fixed = File(b"[project]\nanswer = 42\n[tool.pytest.ini_options]\nmarkers = ['new']\n")
    parts = split(base, {"pyproject.toml": fixed}, RULES)
    assert b"markers" not in parts.gold["pyproject.toml"].data
    graded = filter_submission(base, parts, RULES, {}).tests["pyproject.toml"].data
    assert b"markers" in graded
    assert b"answer" not in graded
