import pytest

from mining.errors import BadSource
from mining.trackers.base import Issue
from tests.trackers import story


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("12.md", "# Wrong total\n\nIt is 5."),
        ("0012.MD", "## Wrong total ##\nIt is 5.\n"),
        ("12.md", "#\N{NO-BREAK SPACE}Wrong total\n\nIt is 5."),
        ("issue-12.markdown", "Wrong total\n===========\n\nIt is 5."),
        ("12-Wrong-total.md", "It is 5."),
        ("12.md", "---\ntitle: Wrong total\nnumber: '#12'\n---\nIt is 5."),
        ("12.md", '---\nTitle: "Wrong total"\n---\n# Wrong total\nIt is 5.'),
        ("12.md", "---\ntitle: >\n  Wrong\n  total\n---\nIt is 5."),
        ("12.md", '+++\ntitle = "Wrong total"\n+++\nIt is 5.'),
    ],
)
def test_the_title_comes_from_front_matter_a_heading_or_the_name(read, name, text):
    assert read({name: text}).issue("12", story.FIX) == Issue("12", "Wrong total", "It is 5.")


def test_a_file_named_after_a_jira_key_is_still_markdown(read):
    issue = read({"shop-12.md": "# A\n\n*slanted*"}).issue("SHOP-12", story.FIX)
    assert issue.body == "*slanted*"


@pytest.mark.parametrize("title", ["Crash: on start", "Fix #12", "[api] Crash"])
def test_a_title_needs_no_quotation_marks_in_front_matter(read, title):
    assert read({"12.md": f"---\ntitle: {title}\n---\n"}).issue("12", story.FIX).title == title


def test_a_comment_in_code_is_no_title(read):
    text = "Run:\n```sh\n# as root\nshop\n```"
    assert read({"12-crash.md": text}).issue("12", story.FIX) == Issue("12", "crash", text)


def test_labels_may_be_a_block_list(read):
    tracker = read({"12.md": "---\nlabels:\n  - bug\n  - 'billing'\n---\n# A"})
    assert tracker.issue("12", story.FIX).labels == story.LABELS


def test_hidden_files_and_dated_notes_are_no_issues(read):
    tracker = read({"12.md": "# A", ".trash/13.md": "# B", "2024-03-01-meeting.md": "# C"})
    assert [key for key in ("12", "13", "2024") if tracker.issue(key, story.FIX)] == ["12"]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"notes.md": "# A"}, "not named after an issue"),
        ({"notes.md": "# A", "more.md": "# B"}, "holds no issues"),
        ({"12.md": "# A", "old/12.md": "# B"}, "issue 12 has different text"),
        ({"12.md": "---\nnumber: 13\n---\n# A"}, "front matter says 13"),
        ({"12.md": "---\ntitle: A\nIt is 5."}, "never closed"),
        ({"12.md": "+++\ntitle = A\n+++\n"}, "not valid TOML.*line 2"),
    ],
)
def test_bad_files_are_refused_with_the_cause(read, files, cause):
    with pytest.raises(BadSource, match=cause):
        read(files)
