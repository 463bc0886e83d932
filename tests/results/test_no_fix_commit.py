"""A task that no commit solves is proved, attempted, shown and exported like any other."""

import json
from types import SimpleNamespace

import httpx

from tests.release.stored_bench import HERE, opened


def test_a_task_needs_no_fix_commit(tmp_path, any_sandbox, serving):
    fixmill = opened(HERE / "format-1", tmp_path)
    path = fixmill.bench / "tasks/written/task.json"
    stored = json.loads(path.read_text())
    del stored["fix_commit"]
    path.write_text(json.dumps(stored))

    fixmill("validate", "--task", "written", "--again", "--sandbox", any_sandbox)
    task = fixmill.json("show", "writt")
    assert (task["status"], task["fix_commit"]) == ("validated", None)
    assert "no commit, on" in fixmill("show", "written").stdout

    agents = ("--agent", "gold", "--agent", "empty")
    run = fixmill.json("run", *agents, "--task", "written", "--sandbox", any_sandbox)
    attempts = fixmill.json("attempts", "--run", run["id"])
    assert {each["agent"]: each["verdict"] for each in attempts} == {"gold": "pass", "empty": "fail"}

    for name in ("csv", "html", "harbor", "corpus"):
        fixmill("export", name, tmp_path / name)
    assert (tmp_path / "harbor/written/task.toml").exists()
    with serving(SimpleNamespace(cli=fixmill)) as (address, _):
        page = httpx.get(f"{address}/-/fixmill/task/written").raise_for_status().text
    assert "Make a file." in page and "<dt>Commit" not in page
