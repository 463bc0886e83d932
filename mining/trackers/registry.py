"""From the user's settings to a source of issues."""

from collections.abc import Callable
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import TYPE_CHECKING

from mining.errors import BadSource
from mining.trackers.base import Tracker
from mining.trackers.settings import TrackerSettings

if TYPE_CHECKING:
    from mining.trackers.files.export import IssueFiles

ENTRY_POINT_GROUP = "fixmill.trackers"
_CONTRACT = "It must take (settings, cache, notify) and return an object with an issue(key, before) method."

# Named, not imported, so that a command which asks no API does not pay for an HTTP client.
_BUILT_IN = {
    "github": "mining.trackers.api.github:GitHub",
    "gitlab": "mining.trackers.api.gitlab:GitLab",
    "jira": "mining.trackers.api.jira:Jira",
}


def open_issue_files(
    path: Path, settings: TrackerSettings, *, of_pull_requests: bool = False
) -> "IssueFiles":
    """The issues in an export or a folder. All of it is read and checked here."""
    from mining.trackers.files.export import IssueFiles

    own = settings.model_copy(update={"fields": ()}) if of_pull_requests else settings
    return IssueFiles(path, own, of_pull_requests=of_pull_requests)


def open_tracker(settings: TrackerSettings, cache: Path, notify: Callable[[str], None]) -> Tracker | None:
    """The API that the settings name, if any. No request is made until an issue is asked for."""
    if settings.kind is None:
        return None
    target = _target(settings.kind)
    try:
        factory = EntryPoint(settings.kind, target, ENTRY_POINT_GROUP).load()
    except Exception as error:  # Importing someone else's module can raise anything.
        raise BadSource(
            f"The tracker {target} cannot be loaded: {type(error).__name__}: {error}. "
            "Check [tracker] kind, and install its package beside fixmill."
        ) from error
    try:
        tracker: Tracker = factory(settings, cache, notify)
    except TypeError as error:
        raise BadSource(f"{target} is not a tracker: {error}. {_CONTRACT}") from error
    if not callable(getattr(tracker, "issue", None)):
        raise BadSource(f"{target} is not a tracker. {_CONTRACT}")
    return tracker


def _target(kind: str) -> str:
    if ":" in kind:
        return kind
    if kind.lower() in _BUILT_IN:
        return _BUILT_IN[kind.lower()]
    installed = {point.name: point.value for point in entry_points(group=ENTRY_POINT_GROUP)}
    if kind not in installed:
        known = ", ".join([*_BUILT_IN, *sorted(installed)])
        raise BadSource(
            f'There is no tracker "{kind}". Set [tracker] kind to one of {known}, or "module:attr".'
        )
    return installed[kind]
