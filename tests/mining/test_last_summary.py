"""`fixmill mine` prints its last summary again only while mining would print the same."""

import json
import shutil
import subprocess
import sys

import pytest
from click.testing import CliRunner

from fixmill.bench import Bench
from fixmill.cli.main import cli
from fixmill.progress import Progress
from fixmill.stages import mine as stage
from mining.reason import Reason
from tests.support.repos import Repo, write_issues


class Setup:
    def __init__(self, folder, monkeypatch):
        self.repo, self.bench, self.minings = Repo(folder / "project"), folder / "bench", []
        self.repo.commit("Start", {"a.py": "x = 0\n"})
        self.fix(1), self.fix(2)
        self.issues = write_issues(folder / "issues.json", {1: "It gives nought."})
        self.bench.mkdir()
        self.set("")
        monkeypatch.setenv("FIXMILL_CACHE", str(folder / "cache"))
        mine = stage.mine
        monkeypatch.setattr(stage, "mine", lambda *given: self.minings.append(given) or mine(*given))

    def fix(self, number):
        self.repo.commit(f"Fixes #{number}", {"a.py": f"x = {number}\n", "test_a.py": f"y = {number}\n"})

    def set(self, more, repository=None):
        settings = f"repository = '{repository or self.repo.path}'\n[statement]\nissues = '{self.issues}'\n"
        (self.bench / "fixmill.toml").write_text(settings + more)

    def mine(self, *options, code=0):
        """What it printed, and whether it mined."""
        self.minings.clear()
        done = CliRunner().invoke(cli, ["-C", str(self.bench), "mine", *options])
        assert done.exit_code == code, done.output
        return done.output, bool(self.minings)

    @property
    def task_folder(self):
        return min((self.bench / "tasks").iterdir())


@pytest.fixture
def setup(tmp_path, monkeypatch):
    return Setup(tmp_path, monkeypatch)


def reject_a_task(setup):
    rejection = Reason("too_large", "it is")
    Bench(setup.bench).store.update(setup.task_folder.name, lambda task: task.but(mining_rejection=rejection))


CHANGES = {
    "a new commit": lambda setup: setup.fix(3),
    "a new remote": lambda setup: setup.repo.git("remote", "add", "origin", "https://example.com/a/b"),
    "a setting": lambda setup: setup.set("[mine]\nmax_files = 3\n"),
    "the issues": lambda setup: write_issues(setup.issues, {1: "It gives naught."}),
    "a changed task": reject_a_task,
    "a deleted task": lambda setup: shutil.rmtree(setup.task_folder),
    "deleted counts": lambda setup: (setup.bench / "mining.json").unlink(),
    "deleted logs": lambda setup: shutil.rmtree(setup.bench / "logs"),
    "a damaged note": lambda setup: next(setup.bench.parent.rglob("summary.json")).write_text("[1"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_any_change_makes_it_mine_once_more(setup, change):
    text, _ = setup.mine()
    assert setup.mine() == (text, False)
    CHANGES[change](setup)
    text, has_mined = setup.mine()
    assert has_mined
    assert f"{3 if change == 'a new commit' else 2}  fixes" in text
    assert setup.mine() == (text, False)


def test_options_are_part_of_what_was_asked(setup):
    setup.mine()
    assert json.loads(setup.mine("--json")[0])["listed"] == 2
    for options in (["--limit", "1"], ["--commit", "HEAD"], ["--commit", "HEAD"]):
        assert setup.mine(*options)[1]


def test_an_export_in_another_home_is_read(setup, tmp_path, monkeypatch):
    setup.issues = "~/issues.json"
    setup.set("")
    for name in ("one", "two"):
        (home := tmp_path / name).mkdir()
        write_issues(home / "issues.json", {2: f"It gives {name}."})
        monkeypatch.setenv("HOME", str(home))
        setup.mine()
        texts = [task.statement.text for task in Bench(setup.bench).store.all() if task.statement]
        assert [text.split()[-1] for text in texts] == [f"{name}."]


def test_a_summary_that_cannot_be_kept_is_still_printed(setup):
    text, _ = setup.mine()
    (note := next(setup.bench.parent.rglob("summary.json"))).unlink()
    note.mkdir()
    assert setup.mine() == (text, True)


def test_a_url_is_fetched_each_time(setup):
    setup.set("", repository=f"file://{setup.repo.path}")
    setup.mine()
    setup.fix(3)
    assert "3  fixes" in setup.mine()[0]


def test_a_commit_that_git_has_since_removed_makes_it_mine(setup):
    setup.mine()
    setup.repo.git("reset", "--hard", "HEAD~")
    setup.mine()
    assert not setup.mine()[1]
    setup.repo.git("reflog", "expire", "--expire=now", "--all")
    setup.repo.git("gc", "--quiet", "--prune=now")
    assert setup.mine()[1]


def test_a_task_that_is_deleted_as_mining_ends_comes_back(setup, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("fixmill.config_file.remember_issues", lambda *_: shutil.rmtree(setup.task_folder))
        assert "1  fixes" in setup.mine()[0]
    assert "2  fixes" in setup.mine()[0]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda setup: (setup.task_folder / "task.json").write_text("{"), "cannot be read"),
        (lambda setup: setup.set("[mine"), "is not valid TOML"),
        (lambda setup: shutil.rmtree(setup.repo.path), "If the clone has moved"),
        (lambda setup: setup.issues.unlink(), "issues.json"),
    ],
)
def test_damage_is_reported_and_not_hidden_by_the_summary(setup, damage, message):
    setup.mine()
    damage(setup)
    assert message in setup.mine(code=2)[0]


def test_printing_it_again_loads_no_model(setup):
    script = (
        "import sys, fixmill.cli.main as m; m.cli(standalone_mode=False); print('pydantic' in sys.modules)"
    )
    command = [sys.executable, "-c", script, "-C", setup.bench, "mine"]
    first, second = (subprocess.check_output(command, text=True).splitlines() for _ in range(2))
    assert (first.pop(), second.pop(), second) == ("True", "False", first)


def test_the_tasks_that_mining_remembers_are_those_on_disk(setup):
    (setup.bench / "fixmill.toml").write_text(f"repository = '{setup.repo.path}'\n")
    stage.mine(bench := Bench(setup.bench), (), Progress())
    reject_a_task(setup)
    assert bench.store.all() == Bench(setup.bench).store.all()
    assert sorted(bool(task.mining_rejection) for task in bench.store.all()) == [False, True]
