"""The tracker behind `--issues PATH`."""

from collections.abc import Collection
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from mining.errors import BadSource
from mining.trackers.base import Issue
from mining.trackers.files.entry import Entry
from mining.trackers.files.formats import entries
from mining.trackers.keys import canonical_key, is_jira_key
from mining.trackers.record import Record
from mining.trackers.settings import TrackerSettings
from mining.trackers.shapes.flat import flat_record
from mining.trackers.shapes.jira import is_jira, jira_record
from mining.trackers.shapes.values import Malformed


class IssueFiles:
    def __init__(self, path: Path, settings: TrackerSettings, *, of_pull_requests: bool = False) -> None:
        """An export `of_pull_requests` need not have a field that shows them to be such."""
        found = [(entry.place, _record(entry, settings)) for entry in entries(path)]
        if of_pull_requests:
            found = [(place, replace(record, is_pull_request=True)) for place, record in found]
        self._records = _by_key(_of_one_project(found, path, settings.project))
        _check_fields(self._records.values(), path, settings)
        self.merged_as = {
            commit: key.removeprefix("!")
            for key, record in self._records.items()
            for commit in record.merge_commits
        }
        """The number of the pull request that each commit merged."""

    @property
    def is_empty(self) -> bool:
        return not self._records

    def issue(self, key: str, before: datetime) -> Issue | None:
        key = canonical_key(key) or key
        record = self._records.get(key)
        # GitHub lists a pull request under a plain number.
        if record is None and (numbered := self._records.get(key.removeprefix("!"))):
            record = numbered if numbered.is_pull_request else None
        return record.as_of(key, before) if record else None


def _record(entry: Entry, settings: TrackerSettings) -> Record:
    try:
        return (jira_record if is_jira(entry.data) else flat_record)(entry.data, settings)
    except Malformed as error:
        raise BadSource(f"{entry.place}: {error}. Correct it, or export the issues again.") from None
    except RecursionError:
        raise BadSource(f"{entry.place}: the issue is nested too deeply to read. Remove it.") from None


def _of_one_project(
    found: list[tuple[str, Record]], path: Path, wanted: str | None
) -> list[tuple[str, Record]]:
    """Another project's issue 12 is the wrong text even when this project's is not in the export."""
    projects = {record.project for _, record in found if record.project and not is_jira_key(record.key)}
    # A bare name or a numeric id cannot be told apart from the configured path.
    if len(projects) <= 1 and (wanted is None or not any("/" in project for project in projects)):
        return found
    chosen = {project for project in projects if wanted and _names_project(wanted.casefold(), project)}
    if not chosen:
        listed = ", ".join(sorted(projects)[:10])
        problem = f"has no issues of {wanted}, only of" if wanted else "holds the issues of several projects:"
        raise BadSource(
            f"{path} {problem} {listed}. Set [tracker] project to the one that this repository's commits "
            "refer to, or export that project alone."
        )
    return [
        (place, record)
        for place, record in found
        if record.project in chosen or is_jira_key(record.key) or projects == chosen
    ]


def _names_project(wanted: str, project: str) -> bool:
    return project in (wanted, wanted.rpartition("/")[2])


def _by_key(found: list[tuple[str, Record]]) -> dict[str, Record]:
    """Overlapping pages repeat an issue harmlessly; two texts for one key leave no right answer."""
    first_seen: dict[str, tuple[str, Record]] = {}
    for place, record in found:
        first_place, known = first_seen.setdefault(record.key, (place, record))
        if (known.title.strip(), known.body.source) != (record.title.strip(), record.body.source):
            raise BadSource(
                f"{place}: issue {record.key} has different text at {first_place}. Keep one of them; "
                "if they belong to different projects, export one project alone."
            )
    return {key: record for key, (_, record) in first_seen.items()}


def _check_fields(records: Collection[Record], path: Path, settings: TrackerSettings) -> None:
    if not records:
        return
    if not any(record.has_body_field for record in records):
        raise BadSource(
            f"{path} has titles but no `body` or `description`. Export that field too, "
            "as `gh issue list --state all --limit 100000 --json number,title,body` does."
        )
    for name in settings.fields:
        if not any(name in record.fields for record in records):
            raise BadSource(
                f"No issue in {path} has the field {name!r}. Export it too (in Jira's JSON, with "
                "expand=names), or correct [tracker] fields."
            )
