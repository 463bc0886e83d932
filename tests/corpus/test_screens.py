"""The leak and coupling screens, on fixes whose proofs are given."""

import pytest

from corpus.rules import SplitSettings
from corpus.statements.screens import screen
from corpus.task import Proof, Statement, Task
from env_recipes.languages import language_of
from mining.files import File
from mining.repository import Repository
from mining.split import Split
from tests.support.repos import Repo

CODE = """\
class Table:
    def rows(self, where=None):
        raise ValueError("no such column")


class View:
    def count(self):
        return 0
"""
PLAIN = "Listing the rows of a table goes wrong."


@pytest.fixture(scope="module")
def screened(tmp_path_factory):
    repo = Repo(tmp_path_factory.mktemp("screens") / "repo")
    repo.commit("Start", {"db.py": CODE, "db.go": "package db\n"})
    base = Repository(repo.path).tree("HEAD")

    def run(
        code,
        test,
        statement=PLAIN,
        failure="AssertionError",
        other_test="pass",
        ending="py",
        name="test_the_target",
    ):
        tests = f"def test_the_target():\n    {test}\n\ndef test_other():\n    {other_test}\n"
        proof = Proof.model_construct(fail_to_pass={"t": [f"t::{name}[1]"]}, failures_before={"t": failure})
        task = Task.model_construct(
            code_files=(f"db.{ending}",),
            split_settings=SplitSettings(),
            proof=proof,
            statement=Statement(text=statement, origin="issue"),
        )
        task = screen(
            task,
            Split({f"db.{ending}": File(code.encode())}, {f"test_db.{ending}": File(tests.encode())}),
            base,
        )
        return [finding.code for finding in task.screens], list(task.statement.interface)

    return run


def with_body(line):
    return CODE.replace('raise ValueError("no such column")', line)


def test_a_fix_within_known_names_needs_nothing(screened):
    assert screened(with_body("return _sorted(where)") + "def _sorted(x): pass", "Table().rows(where=1)") == (
        [],
        [],
    )


@pytest.mark.parametrize(
    "quote",
    ["Use `return [row  for row in self if where(row)]`", "+ return [row for row in self if where(row)]"],
)
def test_quoting_the_fix_is_a_leak(screened, quote):
    assert screened(with_body("return [row for row in self if where(row)]"), "pass", f"{PLAIN}\n{quote}")[
        0
    ] == ["leak"]


def test_so_is_a_short_line_that_is_the_whole_fix_but_not_a_plain_result(screened):
    assert screened(with_body("return a * b"), "pass", f"{PLAIN} Write `return a*b`.")[0] == ["leak"]
    assert screened(with_body("return False"), "pass", f"{PLAIN} It should return False.")[0] == []


def test_quoting_the_old_code_is_not(screened):
    assert (
        screened(CODE + '        raise ValueError("no such column")\n', "pass", f"{PLAIN}\n{CODE}")[0] == []
    )


def test_naming_a_hidden_test_is_a_leak(screened):
    assert screened(with_body("pass"), "pass", f"{PLAIN} Add test_the_target.")[0] == ["leak"]


@pytest.mark.parametrize("name", ["optional", "ValueError"])
def test_a_test_named_after_a_word_or_after_the_code_is_no_leak(screened, name):
    assert screened(with_body("pass"), "pass", f"{PLAIN} Mind {name}.", name=name)[0] == []


def test_a_new_public_function_goes_into_the_interface_without_its_body(screened):
    code = CODE + "def vacuum(table: Table, *, full: bool = False):\n    return 42\n"
    assert screened(code, "db.vacuum(Table())") == ([], ["`def vacuum(table, *, full=False)` in `db.py`"])


def test_so_does_a_new_parameter(screened):
    code = CODE.replace("where=None", "where=None, count=0")
    assert screened(code, "Table().rows(count=1)")[1] == [
        "`def Table.rows(self, where=None, count=0)` in `db.py`"
    ]


def test_a_method_named_like_another_goes_in_only_if_its_absence_fails_a_test(screened):
    code = with_body("pass\n    def count(self): pass")
    assert screened(code, "Table().count()")[1] == []
    assert screened(code, "Table().count()", failure="'Table' object has no attribute 'count'")[1] == [
        "`def Table.count(self)` in `db.py`"
    ]


def test_so_does_a_new_option(screened):
    assert screened(CODE + 'OPTIONS = ["--dry-run"]\n', 'run("db --dry-run")')[1] == [
        "the option `--dry-run`"
    ]


def test_a_new_key_is_a_name_but_a_new_value_cannot_be_guessed(screened):
    code = with_body('return {"row_count": "UNCOUNTED"}')
    assert screened(code, 'Table().rows()["row_count"]', failure="KeyError: 'row_count'") == (
        [],
        ["the name `row_count`"],
    )
    assert screened(code, 'assert "UNCOUNTED" in Table().rows().values()') == (["exact_message"], [])


def test_a_private_name_holds_the_task_unless_the_statement_has_it(screened):
    code = CODE + "def _quote(name): pass\n"
    assert screened(code, "db._quote('a')") == (["private_name"], [])
    assert screened(code, "db._quote('a')", f"{PLAIN} Add a _quote helper.") == ([], [])


def test_an_exact_message_holds_the_task_unless_it_can_be_read_somewhere(screened):
    code = with_body('raise ValueError(f"Cannot filter {self} without an index")')
    test = 'pytest.raises(ValueError, match=r"without an index\\.?")'
    assert screened(code, test)[0] == ["exact_message"]
    assert screened(code, test, f"{PLAIN} It should say: Cannot filter X without an index")[0] == []
    assert screened(with_body('raise KeyError("no such column")'), 'check("no such column")')[0] == []


def test_what_only_an_uncounted_test_uses_does_not_matter(screened):
    assert screened(CODE + "def _quote(name): pass\n", "pass", other_test="db._quote('a')") == ([], [])


def test_other_languages_are_read_too(screened):
    code = (
        "package db\nfunc (t *Table) Vacuum(full bool) error {\n}\nfunc quoteName(name string) string {\n}\n"
    )
    found = screened(code, "t.Vacuum(true); quoteName(x)", ending="go")
    assert found == (["private_name"], ["`func (t *Table) Vacuum(full bool) error` in `db.go`"])


@pytest.mark.parametrize(
    ("path", "line", "name"),
    [
        ("a.rs", "pub enum State {\n    Pending(u8),\n}", "Pending"),
        ("a.rs", "pub use crate::rows::Pending;", "Pending"),
        ("a.go", "const (\n\tPending State = iota\n)", "Pending"),
        ("a.go", "const (\n\tDone = iota\n\tPending\n)", "Pending"),
        ("A.java", "enum State {\n    PENDING,\n}", "PENDING"),
        ("A.java", "interface Rows {\n    List<Row> pending(int most);\n}", "pending"),
        ("a.ts", "enum State {\n  Pending = 'pending',\n}", "Pending"),
        ("a.jsx", "export const Pending = () => <b>pending</b>", "Pending"),
        ("A.kt", "fun pending(most: Int) = 1", "pending"),
    ],
)
def test_members_of_enums_blocks_and_interfaces_are_public_names(path, line, name):
    assert language_of(path).reader.definitions(line, path)[name].is_public


def test_a_call_defines_nothing():
    code = "class A { int a() {\n    rows.add(row);\n    throw new Full(pending(1));\n} }"
    assert set(language_of("A.java").reader.definitions(code, "A.java")) == {"A", "a"}
