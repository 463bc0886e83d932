"""Hand-written tasks."""

import shutil
import textwrap

import pytest

from corpus.errors import BadBench
from corpus.imports.yaml_tasks import read_tasks
from tests.support.cli import Fixmill
from tests.support.tally import FIXED, tally_repo

GREETING = """\
id: greeting
statement: Make hello.txt greet the world.
files:
  hello.txt: Goodbye
  rules.txt: Be kind
command: grep -q "Hello, world" hello.txt
unchanged: rules.txt
solution:
  hello.txt: Hello, world
"""
GREET = "echo Hello, world >hello.txt"


def written(folder, text, name="task.yaml"):
    (folder / name).write_text(textwrap.dedent(text))
    return folder / name


def bench_of(folder, text, sandbox, *options):
    fixmill = Fixmill(folder / "bench")
    fixmill("import", "yaml", written(folder, text), "--sandbox", sandbox, *options)
    return fixmill


def standings(fixmill):
    return {task["id"]: (task["status"], task["reason"]) for task in fixmill.json("tasks")}


def test_the_example_is_a_task_that_validates(tmp_path, any_sandbox):
    fixmill = Fixmill(tmp_path / "bench")
    fixmill("new", tmp_path / "slugs")
    assert "exists" in fixmill.refusal("new", tmp_path / "slugs.yaml")
    fixmill("import", "yaml", tmp_path / "slugs.yaml", "--sandbox", any_sandbox)
    fixmill("validate")
    (task,) = fixmill.json("tasks")
    assert (task["status"], task["source"], task["tags"]) == ("validated", "yaml", ["example"])
    assert len(task["fail_to_pass"]) == 2


@pytest.mark.docker_in_matrix
def test_a_command_grades_a_task_and_stays_hidden(tmp_path, sandbox_name):
    fixmill = bench_of(tmp_path, GREETING, sandbox_name)
    fixmill("validate")
    fixmill = fixmill.copy(tmp_path / "moved")
    honest = fixmill.attempt(f"cat - * ; git grep grep HEAD; {GREET}")
    assert honest["verdict"] == "pass" and "grep" not in fixmill.evidence(honest, "agent.log")
    assert fixmill.attempt("echo true >fixmill-check.sh")["verdict"] == "fail"
    assert fixmill.attempt(f"{GREET}; rm rules.txt")["reason_code"] == "changed_protected_file"


def test_a_task_must_fail_untouched_and_pass_with_its_reference(tmp_path, any_sandbox):
    done = GREETING.replace("greeting", "done").replace("Goodbye", "Hello, world!")
    wrong = GREETING.replace("greeting", "wrong").replace("hello.txt: Hello", "hello.txt: Hi")
    bare = "id: bare\nstatement: Make a file.\ncommand: test -f made\nsolution: {made: ''}\n"
    fixmill = bench_of(tmp_path, "---\n".join([done, wrong, bare]), any_sandbox)
    assert "wrong cannot be used" in fixmill("validate").stderr
    assert standings(fixmill) == {
        "bare": ("validated", None),
        "done": ("rejected", "no_flip"),
        "wrong": ("rejected", "fails_with_fix"),
    }


def test_a_missing_tool_skips_the_task(tmp_path, any_sandbox):
    fixmill = bench_of(tmp_path, f"{GREETING}tools: [no-such-tool-anywhere]\n", any_sandbox)
    assert "no-such-tool-anywhere" in fixmill("validate").stderr
    attempt = fixmill.attempt(GREET)
    assert (attempt["verdict"], attempt["reason_code"]) == ("skipped", "missing_tool")


