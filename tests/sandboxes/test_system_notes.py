"""A search of the host's system is reused only while nothing that it saw has changed."""

import time

import pytest

from env_recipes.sandboxes.bubblewrap import system_notes
from env_recipes.sandboxes.bubblewrap.system_notes import SEEN, SystemNotes


@pytest.fixture
def system(tmp_path, monkeypatch):
    monkeypatch.setattr(system_notes, "_SETTLED_NANOSECONDS", 0)
    (tmp_path / "usr/lib").mkdir(parents=True)
    (tmp_path / "usr/lib/old.jar").write_text("")
    return tmp_path / "usr"


def searches(system, hidden=()):
    """Whether a new process would have to search."""
    made = []

    def search():
        made.append(True)
        return {SEEN: [str(system), str(system / "lib"), str(system / "lib/old.jar")]}

    time.sleep(0.02)  # Longer than the kernel's tick, by which files are timed.
    SystemNotes(system.parent / "notes", [str(system)], hidden).recall("copies", search)
    return bool(made)


@pytest.mark.parametrize("path", ["lib/new.py", "lib/old.jar"])
def test_a_new_file_or_a_changed_archive_is_searched_for_again(system, path):
    assert (searches(system), searches(system)) == (True, False)
    (system / path).write_text("a later release")
    assert (searches(system), searches(system)) == (True, False)


def test_a_search_with_other_folders_hidden_is_not_reused(system):
    assert searches(system, ["/usr/share/bench"])
    assert searches(system)
