"""`fixmill add`."""

import json
import tomllib

import pytest

from corpus.errors import BadBench
from corpus.manifests.manifest import parse_manifest
from corpus.zulip import zulip_manifest
from env_recipes.custom.settings import RecipeSettings
from tests.support.cli import Fixmill
from tests.support.repos import write_issues
from tests.trackers import shapes, story
from tests.trackers.conftest import github, serve  # noqa: F401
from tests.zulip.stand_in import ISSUES, StandIn

URL = "https://github.com/zulip/zulip.git"


@pytest.fixture(scope="module")
def zulip(tmp_path_factory):
    return StandIn(tmp_path_factory.mktemp("stand-in") / "zulip")


@pytest.fixture
def fixmill(tmp_path, zulip):
    """To it, Zulip's URL is the stand-in's folder."""
    rewrite = {"COUNT": "1", "KEY_0": f"url.{zulip.repo.path}.insteadOf", "VALUE_0": URL}
    variables = {f"GIT_CONFIG_{name}": value for name, value in rewrite.items()}
    return Fixmill(tmp_path / "bench", FIXMILL_CACHE=str(tmp_path / "cache"), **variables)


@pytest.fixture
def issues(tmp_path):
    return "--issues", write_issues(tmp_path / "issues.json", ISSUES)


def saved(folder, manifest):
    (folder / "corpus.json").write_text(json.dumps(manifest))
    return folder / "corpus.json"


def test_the_bundled_corpus_is_listed_with_no_bench_and_says_what_it_is(fixmill):
    done = fixmill("add", "zulip", "--list", "--json")
    rows = json.loads(done.stdout)
    assert (len(rows), sum(row["common_set"] for row in rows)) == (120, 107)
    assert (
        "not yet been run against Zulip itself" in done.stderr and "not comparable with zbench" in done.stderr
    )
    web = [row for row in rows if row["language"] == "web" and row["common_set"]]
    assert (
        fixmill.json("add", "zulip", "--list", "--language", "typescript", "--common", "--limit", 3)
        == web[:3]
    )
    named = ("--task", rows[0]["id"], "--task", rows[5]["issue"], "--task", rows[9]["fix_commit"][:7])
    assert fixmill.json("add", "zulip", "--list", *named) == [rows[0], rows[5], rows[9]]
    assert "python, web" in fixmill.refusal("add", "zulip", "--list", "--language", "go")
    assert not fixmill.bench.exists()


def test_with_no_clone_one_is_made_and_a_commit_that_it_lacks_is_named(fixmill, issues):
    (row,) = fixmill.json("add", "zulip", "--list", "--limit", 1)
    message = fixmill.refusal("add", "zulip", "--limit", 1, *issues)
    assert f"{URL} lacks" in message and row["fix_commit"] in message
    assert not fixmill.bench.exists()


def test_tasks_arrive_as_candidates_and_the_profile_mines_newer_ones(fixmill, zulip, issues, tmp_path):
    manifest = zulip.manifest()
    manifest["tasks"] = [*zulip.entries, {"fix_commit": "a" * 40, "base_commit": zulip.first}]
    path = saved(tmp_path, manifest)
    first = fixmill.json("add", path, *issues, "--yes", "--language", "web")
    second = fixmill.json("add", path)
    assert (first["added"], second["added"], second["known"], list(second["missing"])) == (
        1,
        1,
        1,
        ["a" * 40],
    )
    settings = tomllib.loads((fixmill.bench / "fixmill.toml").read_text())
    assert tuple(RecipeSettings(**each) for each in settings["recipes"]) == zulip_manifest().settings.recipes
    assert (settings["repository"], settings["tracker"]) == (URL, {"project": "zulip/zulip"})

    fixmill("mine")
    tasks = fixmill.tasks()
    assert {issue: task["status"] for issue, task in tasks.items()} == dict.fromkeys(ISSUES, "candidate")
    assert all(ISSUES[issue] in task["statement"] for issue, task in tasks.items())
    assert tasks[101]["code_files"] == ["zerver/lib/topics.py", "zerver/migrations/0002.sql"]
    assert [task["id"] for task in fixmill.json("tasks", "--tag", "common-set")] == [tasks[102]["id"]]


def test_statements_come_from_github_and_its_rate_limit_is_waited_out(github, zulip, tmp_path, monkeypatch):  # noqa: F811
    monkeypatch.delenv("GITHUB_TOKEN")
    github.is_private = False
    github.issues = {issue: shapes.github_issue(number=issue, body=text) for issue, text in ISSUES.items()}
    manifest = zulip.manifest()
    manifest["settings"]["tracker"] |= {"url": github.url, "project": story.PROJECT}
    manifest["tasks"] = [zulip.entries[0], zulip.entries[1] | {"issues": list(range(102, 140))}]
    github.faults = [None, None, github.throttled(None, github.now)]
    fixmill = Fixmill(tmp_path / "bench")
    done = fixmill("add", saved(tmp_path, manifest), "--repo", zulip.repo.path, "--yes")
    said = done.stderr
    assert "rate limit is reached. A token in GITHUB_TOKEN raises it. Waiting 1 s." in said
    assert "39 issues take 1 to 2 hours" in said
    assert "no issue text for 1 task" in done.stdout
    assert ISSUES[101] in fixmill.tasks()[101]["statement"]


def test_a_strangers_commands_are_shown_and_need_a_yes(fixmill, zulip, tmp_path):
    manifest = zulip.manifest()
    manifest["settings"]["recipes"][0] |= {"install_secrets": ["DEPLOY_KEY"], "build": "make \x1b[2J"}
    message = fixmill.refusal("add", saved(tmp_path, manifest))
    for shown in (
        "tools/provision",
        f"clone {URL}",
        "as root",
        "the values of DEPLOY_KEY",
        "token to github",
    ):
        assert shown in message
    assert "\x1b" not in message
    assert not fixmill.bench.exists() and not list((tmp_path / "cache").glob("mirrors/*"))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"kind": "other"}, "not a corpus manifest"),
        ({"version": 2}, "newer fixmill"),
        ({"name": "../up"}, "name: String should match"),
        ({"repository": "file:///etc"}, "https or ssh URL"),
        ({"repository": "https://me:hunter2@example.com/a.git"}, "no password"),
        ({"settings": {"tracker": {"kind": "os:system"}}}, "one of github, gitlab, jira"),
        ({"settings": {"tracker": {"token_env": "HOME"}}}, "may not choose"),
        ({"settings": {"statement": {"issues": "/etc/passwd"}}}, "statement.issues: Extra inputs"),
        ({"settings": {"agents": {}}}, "agents: Extra inputs"),
        ({"tasks": [{"fix_commit": "HEAD", "base_commit": "HEAD~"}]}, "whole hash"),
        ({"tasks": [{"fix_commit": "a" * 40, "base_commit": "b" * 40}] * 2}, "listed twice"),
    ],
)
def test_a_manifest_is_checked(zulip, change, message):
    with pytest.raises(BadBench, match=message):
        parse_manifest(json.dumps(zulip.manifest() | change), "It")


def test_a_base_that_comes_after_its_fix_is_refused(fixmill, zulip, issues, tmp_path):
    backwards = {"fix_commit": zulip.first, "base_commit": zulip.upgrade}
    path = saved(tmp_path, zulip.manifest() | {"tasks": [backwards]})
    assert "does not come before" in fixmill.refusal("add", path, "--repo", zulip.repo.path, *issues, "--yes")