def test_a_task_on_a_commit_gets_the_projects_environment_and_regression_tests(tmp_path, any_sandbox):
    (tmp_path / "fixed.py").write_text(FIXED)
    text = """
        statement: Mend the sum.
        commit: HEAD~
        hidden_files:
          tests/test_more.py: |
            import tally
            def test_sum(): assert tally.add(2, 2) == 4
            def test_mistaken(): assert tally.add(2, 2) == 5
        solution:
          tally.py: {from: fixed.py}
    """
    fixmill = bench_of(tmp_path, text, any_sandbox, "--repo", tally_repo(tmp_path).path)
    fixmill("validate")
    (task,) = fixmill.json("tasks")
    assert task["fail_to_pass"] == ["tests/test_more.py::test_sum"] and len(task["pass_to_pass"]) == 2
    assert (task["status"], task["reason"]) == ("held", "reference_fails")
    fixmill("mine")
    assert fixmill.json("tasks", "--source", "yaml") == [task]


def test_importing_again_keeps_a_proof_until_what_it_proved_changes(tmp_path, any_sandbox):
    fixmill = bench_of(tmp_path, GREETING, any_sandbox)
    fixmill("validate")
    assert fixmill.json("import", "yaml", tmp_path / "task.yaml")["unchanged"] == ["greeting"]
    fixmill("import", "yaml", written(tmp_path, GREETING.replace("greet the", "welcome the")))
    (task,) = fixmill.json("tasks")
    assert task["status"] == "validated" and "welcome" in task["statement"]
    fixmill("import", "yaml", written(tmp_path, GREETING.replace("Goodbye", "Farewell")))
    assert standings(fixmill) == {"greeting": ("candidate", "not_validated")}

    shutil.copytree(fixmill.bench, tmp_path / "damaged")
    (tmp_path / "damaged/tasks/greeting/base/files.json").write_text("{}")
    assert "Import it again" in Fixmill(tmp_path / "damaged").refusal("validate")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("statement:", "statment:", "task.yaml:2: `statment` is not a key here; did you mean `statement`?"),
        ("unchanged:", "protected:", "task.yaml:7: `protected` is not a key here; did you mean `unchanged`?"),
        ("  rules.txt", "\trules.txt", "task.yaml:5: this is not valid YAML"),
        ("  rules.txt", "  hello.txt", "task.yaml:5: `hello.txt` is also on line 4"),
        ("  rules.txt", "  ../rules.txt", "task.yaml:5: '../rules.txt' must be a path inside"),
        ("  rules.txt", "  hello.txt/rules", "task.yaml:3: hello.txt/rules is inside"),
        ("Be kind", "{from: ../outside}", "outside must be a file in"),
        ("Be kind", "[Be kind]", "task.yaml:5: `rules.txt` must be text"),
        ("unchanged: rules.txt", "unchanged: '*.txt'", "task.yaml:7: `solution` changes hello.txt"),
        ("unchanged: rules.txt", "tools: [a b c]", "task.yaml:7: 'a b c' is not a tool"),
        ("command: grep", "tags: grep", "task.yaml:1: nothing grades this task"),
        ("command: grep", "tests: gone.py\ntags: grep", "task.yaml:6: gone.py is not a file of this task"),
        ("id: greeting", "id: ../Up", "Try `id: up`"),
        ("id: greeting", f"{GREETING}---\nid: greeting", "task.yaml:11: another task has the id"),
    ],
)
def test_a_mistake_is_reported_by_file_and_line(tmp_path, old, new, message):
    (tmp_path / "outside").write_text("private")
    (tmp_path / "tasks").mkdir()
    with pytest.raises(BadBench) as refusal:
        read_tasks(written(tmp_path / "tasks", GREETING.replace(old, new)), None)
    assert message in str(refusal.value)


def test_values_stay_as_they_were_typed(tmp_path):
    text = (
        GREETING.replace("Be kind", "no\n  empty.txt:") + "tags: [3.10, on]\ntools: [Node 22, python3, sh]\n"
    )
    (tmp_path / "task.yaml").write_text(text, encoding="utf-16", newline="\r\n")
    (draft,) = read_tasks(tmp_path, None)
    assert (draft.tags, draft.recipe.tools) == (("3.10", "on"), ("nodejs=22", "python"))
    assert (draft.files["rules.txt"].data, draft.files["empty.txt"].data) == (b"no", b"")
