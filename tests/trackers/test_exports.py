"""CSV and JSON exports as people save them: they read the same, or the message names the cause."""

import codecs
import csv
import gzip
import json

import pytest

from mining.errors import BadSource
from mining.trackers.base import Issue
from mining.trackers.registry import open_issue_files
from mining.trackers.settings import TrackerSettings
from tests.trackers import exports, shapes, story
from tests.trackers.exports import json_lines, table

EXPECTED = Issue("12", story.TITLE, story.BODY)
HEADER, ROW = ["Number", "Title", "Body"], ["12", story.TITLE, story.BODY]
TABLE = table([HEADER, ROW])
OBJECT = {"number": 12, "title": story.TITLE, "body": story.BODY}
OTHER = {"number": 13, "title": "Other", "body": ""}

ENCODINGS = {
    "byte-order mark": lambda text: codecs.BOM_UTF8 + text.encode(),
    "UTF-16": lambda text: text.encode("utf-16"),
    "UTF-16 without a mark": lambda text: text.encode("utf-16-le"),
    "Windows-1252": lambda text: text.encode("cp1252"),
    "Windows line ends": lambda text: text.replace("\r\n", "\n").replace("\n", "\r\n"),
    "blank lines around": lambda text: f"\n\n{text}\n\n",
}
TABLES = {
    "semicolons": table([HEADER, ROW], delimiter=";"),
    "tabs": table([HEADER, ROW], delimiter="\t"),
    "bars": table([HEADER, ROW], delimiter="|"),
    "Excel's separator line": "sep=;\n" + table([HEADER, ROW], delimiter=";"),
    "every cell quoted": table([HEADER, ROW], quoting=csv.QUOTE_ALL),
    "upper-case header": table([["NUMBER", "TITLE", "BODY"], ROW]),
    "other column names": table([[" issue_id ", "Subject", "description"], ROW]),
    "other column order": table([HEADER[::-1], ROW[::-1]]),
    "empty rows": table([["", "", ""], HEADER, [], ["", " ", ""], ROW, ["", "", ""]]),
    "empty columns": table([["", *HEADER, ""], ["", *ROW, ""]]),
    "title above the header": "Closed issues, March\n\n" + TABLE,
    "total below the rows": TABLE + "Total: 1,,\n",
    "pages joined": table([HEADER[::-1], ["", "Other", "13"]]) + "\ufeff" + TABLE + TABLE,
    "#12": table([HEADER, ["#12", *ROW[1:]]]),
    "12.0": table([HEADER, ["12.0", *ROW[1:]]]),
    "an address for a number": table(
        [["URL", *HEADER[1:]], ["https://git.example.com/acme/shop/issues/12", *ROW[1:]]]
    ),
}
DOCUMENTS = {
    "one object": json.dumps(OBJECT, indent=2),
    "JSON Lines": json_lines([OTHER, OBJECT]),
    "an array of pages": json.dumps([[OTHER], [OBJECT]]),
    "search results": json.dumps({"total_count": 1, "items": [OBJECT]}),
    "GraphQL": json.dumps({"data": {"repository": {"issues": {"edges": [{"node": OBJECT}]}}}}),
    "trailing comma": f"[{json.dumps(OBJECT)},]",
    "upper-case names": json.dumps([{name.upper(): value for name, value in OBJECT.items()}]),
    "#12": json.dumps([OBJECT | {"number": "#12"}]),
}
FAULTS = {
    "empty": ("a.json", " \n", "is empty"),
    "cut short": ("a.json", json.dumps([OBJECT])[:-1], "line 1.*array is not closed"),
    "broken line": ("a.jsonl", json_lines([OBJECT]) + "{number: 13}", "line 2, column 2: not valid JSON"),
    "saved error": ("a.json", '{"message": "Bad credentials"}', "tracker's error.*Bad credentials"),
    "sign-in page": ("a.json", "<!DOCTYPE html>", "is HTML or XML"),
    "workbook": ("a.xlsx", b"PK\x03\x04", "save the sheet as CSV"),
    "compressed": ("a.json.gz", gzip.compress(b"[]", mtime=0), "is compressed"),
    "other code page": ("a.csv", "id,title,body\n1,Ошибка,Сумма".encode("cp1251"), "again as UTF-8"),
    "numbers only": ("a.json", "[12, 13]", "expected an issue"),
    "no bodies": ("a.json", '[{"number": 12, "title": "A"}]', "no `body` or `description`"),
    "no title": ("a.json", '[{"number": 12, "body": "A"}]', "issue 12 has no title"),
    "database id only": ("a.json", '[{"id": 9012, "node_id": "I", "title": "A"}]', "has no number"),
    "no header": ("a.csv", "12,A,B\n", "needs a header"),
    "word for a number": ("a.csv", "number,title,body\ntwelve,A,B\n", "line 2: 'twelve' is not an issue"),
    "unquoted separator": ("a.csv", "number,title,body\n12,A,B, C\n", "line 2: the row has 4 cells"),
    "open quotation": ("a.csv", 'number,title,body\n12,A,"B\n13,C,D\n', "line 2: the quotation marks"),
    "two texts": ("a.jsonl", json_lines([OBJECT, OTHER | {"number": 12}]), "line 2.*different text.*line 1"),
}


