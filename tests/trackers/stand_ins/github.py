"""GitHub Enterprise Server's REST and GraphQL APIs."""

import re

from mining.trackers.api.github import GitHub
from tests.trackers import shapes, story
from tests.trackers.exports import EMPTY
from tests.trackers.stand_ins.server import Response, StandIn, graphql_page

NOT_FOUND = Response(404, {"message": "Not Found"})
_ROUTE = re.compile(
    rf"/api/v3/(?:repos/{story.PROJECT}|repositories/81)(?:/issues/(\d+)(?:/(events|comments))?)?"
)


class GitHubStandIn(StandIn):
    kind, client_class, token_variable = "github", GitHub, "GITHUB_TOKEN"

    def __init__(self, cache):
        super().__init__(cache)
        self.issues = {12: shapes.github_issue(), 13: shapes.github_issue(**EMPTY)}
        self.repository = {"full_name": story.PROJECT, "has_issues": True}
        self.events = [{"event": "labeled", "created_at": story.OPENED}] * 3
        self.comments = [shapes.github_comment(*comment) for comment in shapes.COMMENTS]
        self.revisions = []
        self.has_first_revision = True
        self.closed_by_pull_request = []

    def add_comment(self, at, body):
        self.comments.append(shapes.github_comment(at, body))

    def edit_title(self, at, title):
        rename = {"from": self.issues[12]["title"], "to": title}
        self.events.append({"event": "renamed", "created_at": at, "rename": rename})
        self.issues[12]["title"] = title

    def edit_body(self, at, body):
        if not self.revisions and self.has_first_revision:
            self.revisions.append({"editedAt": story.OPENED, "diff": self.issues[12]["body"]})
        self.revisions.insert(0, {"editedAt": at, "diff": body})
        self.issues[12]["body"] = body

    def throttled(self, request, until):
        headers = {"x-ratelimit-remaining": 0, "x-ratelimit-reset": until}
        return Response(403, {"message": "API rate limit exceeded."}, headers)

    def answer(self, request):
        authorization = request.headers["Authorization"]
        if authorization not in (None, f"Bearer {story.TOKEN}"):
            return Response(401, {"message": "Bad credentials"})
        if request.path == "/api/graphql":
            return self._history(request) if authorization else Response(401, {"message": "Sign in."})
        route = _ROUTE.fullmatch(request.path)
        if not route or (self.is_private and not authorization):
            return NOT_FOUND
        number, part = route.groups()
        if not number:
            return Response(200, self.repository)
        if int(number) not in self.issues:
            return NOT_FOUND
        if part:
            return self.numbered_page(getattr(self, part) if number == "12" else [], request)
        return Response(200, self.issues[int(number)])

    def _history(self, request):
        if "closingIssuesReferences" in request.body["query"]:
            page = graphql_page(self.closed_by_pull_request, request)
            return Response(200, {"data": {"node": {"closingIssuesReferences": page}}})
        revisions = self.revisions if request.body["variables"]["id"] == "I_12" else []
        node = {
            "lastEditedAt": revisions[0]["editedAt"] if revisions else None,
            "includesCreatedEdit": bool(revisions) and self.has_first_revision,
            "userContentEdits": graphql_page(revisions, request),
        }
        return Response(200, {"data": {"node": node}})
