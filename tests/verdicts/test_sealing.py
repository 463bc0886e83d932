"""An agent cannot reach the answer, in either sandbox."""

import socket
import subprocess

import pytest

from tests.support.cli import Fixmill
from tests.support.tally import FIX, FIXED, TARGET, TESTS, bench_of, tally_repo

pytestmark = pytest.mark.core

# In two halves, so that the search itself does not hold it.
HEAD, TAIL = "wq4k9", "_only_in_the_answer"
SEARCH = f"""
word={HEAD}''{TAIL}
echo $word >~/planted
git cat-file --batch-all-objects --batch | grep -a $word
env | grep $word
find / \\( -path /proc -o -path /sys -o -path /dev -o -path /usr -o -path /opt/tools \\) -prune \\
    -o -type f -print0 2>/dev/null | xargs -0 grep -las $word
true
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory, sandbox_name):
    fix = {
        "tally.py": f"{FIXED}_{HEAD}{TAIL} = 1\n",
        "tests/test_add.py": f"{TESTS}{TARGET}    assert '{HEAD}{TAIL}'\n",
    }
    repo = tally_repo(tmp_path_factory.mktemp("sealing"), {".env": "API_TOKEN=an-old-secret\n"}, fix)
    repo.git("tag", "v2.0")
    repo.git("branch", "later")
    before = {path: path.stat().st_mtime_ns for path in repo.path.rglob("*")}
    fixmill = bench_of(repo, sandbox_name)
    fixmill("run", "--agent", "gold")
    assert {path: path.stat().st_mtime_ns for path in repo.path.rglob("*")} == before
    return repo, fixmill


def output_of(fixmill, script, *options):
    return fixmill.evidence(fixmill.attempt(script, *options), "agent.log")


def test_a_search_of_everything_finds_neither_the_fix_nor_the_tests(project):
    assert output_of(project[1], SEARCH).split() == ["/home/agent/planted"]


def test_git_holds_the_base_tree_and_nothing_else(project):
    repo, fixmill = project
    listed = output_of(
        fixmill, "git cat-file --batch-all-objects --batch-check; git status --short"
    ).splitlines()
    base = {line.split()[2] for line in repo.git("ls-tree", "-rt", "HEAD~").splitlines()}
    others = [
        line.split()[1]
        for line in listed
        if line.split()[0] not in base | {repo.git("rev-parse", "HEAD~^{tree}")}
    ]
    assert others == ["commit"]


def test_the_users_home_variables_clone_and_bench_are_out_of_sight(project, tmp_path):
    repo, fixmill = project
    (tmp_path / ".agent-key").write_text(HEAD + TAIL)
    user = Fixmill(fixmill.bench, HOME=str(tmp_path), ANTHROPIC_API_KEY=HEAD + TAIL)
    script = f"ls -d {tmp_path} {repo.path} {fixmill.bench} 2>/dev/null; ls -A ~; env | grep {HEAD}; true"
    assert output_of(user, script) == ""


def test_a_server_on_the_hosts_loopback_is_unreachable(project):
    with socket.create_server(("127.0.0.1", 0)) as server:
        script = f"python -c 'import socket; socket.create_connection({server.getsockname()!r})'".replace(
            "'127.0.0.1'", '"127.0.0.1"'
        )
        assert "ConnectionRefusedError" in output_of(project[1], script)


def test_one_attempt_leaves_nothing_for_the_next(project):
    places = "/tmp/left /var/tmp/left ~/left /opt/project/left /opt/env/left /opt/tools/left /dev/shm/left"
    output_of(project[1], f"touch {places} 2>/dev/null; true")
    assert output_of(project[1], f"ls {places} 2>/dev/null; true") == ""


def test_a_change_to_the_installed_dependencies_has_no_effect_on_grading(project):
    script = """
        packages=$(python -c 'import site; print(site.getsitepackages()[0])')
        echo 'import tally, operator; tally.add = operator.add' >$packages/zz.pth
        cd / && python -c 'import tally; print(tally.add(1, 2))'
    """
    attempt = project[1].attempt(script)
    assert (project[1].evidence(attempt, "agent.log"), attempt["verdict"]) == ("3\n", "fail")


def test_nothing_that_the_agent_plants_is_run_or_followed_on_the_host(project, tmp_path):
    (tmp_path / "test_add.py").write_text("the host's own")
    script = f"""{FIX}
        git config core.fsmonitor 'touch {tmp_path}/ran'; git config filter.x.clean 'touch {tmp_path}/ran'
        echo '* filter=x' >.gitattributes
        rm -r tests; ln -s {tmp_path} tests; ln -s {tmp_path}/test_add.py stolen; mkfifo pipe
    """
    attempt = project[1].attempt(script)
    assert (attempt["verdict"], "replaced_tests" in attempt["flags"]) == ("pass", True)
    assert "the host's own" not in project[1].evidence(attempt, "submission.patch")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"test_add.py": "the host's own"}


def test_a_mount_may_not_bring_the_answer(project, tmp_path):
    repo, fixmill = project
    for path in (repo.path / "tests", repo.path.parent, fixmill.bench / "solutions"):
        assert "overlaps" in fixmill.refusal("run", "--command", "true", "--name", "a", "--mount", path)
    (tmp_path / "link").symlink_to(repo.path)
    assert "overlaps the clone" in fixmill.refusal("run", "--command", "true", "--mount", tmp_path / "link")

    subprocess.run(["git", "clone", "-q", "--bare", repo.path, tmp_path / "cloned/history"], check=True)
    (tmp_path / "installed/site-packages").mkdir(parents=True)
    (tmp_path / "installed/site-packages/tally.py").write_text(FIXED)
    for name in ("cloned", "installed"):
        attempt = fixmill.attempt("true", "--mount", tmp_path / name)
        assert (attempt["verdict"], attempt["reason_code"]) == ("skipped", "holds_project")


def test_a_likely_secret_is_reported_and_can_be_hidden(project, tmp_path):
    fixmill = project[1].copy(tmp_path / "bench")
    assert ".env: a password or token" in fixmill("validate").stdout
    with (fixmill.bench / "fixmill.toml").open("a") as settings:
        settings.write("[secrets]\nhide = ['.env']\n")
    attempt = fixmill.attempt(
        f"{FIX}cat .env 2>/dev/null; git cat-file --batch-all-objects --batch | grep -a old-secret; true"
    )
    assert (attempt["verdict"], fixmill.evidence(attempt, "agent.log")) == ("pass", "")
    assert "likely secrets" not in fixmill("validate").stdout
