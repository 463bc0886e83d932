"""What the Zulip corpus says of Zulip's files and layers."""

import pytest

from corpus.proving.past import Ancestry
from corpus.rules import split_rules
from corpus.zulip import zulip_manifest
from env_recipes.custom.provision import BASE, commits_to_provision, next_provision_repair, starting_commits
from env_recipes.errors import BuildFailed
from env_recipes.recipe import BuildProblem
from mining.repository import Repository
from tests.support.repos import Repo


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
            if (rung := next_provision_repair(repairs, trouble)) is None:
                return None
            repairs.append(rung)
        return commits_to_provision(pasts[4], layers, repairs)

    stale, broken = BuildProblem("tests", ""), BuildProblem("build", "", "provision")
    assert (after(), after(stale)) == ((commits[1], commits[3]), (commits[1], commits[3], BASE))
    assert after(broken) == after(stale, broken) == (BASE,)
    assert after(stale, stale) is after(broken, stale) is after(BuildProblem("no_flip", "")) is None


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
