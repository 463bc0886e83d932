"""Decide, for every landing in a history, whether it is a fix that can become a task."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from datetime import UTC, date, datetime, time
from functools import partial
from typing import cast

import pygit2

from mining import authors, twins
from mining.change import Change, Measures, missing_objects
from mining.errors import BadSource, MissingObject
from mining.fix import Fix
from mining.history import History, Landing, Note, whole_branch
from mining.limits import MOST_MESSAGE_BYTES
from mining.links import LinkReader
from mining.missing import UNREADABLE
from mining.reason import Reason
from mining.remote import is_url, project_path
from mining.repository import Repository
from mining.reverts import is_revert, reverted
from mining.series import joined_halves
from mining.settings import MineSettings
from mining.split import Findings, Role, Split, SplitRules
from mining.workers import Workers

Decision = Fix | Reason
"""A fix to list, rejected or not; or why the landing is passed over."""
Ends = tuple[str, str]
"""A change's base commit, and its last."""

_NO_LINK = Reason("no_issue_link", "its message closes no issue of this repository")
NO_CODE = Reason("no_code", "it changes no code")
NO_TESTS = Reason("no_tests", "it adds or changes no test")
_REVERT = Reason("revert", "it reverts an earlier change")
_GATHERS = Reason(
    "integration_merge", "it merges a release or integration branch; each change in that is judged alone"
)
_LONG_MESSAGE = Reason(
    "long_message",
    f"its message is over {MOST_MESSAGE_BYTES:,} bytes, so only its subject was read for links",
)
_FIRST = Reason("first_commit", "it has no parent to serve as a base")
# Neighbours share most of their files, which a worker has then unpacked already.
_MEASURES_AT_ONCE = 32
# Each holds its files' bytes.
_SPLITS_AT_ONCE = 8


def own_projects(repository: Repository, configured: str | None) -> list[str]:
    """The names under which messages can refer to this repository."""
    hosted = [
        project_path(url) for url in repository.remote_urls if is_url(url) and not url.startswith("file:")
    ]
    if configured or hosted:
        return [*filter(None, [configured]), *hosted]
    names = [repository.path.name, *(url.rstrip("/").rpartition("/")[2] for url in repository.remote_urls)]
    return [name.removesuffix(".git") for name in names]


def link_reader(repository: Repository, settings: MineSettings, project: str | None) -> LinkReader:
    return LinkReader(own_projects(repository, project), settings.jira_projects, settings.link_patterns)


