import pytest

from mining.errors import BadSource
from mining.links import LinkReader, pull_request

READER = LinkReader(["acme/tally"], jira_projects=["PLAT"], patterns=[r"Bug (\d+):"])
KEYWORDS = "close closes closed closing fix fixes fixed fixing resolve resolves resolved resolving implements"


def closes(message):
    plain = LinkReader(["acme/tally"])  # Only this one passes over a message with no keyword.
    assert plain.closes(message) == plain.read(message).closes
    return READER.closes(message)


@pytest.mark.parametrize("keyword", KEYWORDS.split())
@pytest.mark.parametrize("form", ["{} #12", "{}: #12", "Handle nulls, {} #12.", "Title\n\n* {} issue #12"])
def test_every_keyword_closes_in_any_case_and_place(keyword, form):
    for spelling in (keyword, keyword.upper(), keyword.title()):
        assert closes(form.format(spelling)) == ("12",)


@pytest.mark.parametrize(
    ("message", "closed"),
    [
        ("Fixes https://github.com/acme/tally/issues/12", "12"),
        ("Closes https://gitlab.example.com/acme/tally/-/issues/12", "12"),
        ("Fixes acme/tally#12", "12"),
        ("Fixes Acme/Tally#12", "12"),
        ("fixes#12", "12"),
        ("Fixes GH-12", "12"),
        ("Fixes #1, #2 and #3", "1 2 3"),
        ("Fixes #1, closes #2\n\nFixes #1", "1 2"),
        ("Handle nulls (fixes #12) (#40)", "12"),
        ("Fixes #12, see #13", "12"),
        ("Fixes other/thing#11, #12", "12"),
        ("PLAT-123: handle nulls (#456)", "PLAT-123"),
        ("[plat-7] Read UTF-8 and SHA-256", "PLAT-7"),
        ("Bug 991: handle nulls", "991"),
    ],
)
def test_these_close_their_issues(message, closed):
    assert closes(message) == tuple(closed.split())


@pytest.mark.parametrize(
    "message",
    [
        "Fixes part of #12",
        "Partially fixes #12",
        "Fixes #12 (partially)",
        "This does not fix #12",
        "Doesn't yet fix #12",
        "see #12",
        "Refs #12",
        "Prefixes #12",
        "Fix the parser (#12)",
        "Fixes other/thing#12",
        "Fixes https://github.com/other/tally/issues/12",
        "Fixes https://github.com/acme/tally/pull/12",
        "Fixes #12abc",
        "Read UTF-8",
        "See PLAT-12",
        "Fixes part of PLAT-12",
        "Move to XPLAT-12",
    ],
)
def test_these_close_nothing(message):
    assert closes(message) == ()


@pytest.mark.parametrize(
    "message",
    [
        "Merge pull request #7 from a/b",
        "Handle nulls (#7)\n\nBody",
        "Merge it\n\nSee merge request acme/tally!7",
    ],
)
def test_a_landed_pull_request_is_recognised(message):
    assert pull_request(message) == "7"


@pytest.mark.parametrize(
    ("pattern", "cause"), [("Bug (", "not a regular expression"), (r"Bug \d+", "needs a group")]
)
def test_a_bad_pattern_is_refused(pattern, cause):
    with pytest.raises(BadSource, match=cause):
        LinkReader([], patterns=[pattern])
