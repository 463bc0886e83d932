import pytest

from corpus.statements.cleaning import Cleaner, from_issues, from_messages, kind_of
from corpus.statements.screens.substance import thinness
from mining.trackers.base import Comment, Issue

FIX = "1234567890123456789012345678901234567890"
CLEANER = Cleaner(FIX.startswith, ["PLAT"])


@pytest.mark.parametrize(
    ("text", "cleaned"),
    [
        ("See https://github.com/acme/tally/pull/9.", "See [link]."),
        ("As [the `docs` say](https://docs.acme.io/a_(b)), no.", "As the `docs` say, no."),
        ("![shot](https://cdn.acme.io/a.png) and <img src='b.png'>", "[image] and [image]"),
        ("Since 1234567 and a1b2c3d4", "Since [commit] and [commit]"),
        (f"```\ngit show {FIX}\n```", "```\ngit show [commit]\n```"),
        ("Like #12, acme/tally#13, GH-14 and PLAT-15", "Like [issue], [issue], [issue] and [issue]"),
        ("Handle nulls (#456)", "Handle nulls"),
        ("Handle nulls, closes #4, #5", "Handle nulls"),
        ("PLAT-3: handle nulls", "handle nulls"),
        ("<!-- Describe the bug -->\r\nIt fails.", "It fails."),
        ("`https://github.com/acme/tally/commit/9`", "`[link]`"),
    ],
)
def test_links_hashes_and_issue_numbers_go(text, cleaned):
    assert CLEANER.clean(text) == cleaned


@pytest.mark.parametrize(
    "text",
    [
        "`color('#123456')` gives 9999999 and a defaced UTF-8 page",
        "GET http://localhost:8000/a//b and https://example.com/x fail",
        "```python\nfetch('https://api.acme.io/v1')  # 12\nhandlers[0](request)\n"
        "<!-- kept -->\nkey = 'a1b2c3d4'\n```",
        "The id 550e8400-e29b-41d4-a716-446655440000 is refused",
        "Calling rows[0](x) fails",
    ],
)
def test_data_stays(text):
    assert CLEANER.clean(text) == text


def test_a_statement_has_every_issues_title_body_fields_and_comments():
    first = Issue(
        "1", "Crash", "It stops.", fields={"Steps": "Run it."}, comments=(Comment("someone", "Also on 2."),)
    )
    statement = from_issues([first, Issue("2", "Hang", "")], CLEANER)
    assert (
        statement.text == "# Crash\n\nIt stops.\n\n## Steps\n\nRun it.\n\n## Comment\n\nAlso on 2.\n\n# Hang"
    )
    assert statement.origin == "issue"


def test_a_commit_message_loses_its_trailers_and_is_labelled():
    statement = from_messages(["Handle nulls\n\nFixes #3\nSigned-off-by: dev <dev@example.com>"], CLEANER)
    assert (statement.text, statement.origin) == ("Handle nulls", "commit")


@pytest.mark.parametrize(
    ("text", "codes"),
    [
        ("# Bug\n\nPlease fix this.", ["too_short"]),
        ("# Wrong colour\n\nSee the screenshot: [image]", ["only_image_or_link"]),
        ("# add() subtracts its arguments", []),
        ("# 合計の計算が間違っています", []),
    ],
)
def test_a_thin_statement_is_found(text, codes):
    assert [finding.code for finding in thinness(text)] == codes


def test_labels_decide_the_kind_before_wording_does():
    assert kind_of(["type: bug"], ["Add a check"]) == "bug"
    assert kind_of([], ["Fixes #3", "Add a check"]) == "feature"
    assert kind_of([], ["Tidy up"]) == "other"
