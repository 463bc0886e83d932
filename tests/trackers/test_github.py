import pytest

from mining.errors import BadSource
from mining.trackers.api.github import api_addresses
from tests.trackers import story
from tests.trackers.stand_ins.server import Response

BEFORE_GRAPHQL = [None] * 3  # The issue, and two pages of its events.
PUBLIC = ("https://api.github.com", "https://api.github.com/graphql")
ENTERPRISE = ("https://git.example.com/api/v3", "https://git.example.com/api/graphql")


@pytest.mark.parametrize(
    ("url", "addresses"),
    [
        (None, PUBLIC),
        ("https://github.com/acme/shop", PUBLIC),
        ("https://api.github.com", PUBLIC),
        ("https://acme.ghe.com", ("https://api.acme.ghe.com", "https://api.acme.ghe.com/graphql")),
        ("https://git.example.com", ENTERPRISE),
        ("https://git.example.com/api/v3", ENTERPRISE),
        ("https://git.example.com/acme/shop", ENTERPRISE),
    ],
)
def test_the_api_is_found_from_any_address_of_the_server(url, addresses):
    assert api_addresses(url, story.PROJECT) == addresses


def test_the_first_body_is_recovered(github):
    github.edit_body(story.LATE, "Solved")
    assert github.issue().body == story.BODY


def test_an_edit_whose_earlier_text_was_not_kept_is_flagged(github):
    github.has_first_revision = False
    github.edit_body(story.LATE, "Solved")
    assert github.issue().edited_after_fix


def test_a_deleted_revision_is_not_taken_for_the_text(github):
    github.edit_body(story.LATE, "Solved")
    github.revisions[-1] |= {"deletedAt": story.LATER, "diff": "deleted"}
    issue = github.issue()
    assert (issue.body, issue.edited_after_fix) == ("Solved", True)


def test_a_comment_edited_after_the_fix_is_left_out(github):
    github.comments[0]["updated_at"] = story.LATE
    assert github.issue(comments=True).comments == ()


def test_without_a_token_the_user_is_warned_and_a_later_token_brings_the_history(github, monkeypatch):
    github.is_private = False
    github.edit_body(story.LATE, "Solved")
    monkeypatch.delenv("GITHUB_TOKEN")
    assert github.issue().body == "Solved"
    assert "does not show edits" in github.notices[0]
    monkeypatch.setenv("GH_TOKEN", story.TOKEN)
    assert github.issue().body == story.BODY


def test_a_refused_history_is_announced_and_asked_for_again_in_the_next_run(github):
    github.edit_body(story.LATE, "Solved")
    github.faults = [*BEFORE_GRAPHQL, Response(200, {"data": None, "errors": [{"message": "Try again."}]})]
    assert github.issue().body == "Solved"
    assert "refused to list edits" in github.notices[0]
    assert github.issue().body == story.BODY


def test_graphql_reports_its_limit_inside_a_success(github):
    github.edit_body(story.LATE, "Solved")
    headers = {"x-ratelimit-remaining": 0, "x-ratelimit-reset": github.now + 300}
    github.faults = [*BEFORE_GRAPHQL, Response(200, {"errors": [{"type": "RATE_LIMITED"}]}, headers)]
    assert github.issue().body == story.BODY
    assert github.waits == [301]


@pytest.mark.parametrize(("advice", "wait"), [({"retry-after": 45}, 45), ({}, 60)])
def test_a_secondary_limit_does_not_wait_for_the_hourly_reset(github, advice, wait):
    headers = {"x-ratelimit-remaining": 4000, "x-ratelimit-reset": github.now + 3000} | advice
    github.faults = [Response(403, {"message": "You have exceeded a secondary rate limit."}, headers)]
    assert github.issue().title == story.TITLE
    assert github.waits == [wait]


def test_a_token_without_permission_is_not_taken_for_a_limit(github):
    github.faults = [Response(403, {"message": "Resource not accessible"}, {"x-ratelimit-remaining": 4000})]
    with pytest.raises(BadSource, match=r"Resource not accessible.*GITHUB_TOKEN"):
        github.issue()


def test_a_deleted_issue_is_missing(github):
    github.faults = [Response(410, {"message": "This issue was deleted"})]
    assert github.issue() is None


def test_a_transferred_issue_is_followed_and_keeps_the_number_that_the_commit_used(github):
    github.edit_title(story.LATE, "Solved")
    github.faults = [Response(301, "", {"Location": f"{github.url}/api/v3/repositories/81/issues/12"})]
    issue = github.issue(7)
    assert (issue.key, issue.title) == ("7", story.TITLE)


def test_a_pull_request_is_marked_under_either_key(github):
    github.issues[12]["pull_request"] = {"merged_at": story.LATE}
    assert github.issue("12").is_pull_request
    assert github.issue("!12").is_pull_request


def test_a_fork_without_issues_is_named_as_the_cause(github):
    github.repository["has_issues"] = False
    with pytest.raises(BadSource, match="has its issues turned off"):
        github.issue(99)


def test_a_pull_request_closes_the_issues_that_were_linked_by_hand(github):
    github.issues[12]["pull_request"] = {"merged_at": story.LATE}
    address = github.issues[12]["html_url"].rpartition("/")[0]
    github.closed_by_pull_request = [
        {"number": 13, "url": f"{address}/13"},
        {"number": 14, "url": "https://github.com/another/project/issues/14"},
    ]
    assert github.issue("!12").closes == ("13",)
