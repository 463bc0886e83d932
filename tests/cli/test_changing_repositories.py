"""A bench outlasts rebases, garbage collection, power cuts and a second user."""

import os
import subprocess

import pytest

from corpus.stored_files import write_changes
from fixmill.bench import Bench
from mining.files import File
from tests.support.cli import Fixmill
from tests.support.shell_project import CODE, FIX, SHELL_RECIPE, bench_with, shell_project, shell_test

RECIPE = f'{SHELL_RECIPE}test = "sh {{file}}"'


def collect_garbage(repo):
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "-q", "--prune=now")


def rebase(repo, onto_files=None):
    """Every commit gets a new hash. With files, the fix also gets another base."""
    repo.commit("Later")
    repo.git("reset", "-q", "--hard", "HEAD~")
    if onto_files:
        fix = repo.git("rev-parse", "HEAD")
        repo.git("reset", "-q", "--hard", "HEAD~")
        repo.commit("Other work", onto_files)
        repo.git("cherry-pick", fix)
    else:
        repo.git("rebase", "-q", "--root", "--force-rebase")
    (repo.path / ".git/ORIG_HEAD").unlink()


@pytest.mark.parametrize("is_collected", [False, True])
def test_a_rebased_fix_stays_one_task_with_its_attempts(tmp_path, any_sandbox, is_collected):
    fixmill = bench_with(RECIPE, repo := shell_project(tmp_path), any_sandbox)
    fixmill("build")
    fixmill.attempt(FIX)
    (before,) = fixmill.json("tasks")
    rebase(repo)
    if is_collected:
        collect_garbage(repo)
    fixmill("mine")
    moved = {"fix_commit": repo.git("rev-parse", "HEAD"), "base_commit": repo.git("rev-parse", "HEAD~")}
    assert moved["fix_commit"] != before["fix_commit"] and fixmill.json("tasks") == [before | moved]
    assert [each["left_out"] for each in fixmill.json("attempts")] == [None]
    assert fixmill.attempt(FIX)["verdict"] == "pass"


def test_a_fix_with_a_new_base_keeps_its_old_one_until_that_is_gone(tmp_path, any_sandbox):
    fixmill = bench_with(RECIPE, repo := shell_project(tmp_path), any_sandbox)
    fixmill("build")
    fixmill.attempt(FIX)
    before = fixmill.json("tasks")
    rebase(repo, {"other.sh": ":"})
    fixmill("mine")
    assert fixmill.json("tasks") == before

    collect_garbage(repo)
    assert f"lacks the commits of {before[0]['id']}" in fixmill.refusal("run", "--agent", "gold")
    fixmill("build")
    (task,) = fixmill.json("tasks")
    assert (task["id"], task["status"]) == (before[0]["id"], "validated")
    assert [each["left_out"] for each in fixmill.json("attempts")] == ["prompt_changed"]


def test_a_task_whose_commits_are_gone_is_named_and_passed_over(tmp_path, any_sandbox):
    fixmill = bench_with(RECIPE, repo := shell_project(tmp_path), any_sandbox)
    code = CODE.replace("- ", "+ ") + "triple() { echo $(($1 * 3)); }\n"
    lost = repo.commit(
        "Fixes #2", {"sums.sh": code, "tests/triple.sh": shell_test('check a "$(triple 1)" 3')}
    )
    fixmill("build")
    repo.git("reset", "-q", "--hard", "HEAD~")
    (repo.path / ".git/ORIG_HEAD").unlink()
    collect_garbage(repo)
    for command in (("run", "--agent", "gold", "--include-held"), ("validate",), ("regrade",)):
        said = fixmill(*command).stderr
        assert (f"{lost[:10]}, which are passed over" in said) == (command != ("regrade",))
    assert [each["verdict"] for each in fixmill.json("attempts")] == ["pass"]


def test_a_like_change_later_in_the_history_is_another_task(tmp_path):
    repo = shell_project(tmp_path)
    for number in (1, 2):
        repo.commit(
            "Fixes #2", {"limit.sh": f"LIMIT={number}\n", "tests/limit.sh": f"[ $LIMIT = {number} ]\n"}
        )
    fixmill = Fixmill(tmp_path / "bench")
    fixmill("init", repo.path)
    fixmill("mine", "--limit", 1)
    repo.commit("Fixes #2", {"limit.sh": "LIMIT=3\n", "tests/limit.sh": "[ $LIMIT = 3 ]\n"})
    fixmill("mine", "--limit", 1)
    assert len(fixmill.json("tasks")) == 2


def test_users_with_a_cache_each_share_the_locks_and_git_sees_none(tmp_path, monkeypatch):
    Fixmill(tmp_path / "bench")("init", shell_project(tmp_path).path)
    with Bench(tmp_path / "bench").store.lock("run-1"):
        monkeypatch.setenv("FIXMILL_CACHE", str(tmp_path / "other cache"))
        with pytest.raises(TimeoutError):
            Bench(tmp_path / "bench").store.lock("run-1").acquire(timeout=0)
        listing = "git init -q && git status --porcelain --untracked-files=all"
        assert b"lock" not in subprocess.check_output(listing, shell=True, cwd=tmp_path / "bench")


def test_a_candidate_that_a_power_cut_left_empty_is_mined_again(tmp_path):
    fixmill = Fixmill(tmp_path / "bench")
    fixmill("init", shell_project(tmp_path).path)
    fixmill("mine")
    before = fixmill.json("tasks")
    next(fixmill.bench.glob("tasks/*/task.json")).write_bytes(b"")
    fixmill("mine")
    assert fixmill.json("tasks") == before


def test_a_submissions_files_are_on_the_disk_before_the_list_that_makes_them_count(tmp_path, monkeypatch):
    synced = []
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.append(os.fstat(descriptor).st_ino))
    write_changes(tmp_path, {"a": (file := File(b"text"))})
    assert synced == [(tmp_path / name).stat().st_ino for name in (file.entry.blob, "files.json", ".")]


def test_an_export_of_no_issues_gets_a_warning(tmp_path):
    (tmp_path / "issues.csv").write_text("Number,Title,Body\n")
    fixmill = Fixmill(tmp_path / "bench")
    fixmill("init", shell_project(tmp_path).path)
    assert "issues.csv holds no issues" in fixmill("mine", "--issues", tmp_path / "issues.csv").stderr
