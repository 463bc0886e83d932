"""Partial and damaged clones."""

import subprocess

import pytest

from env_recipes.causes import missed_file
from fixmill.bench import Bench
from tests.support.cli import Fixmill
from tests.support.repos import Repo
from tests.support.shell_project import SHELL_RECIPE, bench_with, shell_project, shell_test

RECIPE = f'{SHELL_RECIPE}test = "sh {{file}}"'
LARGE = "large " * 1000


@pytest.fixture
def repo(tmp_path):
    return shell_project(tmp_path, more={"assets/video.bin": LARGE})


def loose_object(repo, name):
    found = repo.git("rev-parse", name)
    return repo.path / ".git" / "objects" / found[:2] / found[2:]


def lose(repo, name):
    """Gives what puts the object back."""
    path = loose_object(repo, name)
    data = path.read_bytes()
    path.unlink()
    return lambda: path.write_bytes(data)


def only_task(fixmill):
    (task,) = Bench(fixmill.bench).store.all()
    return task


@pytest.mark.parametrize("spec", ["blob:none", "tree:0"])
def test_a_partial_clone_gets_a_reason_and_a_remedy_that_works(repo, tmp_path, spec):
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", f"--filter={spec}", repo.path.as_uri(), clone := tmp_path / "part")
    # As older versions of git write it.
    repo.git("-C", clone, "config", "extensions.partialClone", "origin")
    objects = sorted(clone.glob(".git/objects/**/*"))
    fixmill = Fixmill(tmp_path / "bench")
    fixmill("init", clone)
    summary = fixmill("mine").stdout
    assert "1 change cannot be used (missing_objects)" in summary
    assert "The clone lacks" in fixmill.refusal("mine", "--commit", "HEAD")
    assert sorted(clone.glob(".git/objects/**/*")) == objects

    command = summary.partition("Complete it: ")[2].splitlines()[0]
    subprocess.run(command, shell=True, check=True, capture_output=True)
    fixmill("mine")
    assert only_task(fixmill).test_files == ("tests/add.sh",)


def test_an_object_that_a_crash_left_empty_is_named(repo, tmp_path):
    lose(repo, "HEAD~:sums.sh")
    loose_object(repo, "HEAD~:sums.sh").touch()
    fixmill = Fixmill(tmp_path / "bench")
    fixmill("init", repo.path)
    explained = fixmill("mine", "--explain", "HEAD").stdout
    assert "the clone lacks sums.sh" in explained and "Clone the repository again" in explained


def test_a_damaged_file_that_only_an_unwanted_revert_changes_does_not_matter(tmp_path, monkeypatch):
    monkeypatch.setenv("FIXMILL_CACHE", str(tmp_path / "cache"))
    repo = Repo(tmp_path / "project")
    repo.commit("Start", {"a.py": "".join(f"x = {number}\n" for number in range(5000)), "b.py": ""})
    damaged = loose_object(repo, "HEAD:a.py")
    repo.commit('Revert "Start"\n\nFixes #1', {"a.py": "", "test_a.py": "x = 1\n"})
    repo.commit("Fixes #2", {"b.py": "y = 2\n", "test_b.py": "y = 2\n"})
    damaged.chmod(0o644)
    damaged.write_bytes(damaged.read_bytes()[:-4] + bytes(4))
    (bench := tmp_path / "bench").mkdir()
    (bench / "fixmill.toml").write_text(f"repository = '{repo.path}'\n")
    assert Fixmill(bench).json("mine", "--limit", 1)["listed"] == 1


def test_a_missing_commit_is_named(repo, tmp_path):
    first = repo.git("rev-parse", "HEAD~")
    lose(repo, first)
    assert f"lacks the commit {first}" in Fixmill(tmp_path / "bench").refusal("build", repo.path)


def test_a_proof_keeps_to_the_files_that_it_saw(repo, any_sandbox):
    put_back = lose(repo, "HEAD:assets/video.bin")
    fixmill = bench_with(RECIPE, repo, any_sandbox)
    assert "1 task had files left out" in fixmill("build").stdout
    partial = only_task(fixmill)
    assert partial.status == "validated" and "missing_files" in partial.flags
    assert "assets/video.bin" in fixmill("show", partial.id).stdout

    put_back()
    fixmill("build")
    assert only_task(fixmill) == partial
    fix_if_absent = "test -e assets/video.bin || git cat-file -e HEAD:assets || sed -i 's/- /+ /' sums.sh"
    assert fixmill.attempt(fix_if_absent)["verdict"] == "pass"

    fixmill("validate", "--again")
    whole = only_task(fixmill)
    assert "missing_files" not in whole.flags and whole.prompt_hash != partial.prompt_hash

    put_back = lose(repo, "HEAD:assets/video.bin")
    assert "lacks assets/video.bin" in fixmill.refusal("run", "--agent", "gold")
    fixmill("build")
    assert only_task(fixmill) == whole
    put_back()
    assert fixmill.attempt("sed -i 's/- /+ /' sums.sh")["verdict"] == "pass"


def test_a_task_that_failed_without_a_file_is_tried_again_when_it_arrives(repo, any_sandbox):
    needs_it = shell_test('check size "$(size assets/video.bin)" 6000')
    code = f"{repo.read('sums.sh')}size() {{ wc -c <$1; }}\n"
    repo.commit("Measure files", {"sums.sh": code, "tests/size.sh": needs_it})
    fixmill = bench_with(RECIPE, repo, any_sandbox)
    fixmill("mine", "--commit", "HEAD")
    put_back = lose(repo, "HEAD:tests/size.sh")
    assert "lacks tests/size.sh" in fixmill("validate", code=3).stderr
    assert only_task(fixmill).standing[1].code == "missing_objects"
    put_back()

    put_back = lose(repo, "HEAD:assets/video.bin")
    fixmill("validate", code=3)
    status, reason = only_task(fixmill).standing
    assert (status, reason.detail) == ("candidate", "the clone lacks assets/video.bin, which its tests need")
    put_back()
    fixmill("validate")
    assert only_task(fixmill).is_gradable


@pytest.mark.parametrize(
    ("log", "missed"),
    [
        ("ModuleNotFoundError: No module named 'shop.data.places'", "shop/data/places.py"),
        ('Failed to resolve import "./logo.svg" from "App.tsx"', "web/logo.svg"),
        ("No module named 'marketplaces'\nLoaded logo.svg", None),
    ],
)
def test_a_log_shows_which_missing_file_was_needed(log, missed):
    assert missed_file(log, ["shop/data/places.py", "web/logo.svg"]) == missed