@pytest.mark.parametrize("saved_as", ENCODINGS)
@pytest.mark.parametrize(
    "export", [exports.github_cli, exports.gitlab_project_export, exports.jira_csv, exports.markdown_folder]
)
def test_the_way_a_file_was_saved_makes_no_difference(read, export, saved_as):
    tracker = read({name: ENCODINGS[saved_as](text) for name, text in export().items()})
    issue = tracker.issue("SHOP-12" if export is exports.jira_csv else "12", story.FIX)
    assert (issue.title, issue.body, issue.labels) == (story.TITLE, story.BODY, story.LABELS)


@pytest.mark.parametrize("form", TABLES)
def test_a_table_reads_the_same_with(read, form):
    assert read({"issues.csv": TABLES[form]}).issue("12", story.FIX) == EXPECTED


@pytest.mark.parametrize("form", DOCUMENTS)
def test_json_reads_the_same_as(read, form):
    assert read({"issues.json": DOCUMENTS[form]}).issue("12", story.FIX) == EXPECTED


@pytest.mark.parametrize("text", [TABLE, json.dumps([OBJECT])])
def test_the_content_tells_the_format_when_the_name_does_not(read, text):
    assert read({"issues.txt": text}).issue("12", story.FIX) == EXPECTED


@pytest.mark.parametrize("fault", FAULTS)
def test_a_bad_export_is_refused_with_its_file_and_the_cause(read, fault):
    name, content, cause = FAULTS[fault]
    with pytest.raises(BadSource, match=f"{name}.*{cause}"):
        read({name: content})


def test_a_path_that_does_not_exist_is_named(tmp_path):
    with pytest.raises(BadSource, match=r"absent\.json does not exist"):
        open_issue_files(tmp_path / "absent.json", TrackerSettings())


def test_a_folder_of_exports_is_read_as_one(read):
    tracker = read({"1.csv": TABLE, "2.json": json.dumps([OTHER])})
    assert [tracker.issue(key, story.FIX).title for key in ("12", "13")] == [story.TITLE, "Other"]


def test_a_row_of_totals_is_no_issue_even_if_it_adds_up_the_numbers(read):
    rows = [["State", *HEADER], ["Closed", *ROW], ["Closed", "13", "Other", ""], ["Total", "25", "", ""]]
    assert read({"a.csv": table(rows)}).issue("25", story.FIX) is None


def test_a_cell_may_hold_a_long_log(read):
    log = "a line of the log\n" * 10_000 + "end"
    assert read({"a.csv": table([HEADER, ["12", "A", log]])}).issue("12", story.FIX).body == log


def test_the_guard_against_formulas_is_removed(read):
    tracker = read({"a.csv": table([HEADER, ["12", "'--help crashes", "'tis so"]])})
    assert tracker.issue("12", story.FIX) == Issue("12", "--help crashes", "'tis so")


def test_half_an_emoji_does_not_stop_the_statement_from_being_written(read):
    tracker = read({"a.json": '[{"number": 12, "title": "A", "body": "cut \\ud83d"}]'})
    assert tracker.issue("12", story.FIX).body == "cut \ufffd"


def test_an_export_of_several_projects_needs_the_project_setting(read):
    elsewhere = shapes.github_issue(title="Other", html_url="https://git.example.com/acme/site/issues/12")
    files = {"a.json": json.dumps([elsewhere, shapes.github_issue()])}
    assert read(files, project="Acme/Shop").issue("12", story.FIX).title == story.TITLE
    with pytest.raises(BadSource, match="several projects: acme/shop, acme/site"):
        read(files)
    with pytest.raises(BadSource, match="no issues of acme/app"):
        read(files, project="acme/app")


def test_a_field_that_no_issue_has_is_an_error(read):
    with pytest.raises(BadSource, match="has the field 'Severity'"):
        read({"a.csv": TABLE}, fields=("Severity",))


def test_a_pull_request_is_marked_under_either_key(read):
    tracker = read({"a.json": json.dumps([OBJECT | {"pull_request": {"merged_at": story.LATE}}])})
    assert tracker.issue("12", story.FIX).is_pull_request
    assert tracker.issue("!12", story.FIX).is_pull_request


@pytest.mark.parametrize(("edited", "is_flagged"), [(story.EARLY, False), (story.LATE, True), (None, False)])
def test_an_export_that_dates_its_edits_flags_the_later_ones(read, edited, is_flagged):
    tracker = read({"a.json": json.dumps([OBJECT | {"lastEditedAt": edited}])})
    assert tracker.issue("12", story.FIX).edited_after_fix is is_flagged


@pytest.mark.parametrize(
    ("written", "is_given"),
    [
        ("2024-03-10T11:59:00Z", True),
        ("2024-03-10T11:59:00-05:00", False),
        ("09/Mar/24 9:00 AM", True),
        ("10/Mar/24 9:00 AM", False),  # After the fix in some time zones.
        ("01/02/2024", True),
        ("04/03/2024", False),  # March or April.
        ("last week", False),
    ],
)
def test_a_comment_is_given_only_if_every_reading_of_its_date_is_before_the_fix(read, written, is_given):
    issue = OBJECT | {"comments": [{"body": "A remark", "createdAt": written}]}
    comments = read({"a.json": json.dumps([issue])}, comments=True).issue("12", story.FIX).comments
    assert bool(comments) is is_given
