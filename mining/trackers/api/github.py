"""GitHub and GitHub Enterprise: REST for the issue, GraphQL for the earlier versions of its body."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from urllib.parse import urlsplit

from mining.errors import BadSource
from mining.trackers.api.cached_tracker import CachedTracker, Payload
from mining.trackers.api.clock import SYSTEM_CLOCK, Clock
from mining.trackers.api.connection import Connection
from mining.trackers.api.credentials import Credentials
from mining.trackers.keys import is_jira_key
from mining.trackers.record import BODY, TITLE, Edit, Record, Text
from mining.trackers.settings import TrackerSettings
from mining.trackers.shapes.flat import flat_record
from mining.trackers.shapes.values import display, objects

BODY_HISTORY_QUERY = """
query($id: ID!, $cursor: String) {
  node(id: $id) {
    ... on Comment {
      lastEditedAt
      includesCreatedEdit
      userContentEdits(first: 100, after: $cursor) {
        nodes { editedAt deletedAt diff }
        pageInfo { hasNextPage endCursor }
      }
    }
  }
}
"""
_CLOSED_ISSUES_QUERY = """
query($id: ID!, $cursor: String) {
  node(id: $id) {
    ... on PullRequest {
      closingIssuesReferences(first: 100, after: $cursor) {
        nodes { number url }
        pageInfo { hasNextPage endCursor }
      }
    }
  }
}
"""


def api_addresses(url: str | None, project: str) -> tuple[str, str]:
    """The REST root and the GraphQL endpoint that go with a server's address."""
    host = (urlsplit(url or "").hostname or "github.com").removeprefix("www.").removeprefix("api.")
    if url is None or host == "github.com" or host.endswith(".ghe.com"):
        return f"https://api.{host}", f"https://api.{host}/graphql"
    server = url.removesuffix("/api/v3").removesuffix(f"/{project}")
    return f"{server}/api/v3", f"{server}/api/graphql"


class GitHub(CachedTracker):
    def __init__(
        self,
        settings: TrackerSettings,
        cache: Path,
        notify: Callable[[str], None],
        clock: Clock = SYSTEM_CLOCK,
    ) -> None:
        if not settings.project or not re.fullmatch(r"[\w-]+/[\w.-]+", settings.project, re.ASCII):
            raise BadSource('GitHub needs the repository. Set [tracker] project to its "owner/repo".')
        rest, self._graphql = api_addresses(settings.url, settings.project)
        credentials = Credentials.from_environment(settings.token_env, ("GITHUB_TOKEN", "GH_TOKEN"))
        address = f"{rest}/repos/{settings.project}"
        super().__init__(settings, cache, notify, clock, address=address, credentials=credentials)
        headers = {"Accept": "application/vnd.github+json"}
        self._server = Connection("GitHub", credentials, notify, clock, headers)

    def _tracker_key(self, key: str) -> str | None:
        return None if is_jira_key(key) else key.removeprefix("!")

    def _fetch(self, key: str) -> Payload | None:
        if not self._credentials.token and not self._credentials.is_required:
            self._say_once(
                "Without a token, github.com allows 60 requests an hour (about 30 issues) and does not show "
                f"edits to an issue's body. Put one in {self._credentials.variable} to lift both limits."
            )
        # 410 is a deleted issue.
        reply = self._server.get(f"{self._address}/issues/{key}", absent=(404, 410))
        if reply is None:
            self._check_repository()
            return None
        if not isinstance(reply.data, dict):
            raise self._server.not_the_api(self._address)
        # A transferred issue answers from its new repository.
        issue, url = reply.data, str(reply.url)
        events = objects(self._server.get_all(f"{url}/events"))
        wants_comments = self._settings.comments and issue.get("comments")
        return {
            "issue": issue | self._closed_issues(issue),
            "renames": [
                {"at": event.get("created_at"), "from": (event.get("rename") or {}).get("from")}
                for event in events
                if event.get("event") == "renamed"
            ],
            "body_history": self._body_history(issue) if self._credentials.token else None,
            "comments": self._server.get_all(f"{url}/comments") if wants_comments else [],
        }

    def _is_complete(self, payload: Payload) -> bool:
        return payload["body_history"] is not None or not self._credentials.token

    def _body_history(self, issue: Payload) -> Payload | None:
        variables = {"id": issue.get("node_id")}
        path = ("node", "userContentEdits")
        found = self._server.graphql_nodes(self._graphql, BODY_HISTORY_QUERY, variables, path)
        if found is None:
            self._say_once("GitHub refused to list edits, so issue bodies are taken as they stand today.")
            return None
        owner, revisions = found
        return owner | {"userContentEdits": revisions}

    def _closed_issues(self, issue: Payload) -> Payload:
        """Only GraphQL knows those that were linked by hand."""
        if not (issue.get("pull_request") and self._credentials.token):
            return {}
        variables, path = {"id": issue.get("node_id")}, ("node", "closingIssuesReferences")
        found = self._server.graphql_nodes(self._graphql, _CLOSED_ISSUES_QUERY, variables, path)
        return {path[-1]: found[1]} if found else {}

    @cached_property
    def _repository(self) -> Payload | None:
        reply = self._server.get(self._address)
        return reply.data if reply and isinstance(reply.data, dict) else None

    def _check_repository(self) -> None:
        project = self._settings.project
        if self._repository is None:
            raise BadSource(
                f"GitHub shows no repository {project} at {self._address}. Check [tracker] project and url. "
                f"{self._credentials.remedy()}"
            )
        if self._repository.get("has_issues") is False:
            raise BadSource(
                f"{project} has its issues turned off, as forks do. "
                "Set [tracker] project to the repository that holds them."
            )

    def _record(self, payload: Payload) -> Record:
        record = flat_record(payload["issue"] | {"comments": payload["comments"]}, self._settings)
        renames = (
            Edit(TITLE, display(rename["at"]), Text(display(rename["from"])) if rename["from"] else None)
            for rename in payload["renames"]
        )
        return replace(record, edits=(*renames, *_body_edits(payload["body_history"] or {})))


def _body_edits(history: Payload) -> Iterator[Edit]:
    """Despite its name, a revision's `diff` is the whole body. They come newest first."""
    revisions = objects(history.get("userContentEdits"))[::-1]
    revisions.sort(key=lambda revision: display(revision.get("editedAt")))
    previous: Text | None = None
    for index, revision in enumerate(revisions):
        if index or not history.get("includesCreatedEdit"):
            yield Edit(BODY, display(revision.get("editedAt")), previous)
        is_kept = revision.get("diff") is not None and not revision.get("deletedAt")
        previous = Text(display(revision["diff"])) if is_kept else None
    # Edits from before GitHub kept revisions left only their time.
    if not revisions and history.get("lastEditedAt"):
        yield Edit(BODY, display(history["lastEditedAt"]), None)
