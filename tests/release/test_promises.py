"""Programs that were written against a release keep working, and what was stored with it opens whole."""

import json
import sqlite3
from contextlib import closing

import pytest

from fixmill.bench import Bench
from harness.evidence import stored_submission
from tests.release import interface
from tests.release.stored_bench import HERE, opened


@pytest.fixture(params=sorted(HERE.glob("format-*")), ids=lambda path: path.name)
def stored(request):
    return request.param


def holds(now, then):
    """Fields may have been added."""
    if isinstance(then, dict):
        return isinstance(now, dict) and all(key in now and holds(now[key], then[key]) for key in then)
    if isinstance(then, list):
        return isinstance(now, list) and len(now) == len(then) and all(map(holds, now, then))
    return now == (pytest.approx(then) if isinstance(then, float) else then)


def test_the_record_has_every_command_name_setting_route_and_column_and_none_is_gone():
    promised, present = (
        {line for line in interface.recorded() if line[:5] != "json "},
        {*interface.in_the_code()},
    )
    assert promised - present == set()
    assert present - promised == set(), "python -m tests.release.interface"


def test_no_json_field_is_gone(tmp_path, any_sandbox):
    promised = {line for line in interface.recorded() if line.startswith("json ")}
    assert promised - set(interface.json_fields(tmp_path)) == set()


def test_a_stored_bench_opens_whole(stored, tmp_path):
    fixmill = opened(stored, tmp_path)
    for command, then in json.loads((stored / "listings.json").read_text()).items():
        assert holds(fixmill.json(command), then), command
    store = Bench(fixmill.bench).store
    assert all(store.split(task).gold for task in store.all())
    attempts = fixmill.json("attempts", "--agent", "loop")
    assert all(stored_submission(fixmill.bench / each["evidence"]).changes for each in attempts)
    fixmill("export", "atif", tmp_path / "transcripts")
    assert len(list((tmp_path / "transcripts").rglob("*.json"))) >= len(attempts) > 0


def test_its_submissions_get_the_same_verdicts_again(stored, tmp_path, any_sandbox):
    regraded = opened(stored, tmp_path).json("regrade", "--sandbox", any_sandbox)
    assert len(regraded) > 5 and all(row["verdict"] == row["was"] for row in regraded)


@pytest.mark.parametrize("part", ["fixmill.toml", "tasks/written/task.json", "results.db"])
def test_a_bench_of_a_newer_format_is_refused_and_left_untouched(tmp_path, part):
    fixmill = opened(HERE / "format-1", tmp_path)
    path = fixmill.bench / part
    if part == "results.db":
        with closing(sqlite3.connect(path)) as database:
            database.execute("pragma user_version = 99")
    else:
        path.write_text(
            path.read_text().replace("format = 1", "format = 99").replace('"format": 1', '"format": 99')
        )

    def files():
        return {path: path.read_bytes() for path in fixmill.bench.rglob("*") if path.is_file()}

    before = files()
    assert "newer fixmill" in fixmill.refusal("report")
    assert files() == before
