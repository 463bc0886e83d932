"""An issue as one flat object: GitHub's and GitLab's JSON, a row of a table, front matter."""

from collections.abc import Iterator, Mapping
from typing import Any

from mining.trackers.keys import Reference, canonical_key, parse_reference
from mining.trackers.record import BODY, DatedComment, Edit, Record, Text
from mining.trackers.settings import TrackerSettings
from mining.trackers.shapes.gitlab_notes import edits_in_notes
from mining.trackers.shapes.values import Malformed, display, first, fold, members, objects, prose, quoted

# Folded names, the most trustworthy first.
KEY_NAMES = ("issuekey", "workitemkey", "number", "iid", "issuenumber", "issueiid", "mriid", "key", "issueid")
LOOSE_KEY_NAMES = ("issue", "issueno", "no", "#", "id")
ADDRESS_NAMES = ("htmlurl", "weburl", "url")
TITLE_NAMES = ("title", "summary", "subject")
BODY_NAMES = ("body", "description")
_MERGE_COMMIT_NAMES = ("mergecommit", "mergecommitsha", "squashcommitsha")
_PULL_REQUEST_NAMES = ("pullrequest", "headrefname", "ispullrequest", *_MERGE_COMMIT_NAMES)


def flat_record(entry: Mapping[str, Any], settings: TrackerSettings) -> Record:
    row = {fold(name): value for name, value in entry.items()}
    reference = _reference(row)
    key = _key(row, reference)
    if not any(name in row for name in TITLE_NAMES):
        raise Malformed(f"issue {key} has no title")
    is_merge_request = "sourcebranch" in row or bool(reference and reference.key.startswith("!"))
    if is_merge_request and key.isdigit():
        key = f"!{key}"
    edited = display(row.get("lasteditedat"))
    return Record(
        key=key,
        title=prose(first(row, TITLE_NAMES), f"title of issue {key}"),
        body=Text(prose(first(row, BODY_NAMES), f"body of issue {key}")),
        has_body_field=any(name in row for name in BODY_NAMES),
        labels=labels(first(row, ("labels", "labellinks"))),
        comments=tuple(_comments(first(row, ("notes", "comments")))) if settings.comments else (),
        fields={name: Text(display(row[fold(name)])) for name in settings.fields if fold(name) in row},
        edits=(*edits_in_notes(row.get("notes")), *([Edit(BODY, edited, None)] if edited else [])),
        created=_created(row),
        is_pull_request=key.startswith("!") or _is_pull_request(row, reference),
        project=_project(row, reference),
        closes=tuple(_closed_issues(row.get("closingissuesreferences"), reference)),
        branch=display(first(row, ("headrefname", "sourcebranch"))),
        merge_commits=tuple(filter(None, (_hash(row.get(name)) for name in _MERGE_COMMIT_NAMES))),
    )


def _closed_issues(entries: Any, own: Reference | None) -> Iterator[str]:
    """A pull request can close another project's issue, whose number means nothing here."""
    for entry in objects(entries):
        row = {fold(name): value for name, value in entry.items()}
        reference = _reference(row)
        is_ours = own is None or reference is None or own.project == reference.project
        if is_ours and (key := canonical_key(first(row, ("number", "iid")))):
            yield key


def _hash(commit: Any) -> str:
    return display(commit.get("oid") if isinstance(commit, dict) else commit)


def _comments(entries: Any) -> Iterator[DatedComment]:
    """GitHub's comments and GitLab's notes, without those that not every reader of the issue sees."""
    for entry in objects(entries):
        row = {fold(name): value for name, value in entry.items()}
        if any(row.get(name) for name in ("system", "internal", "confidential", "isminimized")):
            continue
        written = first(row, ("lasteditedat", "updatedat"))
        # gh says that a comment was edited, but not when.
        if not written and not row.get("includescreatededit"):
            written = row.get("createdat")
        yield DatedComment(
            author=display(first(row, ("author", "user"))),
            body=Text(display(first(row, ("body", "note")))),
            written=display(written) or None,
        )


def _reference(row: Mapping[str, Any]) -> Reference | None:
    references = row.get("references")
    candidates = [row.get(name) for name in ADDRESS_NAMES + KEY_NAMES]
    candidates.append(references.get("full") if isinstance(references, dict) else None)
    return next(filter(None, map(parse_reference, candidates)), None)


def _key(row: Mapping[str, Any], reference: Reference | None) -> str:
    spelling = first(row, KEY_NAMES)
    if reference and (spelling is None or parse_reference(spelling)):
        return reference.key
    # Beside these, `id` is the server's database id, which no commit mentions.
    if spelling is None and not any(name in row for name in (*KEY_NAMES, "nodeid", "projectid")):
        spelling = first(row, LOOSE_KEY_NAMES)
    if spelling is None:
        raise Malformed("an issue has no number (looked for `number`, `iid` and `key`)")
    key = canonical_key(spelling)
    if key is None:
        raise Malformed(f"{quoted(spelling)} is not an issue number such as 12 or a key such as PLAT-12")
    return key


def _is_pull_request(row: Mapping[str, Any], reference: Reference | None) -> bool:
    marks = (row.get(name) for name in _PULL_REQUEST_NAMES)
    if any(str(mark).casefold() not in ("none", "false", "") for mark in marks):
        return True
    return bool(reference and reference.is_pull_request)


def labels(value: Any) -> tuple[str, ...]:
    names = value.split(",") if isinstance(value, str) else map(display, members(value))
    return tuple(name.strip() for name in names if name.strip())


def _created(row: Mapping[str, Any]) -> str | None:
    if utc := display(row.get("createdatutc")):
        return f"{utc} UTC"
    return display(first(row, ("createdat", "created"))) or None


def _project(row: Mapping[str, Any], reference: Reference | None) -> str | None:
    if reference:
        return reference.project
    repository = first(row, ("repository", "repo"))
    if isinstance(repository, dict):
        repository = first(repository, ("nameWithOwner", "full_name", "name"))
    address = display(row.get("repositoryurl")).partition("/repos/")[2]
    return display(repository or address or first(row, ("projectid", "project"))).casefold() or None
