"""GitLab's REST and GraphQL APIs."""

import html
import re

from mining.trackers.api.gitlab import GitLab
from tests.trackers import shapes, story
from tests.trackers.exports import EMPTY
from tests.trackers.stand_ins.server import Response, StandIn, graphql_page

UNAUTHORIZED = Response(401, {"message": "401 Unauthorized"})
_ROUTE = re.compile(r"/api/v4/projects/(?:acme%2Fshop|81)(?:/(issues|merge_requests)/(\d+)(/\w+)?)?")


class GitLabStandIn(StandIn):
    kind, client_class, token_variable = "gitlab", GitLab, "GITLAB_TOKEN"

    def __init__(self, cache):
        super().__init__(cache)
        self.issues = {12: shapes.gitlab_issue(), 13: shapes.gitlab_issue(**EMPTY)}
        self.merge_requests = {}
        self.closed_by_merge_request = []
        self.notes = [shapes.gitlab_note(*comment) for comment in shapes.COMMENTS]
        self.add_comment(story.OPENED, "assigned to @maintainer", system=True)
        self.has_description_versions = True

    def add_comment(self, at, body, **more):
        self.notes.append(shapes.gitlab_note(at, body, **more))

    def edit_title(self, at, title):
        old, new = (
            f'<code class="idiff"><span class="idiff left right">{html.escape(text)}</span></code>'
            for text in (self.issues[12]["title"], title)
        )
        self.add_comment(at, f"<p>changed title from {old} to {new}</p>", system=True)
        self.issues[12]["title"] = title

    def edit_body(self, at, body):
        self.add_comment(at, "changed the description", system=True, version={"description": body})
        self.issues[12]["description"] = body

    def throttled(self, request, until):
        headers = {"RateLimit-Remaining": 0, "RateLimit-Reset": until, "Retry-After": int(until - self.now)}
        return Response(429, "Retry later\n", headers)

    def answer(self, request):
        authorization = request.headers["Authorization"]
        if authorization not in (None, f"Bearer {story.TOKEN}"):
            return UNAUTHORIZED
        if request.path == "/api/graphql":
            return self._graphql(request)
        route = _ROUTE.fullmatch(request.path)
        if not route or (self.is_private and not authorization):
            return Response(404, {"message": "404 Project Not Found"})
        kind, number, part = route.groups()
        if not kind:
            return Response(200, {"id": 81, "path_with_namespace": story.PROJECT})
        if int(number) not in getattr(self, kind):
            return Response(404, {"message": "404 Not found"})
        if part == "/closes_issues" and kind == "merge_requests":
            return self.numbered_page(self.closed_by_merge_request, request)
        if part:
            notes = [{name: note[name] for name in note if name != "version"} for note in self.notes[::-1]]
            return self.numbered_page(notes, request) if authorization else UNAUTHORIZED
        return Response(200, getattr(self, kind)[int(number)])

    def _graphql(self, request):
        if not self.has_description_versions:
            return Response(200, {"errors": [{"message": "Field 'systemNoteMetadata' doesn't exist"}]})
        variables = request.body["variables"]
        if variables["project"] != story.PROJECT:
            return Response(200, {"data": {"project": None}})
        is_the_story = variables["iid"] == "12" and "issue(iid" in request.body["query"]
        nodes = [
            {name: note[name] for name in ("body", "system", "internal", "author")}
            | {"createdAt": note["created_at"], "updatedAt": note["updated_at"]}
            | {"systemNoteMetadata": {"descriptionVersion": note.get("version")} if note["system"] else None}
            for note in (self.notes if is_the_story else [])
        ]
        return Response(200, {"data": {"project": {"item": {"notes": graphql_page(nodes, request)}}}})
