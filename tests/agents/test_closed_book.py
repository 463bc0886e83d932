"""`run --kind closed-book`, and the edits that it reads."""

import pytest

from harness.gateway.stand_in import Fail, Say, in_turn
from harness.kinds.closed_book.edits import BadEdits, apply_edits
from mining.repository import Repository
from tests.agents.lab import ISSUES, MODEL
from tests.support.repos import Repo

CODE = "def f():\n    x = 1\n    return x\n\n\ndef g():\n    x = 1\n"


def edit(path, old, new):
    return f"{path}\n<<<<<<< SEARCH\n{old}=======\n{new}>>>>>>> REPLACE\n"


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    repo = Repo(tmp_path_factory.mktemp("edits") / "project")
    files = {
        "src/a.py": CODE,
        "dos.py": b"\xef\xbb\xbfa = 1\r\nb = '\xe9'\r\nc = 3",
        "a.rst": "Title\n=======\n",
    }
    commit = repo.commit("Start", files)
    return Repository(repo.path).tree(commit)


@pytest.mark.parametrize(
    "heading",
    [
        "src/a.py",
        "**src/a.py**\n```python",
        "```\n./src/a.py",
        "### File: `src/a.py`",
        "Now in src/a.py we do:",
    ],
)
def test_the_form_is_read_loosely(base, heading):
    answer = "Here it is.\n" + edit(heading, "    return x  \n", "    return -x\n") + "```\nAnd then:\n"
    answer += edit("Also:", "def g():\n", "def h():\n")
    for text in (answer, answer.replace("\n", "\r\n")):
        (file,) = apply_edits(text, base).values()
        assert file.data.decode() == CODE.replace("return x", "return -x").replace("def g", "def h")


def test_other_bytes_stay_as_they_were(base):
    answer = edit("dos.py", "a = 1\n", "a = 2\n") + edit("dos.py", "c = 3\n", "c = 4\nd = 5\n")
    answer += edit("a.rst", "Title\n=======\n", "Name\n=======\n") + edit(
        "Create `new/__init__.py`:", "", "x = 1\n"
    )
    changes = apply_edits(f"{answer}src/a.py\n<<<<<<< DELETE\n", base)
    assert {path: file and file.data for path, file in changes.items()} == {
        "dos.py": b"\xef\xbb\xbfa = 2\r\nb = '\xe9'\r\nc = 4\r\nd = 5",
        "a.rst": b"Name\n=======\n",
        "new/__init__.py": b"x = 1\n",
        "src/a.py": None,
    }


@pytest.mark.parametrize(
    ("answer", "why"),
    [
        ("Change x to -x.", "no edit"),
        (edit("src/a.py", "    x = 1\n", ""), "occurs 2 times"),
        (edit("src/a.py", "return x\n", ""), "not in the file"),
        (edit("src/a.py", "", "pass\n"), "the file is not"),
        (edit("src/b.py", "def f():\n", ""), "no such file"),
        (edit("../a.py", "", "pass\n"), "inside the project"),
        (edit(".git/config", "", "pass\n"), "inside the project"),
        (edit("src", "", "pass\n"), "a file and a folder"),
        (edit("Like so, then:", "def f():\n", ""), "does not name one file"),
        (edit("src/a.py", "def f():\n", "")[:-16], "no REPLACE line"),
    ],
)
def test_an_edit_is_never_guessed_at(base, answer, why):
    with pytest.raises(BadEdits, match=why):
        apply_edits(answer, base)


RIGHT = edit("tally/__init__.py", "    return a / b\n", "    return a * b\n")
RUN = ("run", "--kind", "closed-book", "--model", MODEL, "--limit", 1, "--yes")


def test_each_answer_gets_its_verdict_and_keeps_it_on_regrading(lab):
    answers = {
        "pass": Say(RIGHT),
        "target_tests_fail": Say(RIGHT.replace("*", "+")),
        "answer_not_applied": Say(RIGHT.replace("a / b", "a/b")),
        "answer_refused": Say("No.", refuses=True),
        "answer_cut_off": Say(RIGHT, out_of_tokens=True),
        "prompt_too_large": Fail(400, "prompt is too long: 300000 tokens"),
    }
    lab.answers(in_turn(*answers.values()))
    lab(*RUN, "--rounds", len(answers))
    attempts = lab.json("attempts")
    assert [each["reason_code"] or "pass" for each in attempts] == list(answers)
    assert [each["verdict"] for each in attempts] == ["pass", *["fail"] * 4, "skipped"]
    assert {each["kind"] for each in attempts} == {"closed-book"} and attempts[0]["cost_usd"] == 0.03
    assert [entry["kind"] for entry in lab.transcript(attempts[0])] == ["user", "assistant"]

    assert len(lab.provider.requests) == len(answers) and not lab.provider.requests[0].tool_names
    prompt = lab.provider.requests[0].history[-1].text
    assert ISSUES[2] in prompt and "return a / b" in prompt
    assert "a * b" not in prompt and "test_result" not in prompt
    assert [each["reason"] for each in lab.json("regrade")] == [each["reason"] for each in attempts[:-1]]


def test_a_provider_fault_is_an_error_and_is_tried_again(lab):
    lab.answers(in_turn(Say(RIGHT, ending="cut"), Fail(503), Say(RIGHT)))
    lab(*RUN)
    assert [each["verdict"] for each in lab.json("attempts")] == ["error", "error", "pass"]
    assert "Give --model alone" in lab.refusal(*RUN, "--agent", "codex")
