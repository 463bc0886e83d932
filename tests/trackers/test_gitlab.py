import pytest

from tests.trackers import shapes, story
from tests.trackers.stand_ins.server import Response


def test_a_first_edit_after_the_fix_is_flagged_as_no_note_holds_the_first_description(gitlab):
    gitlab.edit_body(story.LATE, "Solved")
    issue = gitlab.issue()
    assert (issue.body, issue.edited_after_fix) == ("Solved", True)


@pytest.mark.parametrize(
    ("note", "title", "is_flagged"),
    [
        (r"**Totals {-ignore-} \_refunds** to **Totals {+add+} \_refunds**", "Totals ignore _refunds", False),
        ("**a** to **b** to **c**", story.TITLE, True),
    ],
)
def test_an_older_servers_title_note_is_read_unless_it_is_ambiguous(gitlab, note, title, is_flagged):
    gitlab.add_comment(story.LATE, f"changed title from {note}", system=True)
    issue = gitlab.issue()
    assert (issue.title, issue.edited_after_fix) == (title, is_flagged)


def test_a_server_without_description_versions_still_gives_comments_and_tells_of_edits(gitlab):
    gitlab.has_description_versions = False
    gitlab.edit_body(story.EARLY, "Clarified")
    gitlab.edit_body(story.LATE, "Solved")
    issue = gitlab.issue(comments=True)
    assert issue.edited_after_fix
    assert [comment.body for comment in issue.comments] == [story.EARLY_COMMENT]


def test_pages_are_also_followed_by_their_number_header(gitlab):
    gitlab.has_description_versions = False
    gitlab.faults = [None, None, Response(200, [], {"x-next-page": 2})]
    assert [comment.body for comment in gitlab.issue(comments=True).comments] == [story.EARLY_COMMENT]


def test_internal_notes_reach_neither_statement_nor_cache(gitlab):
    gitlab.add_comment(story.EARLY, "For staff only", internal=True)
    assert "For staff only" not in f"{gitlab.issue(comments=True)} {gitlab.cached_text()}"


def test_a_merge_request_and_an_issue_may_share_a_number(gitlab):
    references = {"full": f"{story.PROJECT}!12"}
    gitlab.merge_requests[12] = shapes.gitlab_issue(title="Sum all", source_branch="x", references=references)
    request, issue = gitlab.issue("!12"), gitlab.issue("12")
    assert (request.title, request.is_pull_request) == ("Sum all", True)
    assert (issue.title, issue.is_pull_request) == (story.TITLE, False)


def test_a_moved_project_is_followed_with_its_history(gitlab):
    gitlab.edit_title(story.LATE, "Solved")
    gitlab.faults = [Response(301, "", {"Location": f"{gitlab.url}/api/v4/projects/81/issues/12"})]
    assert gitlab.issue(project="acme/old-name").title == story.TITLE


def test_a_limit_without_retry_after_waits_for_the_reset(gitlab):
    gitlab.faults = [Response(429, "", {"RateLimit-Remaining": 0, "RateLimit-Reset": gitlab.now + 20})]
    assert gitlab.issue().title == story.TITLE
    assert gitlab.waits == [21]


def test_a_merge_request_names_its_branch_and_the_issues_that_it_closes(gitlab):
    gitlab.merge_requests[40] = shapes.gitlab_issue(source_branch="12-totals")
    gitlab.closed_by_merge_request = [shapes.gitlab_issue()]
    assert (gitlab.issue("!40").closes, gitlab.issue("!40").branch) == (("12",), "12-totals")
