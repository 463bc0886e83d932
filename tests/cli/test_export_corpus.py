"""`export corpus`, and adding what it wrote."""

import tomllib
from importlib.resources import files

import pytest

from fixmill.config_file import as_toml
from tests.support.cli import Fixmill
from tests.support.shell_project import FIX, SHELL_RECIPE, bench_with, shell_project


@pytest.mark.parametrize("text", ["a\nb\n", "\na'", "'''\n[agents.x]\n", 'say "\\n"', "a\r\n\x1b", "it's \\"])
def test_a_script_is_written_as_the_same_text(text):
    tables = {"recipes": [{"build": text, "variables": {"A.B": text}}]}
    assert tomllib.loads(as_toml(tables)) == tables


def test_a_bench_survives_export_and_add(tmp_path, any_sandbox):
    repo = shell_project(tmp_path)
    repo.git("remote", "add", "origin", "https://me:hunter2@example.com/team/project.git")
    ours = bench_with(f'{SHELL_RECIPE}test = "sh {{file}}"', repo, any_sandbox)
    ours("mine")
    assert "not proved yet" in ours.refusal("export", "corpus", tmp_path / "corpus.json")
    ours("validate")
    ours("export", "corpus", tmp_path / "corpus.json")
    text = (tmp_path / "corpus.json").read_text()
    assert not [secret for secret in ("hunter2", "$1", "comes out wrong", str(tmp_path)) if secret in text]

    theirs = Fixmill(tmp_path / "theirs")
    options = ("--repo", repo.path, "--issues", tmp_path / "issues.json", "--sandbox", any_sandbox, "--yes")
    theirs("add", tmp_path / "corpus.json", *options)
    assert "agree with 1 of 1 task" in theirs("validate").stderr
    same = ("id", "base_commit", "status", "statement", "fail_to_pass", "pass_to_pass", "flags")
    assert [theirs.tasks()[1][name] for name in same] == [ours.tasks()[1][name] for name in same]
    assert theirs.attempt(FIX)["verdict"] == "pass"


def test_a_dockerfile_travels_and_a_hand_written_task_does_not(tmp_path, any_sandbox):
    repo = shell_project(tmp_path)
    ours = bench_with('[[recipes]]\ndockerfile = "../Dockerfile"', repo, any_sandbox)
    (tmp_path / "Dockerfile").write_text("FROM debian:bookworm-slim\n")
    ours("mine")
    ours("import", "yaml", files("corpus.imports") / "example.yaml")
    said = ours("export", "corpus", tmp_path, "--status", "candidate").stderr
    assert "Left out 1 task: imported or hand-written" in said

    theirs = Fixmill(tmp_path / "other" / "bench")
    assert theirs.json("add", tmp_path, "--repo", repo.path, "--yes")["added"] == 1
    settings = tomllib.loads((theirs.bench / "fixmill.toml").read_text())
    assert (theirs.bench / settings["recipes"][0]["dockerfile"]).read_text() == "FROM debian:bookworm-slim\n"
    assert settings["sandbox"]["name"] == "docker"
