"""Every form that a repository comes in either works, or is refused with the remedy."""

import shlex
import subprocess

import pytest

from fixmill.bench import Bench
from mining.remote import mirror
from mining.repository import Repository
from tests.support.cli import Fixmill
from tests.support.repos import Repo


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path / "my project")
    repo.commit("Start", {"a.py": "x = 1\n"})
    repo.commit("Fixes #1", {"a.py": "x = 2\n", "test_a.py": "def test_a(): pass\n"})
    return repo


@pytest.fixture
def fixmill(tmp_path):
    return Fixmill(tmp_path / "bench")


def mined_issues(fixmill, location):
    fixmill("init", location)
    fixmill("mine")
    return list(fixmill.tasks())


def test_a_bare_clone_works(repo, fixmill, tmp_path):
    repo.git("clone", "-q", "--bare", ".", tmp_path / "bare.git")
    assert mined_issues(fixmill, tmp_path / "bare.git") == [1]


def test_a_bare_clone_with_no_config_file_works(repo, fixmill, tmp_path):
    repo.git("clone", "-q", "--bare", ".", tmp_path / "bare.git")
    (tmp_path / "bare.git" / "config").unlink()
    assert mined_issues(fixmill, tmp_path / "bare.git") == [1]


def test_a_worktree_works(repo, fixmill, tmp_path):
    repo.git("worktree", "add", "-q", tmp_path / "tree")
    assert mined_issues(fixmill, tmp_path / "tree") == [1]


def test_a_url_works_and_is_fetched_again_by_each_mining(repo, fixmill):
    assert mined_issues(fixmill, repo.path.as_uri()) == [1]
    repo.commit("Fixes #2", {"b.py": "y = 1\n", "test_b.py": "def test_b(): pass\n"})
    branches = Bench(fixmill.bench).repository.path / "refs" / "heads"
    branches.mkdir(exist_ok=True)
    (branches / "main.lock").touch()  # As a killed fetch leaves it.
    assert fixmill.json("mine")["listed"] == 2


@pytest.mark.parametrize(
    ("change", "revision"),
    [
        ("tag --force nightly", "nightly"),
        ("branch --move topic topic/next", "topic/next"),
        ("branch --move main trunk", "HEAD"),
    ],
    ids=["a moved tag", "a branch that became a folder", "a renamed default branch"],
)
def test_a_mirror_follows(repo, tmp_path, change, revision):
    repo.git("tag", "nightly")
    repo.git("branch", "topic")
    mirror(repo.path.as_uri(), tmp_path / "mirrors", refresh=False)
    repo.commit("Go on")
    repo.git(*change.split())
    fetched = Repository(mirror(repo.path.as_uri(), tmp_path / "mirrors", refresh=True))
    assert str(fetched.commit(revision).id) == repo.git("rev-parse", revision)


def test_a_fetch_goes_to_the_mirror_even_when_git_dir_names_another_clone(repo, tmp_path, monkeypatch):
    other = tmp_path / "other.git"
    repo.git("clone", "-q", "--bare", ".", other)
    mirror(repo.path.as_uri(), tmp_path / "mirrors", refresh=False)
    newest = repo.commit("Go on")
    monkeypatch.setenv("GIT_DIR", str(other))  # As it is inside a git hook.
    fetched = Repository(mirror(repo.path.as_uri(), tmp_path / "mirrors", refresh=True))
    assert (fetched.has_object(newest), Repository(other).has_object(newest)) == (True, False)


def test_every_folder_that_holds_a_worktrees_history_or_later_files_is_known(repo, tmp_path):
    middle, clone, tree, sibling = (tmp_path / name for name in ("middle", "clone", "tree", "sibling"))
    repo.git("clone", "-q", "--shared", ".", middle)
    repo.git("clone", "-q", "--shared", middle, clone)
    for folder in (tree, sibling):
        repo.git("-C", clone, "worktree", "add", "-q", folder)
    borrowed = [folder / ".git" / "objects" for folder in (middle, repo.path)]
    assert {tree, clone, sibling, *borrowed} <= set(Repository(tree).folders)


def test_a_shallow_clone_gets_the_command_that_completes_it(repo, fixmill, tmp_path):
    repo.git("clone", "-q", "--depth=1", repo.path.as_uri(), tmp_path / "part")
    command = fixmill.refusal("init", tmp_path / "part").partition("Complete it: ")[2]
    subprocess.run(command, shell=True, check=True, capture_output=True)
    assert mined_issues(fixmill, tmp_path / "part") == [1]


def test_what_is_no_history_is_refused_and_leaves_no_bench(fixmill, tmp_path):
    assert "is not a git repository" in fixmill.refusal("build", tmp_path)
    assert "is not a folder" in fixmill.refusal("build", tmp_path / "missing")
    assert "has no commits" in fixmill.refusal("build", Repo(tmp_path / "empty").path)
    assert "password or token" in fixmill.refusal("build", "https://me:secret@git.example.com/a.git")
    assert not fixmill.bench.exists()


def test_an_unknown_revision_is_refused(repo, fixmill):
    message = fixmill.refusal("build", repo.path, "--commit", "nope")
    assert f"git -C {shlex.quote(str(repo.path))} fetch" in message
    assert "no commit or branch 'nope'" in fixmill.refusal("mine", "--branch", "nope")


def test_a_bench_inside_the_clone_is_refused(repo):
    assert "never writes to" in Fixmill(repo.path / "bench").refusal("init", repo.path)
    assert repo.git("status", "--porcelain") == ""


def test_a_fix_to_a_submodule_or_an_lfs_file_is_rejected_with_that_reason(repo, fixmill):
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 9\n"
    first = repo.commit("Fixes #2", {"a.py": "x = 3\n", "tests/big.bin": pointer})
    repo.write({"a.py": "x = 4\n", "test_a.py": "def test_c(): pass\n"})
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{first},library", "a.py", "test_a.py")
    repo.git("commit", "-qm", "Fixes #3")
    mined_issues(fixmill, repo.path)
    assert {issue: task["reason"] for issue, task in fixmill.tasks().items() if issue > 1} == {
        2: "lfs",
        3: "submodules",
    }