class Miner:
    def __init__(
        self,
        repository: Repository,
        settings: MineSettings,
        rules: SplitRules,
        project: str | None,
        find_roles: Callable[[str], Findings] = lambda _: {},
    ) -> None:
        """`find_roles` gives a revision's findings for `rules`. It may be called in another process."""
        self._repository, self._settings, self._rules = repository, settings, rules
        self._links = link_reader(repository, settings, project)
        self._find_roles = find_roles
        self.workers = Workers(self)
        """Within `with miner.workers`, `mine` and `splits` use several cores."""

    def mine(self, already_taken: Collection[str] = (), since: date | None = None) -> dict[Landing, Decision]:
        """A decision for every landing, oldest first. Most of those before `since` are not even read."""
        start = datetime.combine(since, time(), UTC).timestamp() if since else None
        findings = self.workers.map(Miner._roles_at, [self._settings.branch])
        landings = self._history(self._settings.branch, start).landings(already_taken)
        self._rules = self._rules.with_findings(next(findings))
        measured = self._measured([landing for landing in landings if self._may_be_a_fix(landing)])
        # What needs no measures comes first, while the workers are busy.
        wholes = joined_halves(landings, self._roles, already_taken, self._is_wanted)
        if wholes:
            halves = {half for pair in wholes.values() for half in pair}
            kept = (landing for landing in landings if landing not in halves)
            landings = sorted([*kept, *wholes], key=lambda landing: landing.tip.time)
        undone = reverted(landings)
        passed = list(map(self._why_passed_over, landings))
        found = {landing: self._fix(landing, measures) for landing, measures in measured}
        decisions = {
            landing: why or found.get(landing) or self._fix(landing)
            for landing, why in zip(landings, passed, strict=True)
        }
        fixes = [fix for fix in decisions.values() if isinstance(fix, Fix)]
        for fix in fixes:
            if is_revert(fix.landing):
                fix.rejection = _REVERT
            elif fix.landing in undone:
                fix.rejection = Reason("reverted", f"it was reverted by {undone[fix.landing].id[:10]}")
        twins.reject_copies(
            [fix for fix in fixes if not fix.rejection and fix.has_tests],
            is_extra=lambda fix: fix.landing in wholes or not self._is_linked(fix.landing),
        )
        twins.hold_pieces(fix for fix in fixes if not fix.rejection)

        decisions.update((fix.landing, self._select(fix)) for fix in fixes)
        if self._settings.limit:
            self._keep_newest(decisions, self._settings.limit)
        return decisions

    def splits(self, fixes: Iterable[Fix]) -> Iterator[Split]:
        job = partial(Miner._split, findings=self._rules.findings)
        return self.workers.map(job, [(fix.base_commit, fix.commit) for fix in fixes], _SPLITS_AT_ONCE)

    def take_all(self, revisions: Sequence[str]) -> list[Fix]:
        """Each commit once. The first one's use of its files stands for all."""
        self._rules = self._rules.with_findings(self._roles_at(revisions[0]))
        return list({fix.commit: fix for fix in map(self.take, revisions)}.values())

    def take(self, revision: str) -> Fix:
        """A commit that the user chose: it needs no link, and no size cap applies."""
        commit = self._repository.commit(revision)
        if not commit.parent_ids:
            raise BadSource(
                f"{revision} is a first commit, so it has no base. Choose a commit that has a parent."
            )
        note = self._history(str(commit.id), commit.commit_time).head
        fix = Fix(self._repository, Landing(whole_branch(note), note.parents[0]), self._rules)
        if fix.missing:
            raise fix.missing
        if fix.is_vast:
            fix.rejection = fix.unusable
        elif not fix.with_role(Role.CODE):
            fix.rejection = NO_CODE
        else:
            fix.rejection = fix.unusable if fix.has_tests else NO_TESTS
        return fix

    def _history(self, revision: str, since: float | None = None) -> History:
        return History(self._repository.git, self._repository.commit(revision), self._links, since)

    def _roles_at(self, revision: str) -> Findings:
        return self._find_roles(revision)

    def _measured(self, landings: Sequence[Landing]) -> Iterator[tuple[Landing, Measures | None]]:
        ends = [(str(landing.base), landing.tip.id) for landing in landings]
        job = partial(Miner._measure, findings=self._rules.findings)
        return zip(landings, self.workers.map(job, ends, _MEASURES_AT_ONCE), strict=True)

    def _read(self, ends: Ends, findings: Findings) -> Change:
        """A worker was forked before the findings were known."""
        self._rules = self._rules.with_findings(findings)
        return Change(self._repository, *ends, self._rules)

    def _measure(self, ends: Ends, findings: Findings) -> Measures | None:
        try:
            return self._read(ends, findings).measures()
        except (MissingObject, *UNREADABLE):  # Mining may never ask for what is damaged.
            return None

    def _split(self, ends: Ends, findings: Findings) -> Split:
        return self._read(ends, findings).split()

    def _may_be_a_fix(self, landing: Landing) -> bool:
        """By what its commits say, without a look at its files."""
        return self._is_wanted(landing) and landing.base is not None and not _only_gathers(landing.tip)

    def _why_passed_over(self, landing: Landing) -> Reason | None:
        if self._may_be_a_fix(landing):
            return None
        if _only_gathers(landing.tip):
            return _GATHERS
        if self._is_wanted(landing):
            return _FIRST
        if any(note.has_long_message for note in landing.commits):
            return _LONG_MESSAGE
        return _REVERT if is_revert(landing) else _NO_LINK

    def _fix(self, landing: Landing, measures: Measures | None = None) -> Decision:
        try:
            fix = Fix(self._repository, landing, self._rules, measures)
        except MissingObject as error:
            return missing_objects(error)
        return fix if fix.is_vast or fix.with_role(Role.CODE) else NO_CODE

    def _is_wanted(self, landing: Landing) -> bool:
        return self._settings.all_changes or self._is_linked(landing)

    def _is_linked(self, landing: Landing) -> bool:
        return bool(landing.issues or (self._settings.pull_requests and landing.tip.pull_request))

    def _roles(self, landing: Landing) -> list[Role]:
        try:
            fix = Fix(self._repository, landing, self._rules)
        except MissingObject:
            return []
        # Inner tests make a change of code whole as it is.
        return ([Role.CODE] if fix.with_role(Role.CODE) else []) + ([Role.TEST] if fix.has_tests else [])

    def _select(self, fix: Fix) -> Decision:
        settings, day = self._settings, datetime.fromtimestamp(fix.landing.tip.time, UTC).date()
        may_have_tests = fix.is_vast or fix.has_tests or (fix.has_mixed_files and fix.missing)
        if not (may_have_tests or (fix.rejection is _REVERT and fix.with_role(Role.TEST))):
            return NO_TESTS
        if not (settings.since or day) <= day <= (settings.until or day):
            return Reason("outside_dates", f"it landed on {day}")
        if settings.folder and not any(
            path.startswith(f"{settings.folder}/") for path in fix.with_role(Role.CODE)
        ):
            return Reason("outside_folder", f"it changes no code in {settings.folder}")
        if fix.missing:  # It is no task yet, so that nothing stale is left when its files arrive.
            return missing_objects(fix.missing)
        by_author = self._judge_authors(fix)
        fix.rejection = fix.rejection or fix.unusable or by_author or self._judge_size(fix)
        return fix

    def _judge_authors(self, fix: Fix) -> Reason | None:
        notes = [note for note in fix.landing.commits if len(note.parents) < 2]
        commits = [cast(pygit2.Commit, self._repository.git[note.id]) for note in notes]
        checks = (
            ("bot_author", "bots", bool(commits) and all(map(authors.is_by_bot, commits)), "a bot wrote it"),
            ("ai_author", "ai_authors", any(map(authors.names_ai, commits)), "it names an AI as an author"),
        )
        for code, setting, applies, detail in checks:
            policy = getattr(self._settings, setting) if applies else "keep"
            if policy == "reject":
                return Reason(code, f"{detail} (mine.{setting})")
            if policy == "flag":
                fix.flags.append(code)
        return None

    def _judge_size(self, fix: Fix) -> Reason | None:
        measures = (
            ("too_large", "max_files", fix.size.files, "it changes {} code files"),
            ("too_large", "max_lines", fix.size.lines, "it changes {} lines of code"),
            ("several_changes", "max_issues", len(fix.landing.issues), "it closes {} issues"),
            ("several_changes", "max_folders", len(fix.folders), "it changes code in {} folders"),
        )
        for code, setting, count, detail in measures:
            if count > (most := getattr(self._settings, setting)):
                return Reason(code, f"{detail.format(count)} (mine.{setting} is {most})")
        return None

    @staticmethod
    def _keep_newest(decisions: dict[Landing, Decision], limit: int) -> None:
        room = limit
        for landing, decision in reversed(decisions.items()):
            if isinstance(decision, Fix):
                if room == 0:
                    decisions[landing] = Reason("over_limit", f"only the newest {limit} fixes were asked for")
                elif not decision.rejection:
                    room -= 1


def _only_gathers(tip: Note) -> bool:
    """It is a change of its own if its message closes an issue that none of the commits in it does."""
    return tip.gathers and all(
        any(key in note.closes for note in whole_branch(tip)[:-1]) for key in tip.closes
    )


def passed_over(decisions: Sequence[Decision]) -> dict[str, int]:
    return dict(
        Counter(decision.code for decision in decisions if isinstance(decision, Reason)).most_common()
    )
