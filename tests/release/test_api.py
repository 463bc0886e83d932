"""`import fixmill`, on the stored bench."""

import pytest

import fixmill
from tests.release.stored_bench import HERE, opened


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    return opened(HERE / "format-1", tmp_path_factory.mktemp("api")).bench


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (fixmill.run, "tasks"),
        (fixmill.build, "commits"),
        (fixmill.tasks, "status"),
        (fixmill.attempts, "agents"),
    ],
)
def test_an_empty_filter_does_not_take_everything(bench, call, name):
    with pytest.raises(fixmill.BadInput, match=f"`{name}` is empty"):
        call(bench, **{name: []})


def test_a_set_of_names_does_as_well_as_a_list(bench):
    attempts = fixmill.attempts(bench, run=1, agents={"gold", "empty"})
    assert {(each.agent, each.reason_code is None) for each in attempts} == {("gold", True), ("empty", False)}


def test_a_task_names_its_issues_and_files(bench):
    newest = next(task for task in fixmill.tasks(bench, status="validated") if 2 in task.issues)
    assert (newest.code_files, newest.test_files) == (("tally/__init__.py",), ("tests/test_2.py",))
