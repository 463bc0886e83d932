"""Rows in the shapes of HumanEval, MBPP and SWE-bench. All are made up here."""

import gzip
import json

import pyarrow
import pyarrow.parquet
import pytest

from corpus.errors import BadBench
from corpus.imports import rows
from corpus.imports.functions import mbpp
from tests.support.cli import Fixmill
from tests.support.repos import Repo
from tests.support.tally import STATEMENT, tally_repo

HUMANEVAL = {
    "task_id": "HumanEval/7",
    "prompt": 'def hide(text):\n    return text[::-1]\n\n\ndef reveal(text):\n    """Undo hide."""\n',
    "canonical_solution": "    return text[::-1]\n",
    "test": "def check(candidate):\n    assert candidate(hide('abc')) == 'abc'\n",
    "entry_point": "reveal",
}
MBPP = {
    "task_id": 1,
    "text": "Write a function that tells whether a list is long.",
    "code": "def test_long(items):\r\n\treturn len(items) > 2",
    "test_setup_code": "three = [1, 2, 3]",
    "test_list": ["assert test_long(three)", "assert not test_long([])"],
}


def lines(*given):
    return "".join(f"{json.dumps(row)}\n" for row in given).encode()


def imported(folder, name, sandbox, *given, options=()):
    (folder / "rows.jsonl").write_bytes(lines(*given))
    fixmill = Fixmill(folder / "bench")
    return fixmill, fixmill("import", name, folder / "rows.jsonl", "--sandbox", sandbox, *options).stdout


def test_humaneval_is_checked_with_the_prompts_own_helpers(tmp_path, any_sandbox):
    fixmill, said = imported(tmp_path, "humaneval", any_sandbox, HUMANEVAL)
    assert "not comparable" in said
    fixmill("validate")
    assert fixmill.attempt("echo '    return text[::-1]' >>solution.py")["verdict"] == "pass"
    assert fixmill.attempt("echo 'hide = reveal = str' >solution.py")["verdict"] == "fail"


def test_a_task_whose_own_reference_fails_is_named(tmp_path, any_sandbox):
    wrong = MBPP | {"task_id": 2, "test_list": [*MBPP["test_list"], "assert test_long([1])"]}
    fixmill, _ = imported(tmp_path, "mbpp", any_sandbox, MBPP, wrong)
    assert "mbpp-2 cannot be used" in fixmill("validate").stderr
    assert {task["id"]: task["status"] for task in fixmill.json("tasks")} == {
        "mbpp-1": "validated",
        "mbpp-2": "rejected",
    }


def swebench_row(repo, name):
    return {
        "instance_id": f"{name}__tally-1",
        "repo": f"{name}/tally",
        "base_commit": repo.git("rev-parse", "HEAD~"),
        "patch": repo.git("diff", "HEAD~", "HEAD", "tally.py"),
        "test_patch": repo.git("diff", "HEAD~", "HEAD", "tests"),
        "problem_statement": f"{STATEMENT} See https://github.com/{name}/tally/pull/2",
        "FAIL_TO_PASS": '["tests/test_add.py::test_sum"]',
    }


def test_swebench_rows_find_their_repositories_and_are_proved_afresh(tmp_path, any_sandbox):
    first, second = tally_repo(tmp_path / "a"), tally_repo(tmp_path / "b", {"NOTES": "Another history."})
    given = [swebench_row(first, "one"), swebench_row(second, "two") | {"FAIL_TO_PASS": ["other"]}]
    given.append(given[0] | {"instance_id": "gone", "base_commit": "1" * 40})
    given.append(given[0] | {"instance_id": "stale", "patch": given[0]["patch"].replace("a - b", "a * b")})
    options = ("--repo", first.path, "--repo", f"file://{second.path}")
    fixmill, said = imported(tmp_path, "swebench", any_sandbox, *given, options=options)
    assert "Left out gone: no repository has" in said and "Left out stale: its patches" in said

    fixmill("validate")
    one, two = sorted(fixmill.json("tasks"), key=lambda task: task["id"])
    assert (one["id"], one["status"], two["status"]) == ("one__tally-1", "validated", "validated")
    assert one["fail_to_pass"] == two["fail_to_pass"] == ["tests/test_add.py::test_sum"]
    assert ["targets_differ_from_published" in task["flags"] for task in (one, two)] == [False, True]
    assert "github" not in one["statement"] and one["base_commit"] == given[0]["base_commit"]


def test_rows_of_another_repository_are_refused(tmp_path, any_sandbox):
    (tmp_path / "rows.json").write_text(json.dumps([swebench_row(tally_repo(tmp_path), "one")]))
    (other := Repo(tmp_path / "other")).commit("Start")
    said = Fixmill(tmp_path / "bench").refusal(
        "import", "swebench", tmp_path / "rows.json", "--repo", other.path
    )
    assert "Is --repo right?" in said


def test_a_repository_is_refused_for_tasks_that_have_none(tmp_path):
    (tmp_path / "rows.jsonl").write_bytes(lines(MBPP))
    refusal = Fixmill(tmp_path / "bench").refusal("import", "mbpp", tmp_path / "rows.jsonl", "--repo", ".")
    assert "Drop --repo" in refusal


def test_every_published_form_reads_the_same(tmp_path):
    forms = {
        "a.jsonl": lines(MBPP),
        "b.jsonl.gz": gzip.compress(lines(MBPP)),
        "c.json": json.dumps([MBPP], indent=1).encode("utf-16"),
        "d.jsonl": b"\xef\xbb\xbf" + lines(MBPP).replace(b"}\n", b"}\r\n\r\n"),
    }
    for name, data in forms.items():
        (tmp_path / name).write_bytes(data)
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([MBPP]), tmp_path / "e.parquet")
    first, *others = mbpp(tmp_path)
    assert others == [first] * 4


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (lines(MBPP) + lines(MBPP)[:40], "line 2: this is not one whole JSON object"),
        (lines(MBPP, HUMANEVAL), "line 2: `task_id` is wrong"),
        (gzip.compress(lines(MBPP), mtime=0)[:30], "cannot be read"),
        (gzip.compress(b" " * 20_000, mtime=0), "holds over"),
        (b"PAR1 and no more", "not a whole Parquet file"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(tmp_path, monkeypatch, data, message):
    monkeypatch.setattr(rows, "_MOST_BYTES", 10_000)
    (tmp_path / "rows").write_bytes(data)
    with pytest.raises(BadBench, match=message):
        list(mbpp(tmp_path / "rows"))
