"""`fixmill add`, and `export corpus`."""

import json
import tomllib
from importlib.resources import files

import pytest

from corpus.errors import BadBench
from corpus.manifests.manifest import parse_manifest
from corpus.proving.past import Ancestry
from corpus.rules import split_rules
from corpus.zulip import zulip_manifest
from env_recipes.errors import BuildFailed
from env_recipes.own.provision import BASE, commits_to_provision, next_rung, starting_commits
from env_recipes.own.settings import RecipeSettings
from env_recipes.recipe import Trouble
from fixmill.config_file import as_toml
from mining.repository import Repository
from tests.ecosystems.test_own_recipes import FIX, SHELL_RECIPE, bench_with, shell_project
from tests.support.cli import Fixmill
from tests.support.repos import Repo, write_issues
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


def test_a_layer_starts_from_the_commit_that_began_its_state(tmp_path):
    repo, layers = Repo(tmp_path / "zulip"), zulip_manifest().settings.recipes[0].provision.layers
    versions = ["(369, 0)", "(370, 0)", "(370, 0)  # reworded", "(371, 0)", "(371, 0)", "(370, 0)"]
    commits = [
        repo.commit("Change", {"version.py": f"API_FEATURE_LEVEL = {level}\nPROVISION_VERSION = {version}\n"})
        for level, version in enumerate(versions)
    ]
    commits.append(repo.commit("Pin", {"requirements/dev.txt": "django==5\n"}))
    pasts = [Ancestry(Repository(repo.path), commit) for commit in commits]
    starts = [[commits.index(commit) for commit in starting_commits(past, layers)] for past in pasts]
    assert starts == [[0, 0], [1, 1], [1, 1], [1, 3], [1, 3], [1, 5], [1, 6]]
    with pytest.raises(BuildFailed):
        pasts[2].checkout(commits[3])

    def after(*troubles):
        repairs = []
        for trouble in troubles:
            if (rung := next_rung(repairs, trouble)) is None:
                return None
            repairs.append(rung)
        return commits_to_provision(pasts[4], layers, repairs)

    stale, broken = Trouble("tests", ""), Trouble("build", "", "provision")
    assert (after(), after(stale)) == ((commits[1], commits[3]), (commits[1], commits[3], BASE))
    assert after(broken) == after(stale, broken) == (BASE,)
    assert after(stale, stale) is after(broken, stale) is after(Trouble("no_flip", "")) is None


@pytest.mark.parametrize(
    ("role", "paths"),
    [
        ("test", "tools/test-backend tools/lib/test_script.py tools/webpack zerver/lib/test_classes.py"),
        ("test", "zproject/test_extra_settings.py web/tests/lib/index.cjs zerver/tests/fixtures/a.json"),
        ("test", "zerver/webhooks/github/tests.py zerver/webhooks/github/fixtures/a.json .venv var/a/b"),
        (
            "code",
            "zerver/webhooks/github/view.py web/src/a.ts tools/setup/lang.json zerver/openapi/zulip.yaml",
        ),
    ],
)
def test_zulips_files_have_their_roles(role, paths):
    rules = split_rules(zulip_manifest().settings.split)
    assert set(map(rules.role, paths.split())) == {role}
