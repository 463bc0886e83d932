"""Input past a stated limit gets a reason. Small limits stand in for the real ones."""

import pytest

from corpus.rules import SplitSettings, split_rules
from mining.errors import BadSource
from mining.fix import Fix
from mining.miner import Miner
from mining.repository import Repository
from mining.sealed import SealedCheckout
from mining.settings import MineSettings
from tests.support.repos import Repo

FIX = {"a.py": "x = 2\n", "test_a.py": "def test_a(): pass\n"}


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path / "project")
    repo.commit("Start", {"a.py": "x = 1\n"})
    return repo


def miner(repo):
    return Miner(Repository(repo.path), MineSettings(), split_rules(SplitSettings()), None)


def reason_for_the_last(repo):
    *_, decision = miner(repo).mine().values()
    return decision.rejection if isinstance(decision, Fix) else decision


def lose(repo, name):
    """Keep a loose object's header and spoil the rest, so that loading it fails."""
    digits = repo.git("rev-parse", name)
    path = repo.path / ".git" / "objects" / digits[:2] / digits[2:]
    path.chmod(0o644)
    path.write_bytes(path.read_bytes()[:-200])
    return digits


def noise(lines):
    return "".join(f"{line**7 % 1_000_003}\n" for line in range(lines))


def test_a_fix_with_a_huge_file_is_rejected_without_loading_it(repo, monkeypatch):
    monkeypatch.setattr("mining.change.MOST_CHANGED_BYTES", 10_000)
    repo.commit("Fixes #1", FIX | {"big.py": noise(5000)})
    blob = lose(repo, "HEAD:big.py")
    reason = reason_for_the_last(repo)
    assert reason.code == "too_large"
    assert "the limit is 10,000; the largest is big.py" in reason.detail
    assert Repository(repo.path).has_object(blob[:8])


def test_a_fix_with_too_many_lines_to_compare_is_rejected(repo, monkeypatch):
    monkeypatch.setattr("mining.change.MOST_COMPARED_LINES", 100)
    repo.commit("Fixes #1", FIX | {"long.py": "\n" * 99})
    assert reason_for_the_last(repo) is None
    repo.commit("Fixes #2", {"long.py": "\n" * 101, "test_b.py": "pass\n"})
    assert "hold over 100 lines" in reason_for_the_last(repo).detail


def test_a_fix_to_too_many_files_is_rejected_before_they_are_all_listed(repo, monkeypatch):
    monkeypatch.setattr("mining.change.MOST_CHANGED_FILES", 5)
    repo.commit(
        "Fixes #1", {f"docs/{page}.md": "text" for page in range(20)} | {"src/a.py": "", "tests/a.py": ""}
    )
    assert "over 5 files" in reason_for_the_last(repo).detail
    chosen = miner(repo).take("HEAD")
    assert (chosen.rejection.code, len(chosen.paths)) == ("too_large", 6)


def test_a_huge_base_is_refused_without_loading_it_until_the_file_is_hidden(repo, monkeypatch, tmp_path):
    monkeypatch.setattr("mining.sealed.MOST_FILE_BYTES", 10_000)
    repo.commit("Add data", {"data/big.csv": noise(5000)})
    lose(repo, "HEAD:data/big.csv")
    base = Repository(repo.path).tree("HEAD")
    assert "data/big.csv" in base
    with pytest.raises(BadSource, match=r"holds data/big.csv, .* limit is 10,000; .* `hide` under"):
        SealedCheckout(base, None).write_archive(tmp_path / "base.tar")

    rest = base.without(["data/big.csv"])
    SealedCheckout(rest, None).write_archive(tmp_path / "base.tar")
    monkeypatch.setattr("mining.sealed.MOST_CHECKOUT_BYTES", 5)
    assert "6 bytes, and the limit is 5 (its largest file is a.py)" in SealedCheckout(rest, None).excess


def test_of_a_long_message_only_the_subject_is_read(repo, monkeypatch):
    monkeypatch.setattr("mining.repository.MOST_MESSAGE_BYTES", 100)
    repo.commit(f"Mend it\n\n{noise(50)}\nFixes #1", FIX)
    assert reason_for_the_last(repo).code == "long_message"
    assert miner(repo).take("HEAD").messages() == ["Mend it"]
    repo.commit(f"Fixes #2\n\n{noise(50)}", {"a.py": "x = 3\n", "test_b.py": "pass\n"})
    assert reason_for_the_last(repo) is None


@pytest.mark.parametrize("later_commits", [0, 1])
def test_a_huge_commit_is_refused_without_loading_it(repo, monkeypatch, later_commits):
    monkeypatch.setattr("mining.repository.MOST_COMMIT_BYTES", 10_000)
    huge = repo.commit(noise(5000))
    for _ in range(later_commits):
        repo.commit("Go on")
    lose(repo, huge)
    with pytest.raises(BadSource, match=f"{huge} has a message of .* --branch"):
        miner(repo).mine()
