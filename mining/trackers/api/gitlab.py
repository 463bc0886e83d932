"""GitLab: REST for the issue, GraphQL for its notes and description versions."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote

from mining.errors import BadSource
from mining.trackers.api.cached_tracker import CachedTracker, Payload
from mining.trackers.api.clock import SYSTEM_CLOCK, Clock
from mining.trackers.api.connection import Connection
from mining.trackers.api.credentials import Credentials
from mining.trackers.keys import is_jira_key
from mining.trackers.record import Record
from mining.trackers.settings import TrackerSettings
from mining.trackers.shapes.flat import flat_record
from mining.trackers.shapes.values import display, objects

_NOTES_QUERY = """
query($project: ID!, $iid: String!, $cursor: String) {
  project(fullPath: $project) {
    item: KIND(iid: $iid) {
      notes(first: 100, after: $cursor) {
        nodes {
          body system internal createdAt updatedAt
          author { username }
          systemNoteMetadata { descriptionVersion { description } }
        }
        pageInfo { hasNextPage endCursor }
      }
    }
  }
}
"""


class GitLab(CachedTracker):
    def __init__(
        self,
        settings: TrackerSettings,
        cache: Path,
        notify: Callable[[str], None],
        clock: Clock = SYSTEM_CLOCK,
    ) -> None:
        if not settings.project:
            raise BadSource('GitLab needs the project. Set [tracker] project to its path, "group/project".')
        server = (settings.url or "https://gitlab.com").removesuffix("/api/v4")
        server = server.removesuffix(f"/{settings.project}")
        credentials = Credentials.from_environment(settings.token_env, ("GITLAB_TOKEN",))
        address = f"{server}/api/v4/projects/{quote(settings.project, safe='')}"
        super().__init__(settings, cache, notify, clock, address=address, credentials=credentials)
        self._graphql = f"{server}/api/graphql"
        self._server = Connection("GitLab", credentials, notify, clock)

    def _tracker_key(self, key: str) -> str | None:
        return None if is_jira_key(key) else key

    def _fetch(self, key: str) -> Payload | None:
        iid, is_merge_request = key.removeprefix("!"), key.startswith("!")
        url = f"{self._address}/{'merge_requests' if is_merge_request else 'issues'}/{iid}"
        reply = self._server.get(url)
        if reply is None:
            if not self._project_is_visible:
                raise BadSource(
                    f"GitLab shows no project {self._settings.project} at {self._address}. "
                    f"Check [tracker] project and url. {self._credentials.remedy()}"
                )
            return None
        if not isinstance(reply.data, dict):
            raise self._server.not_the_api(self._address)
        notes = self._notes_with_versions(reply.data, iid, is_merge_request)
        closed = objects(self._server.get_all(f"{url}/closes_issues")) if is_merge_request else []
        return reply.data | {
            "notes": self._kept(self._plain_notes(url) if notes is None else notes),
            "closingIssuesReferences": [
                {name: each.get(name) for name in ("iid", "web_url")} for each in closed
            ],
        }

    @cached_property
    def _project_is_visible(self) -> bool:
        return self._server.get(self._address) is not None

    def _notes_with_versions(self, item: Payload, iid: str, is_merge_request: bool) -> list[Any] | None:
        # GraphQL takes only the project's present path, where REST also takes an id or a former path.
        reference = display((item.get("references") or {}).get("full"))
        project = reference.rpartition("!" if is_merge_request else "#")[0] or self._settings.project
        query = _NOTES_QUERY.replace("KIND", "mergeRequest" if is_merge_request else "issue")
        variables = {"project": project, "iid": iid}
        found = self._server.graphql_nodes(self._graphql, query, variables, ("project", "item", "notes"))
        return found[1] if found else None

    def _plain_notes(self, url: str) -> list[Any]:
        """For servers whose GraphQL has no description versions. REST lists notes only to a known user."""
        if self._credentials.token:
            return self._server.get_all(f"{url}/notes")
        self._say_once(
            f"GitLab shows comments and edits only with a token. Put one in {self._credentials.variable}."
        )
        return []

    def _kept(self, notes: list[Any]) -> list[Payload]:
        """Oldest first, and without the comments that would only sit in the cache unread."""
        kept = (
            note
            for note in objects(notes)
            if note.get("system") or (self._settings.comments and not note.get("internal"))
        )
        return sorted(kept, key=lambda note: display(note.get("createdAt") or note.get("created_at")))

    def _record(self, payload: Payload) -> Record:
        return flat_record(payload, self._settings)
