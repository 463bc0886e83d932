"""Find each SWE-bench row's repository, and make a draft of the row."""

from collections.abc import Sequence
from pathlib import Path

from corpus.imports.draft import Draft
from corpus.imports.swebench import SweBenchRow
from fixmill.bench import Bench
from fixmill.config_file import remember
from fixmill.folders import CONFIG_FILE
from fixmill.progress import Progress
from fixmill.stages.init import given_repository
from mining.repository import Repository


class RowSources:
    """A row takes the first repository that has its commit: the bench's, then those given, then GitHub's."""

    def __init__(self, bench: Bench, locations: Sequence[str], progress: Progress) -> None:
        self.bench, self._progress = bench, progress
        self._given = [given_repository(location, bench.folder) for location in locations]
        self._may_fetch = not locations

    def drafts(self, rows: Sequence[SweBenchRow]) -> tuple[list[Draft], dict[str, str]]:
        """With the rows that are left out, and why."""
        drafts, left_out = [], {}
        for row in rows:
            if (found := self._find(row)) is None:
                left_out[row.instance_id] = (
                    f"no repository has its commit {row.base_commit[:10]} of {row.repo}"
                )
                continue
            name, clone = found
            origin = row.origin(clone, name)
            try:
                drafts.append(row.draft(origin, clone, self.bench.additions(origin)))
            except ValueError as error:
                left_out[row.instance_id] = f"its patches cannot be used: {error}"
        return drafts, left_out

    def _find(self, row: SweBenchRow) -> tuple[str | None, Repository] | None:
        config = self.bench.config
        for name in [*([None] if config.repository else []), *config.repositories]:
            if self.bench.clone(name).has_object(row.base_commit):
                return name, self.bench.clone(name)
        if row.repo in config.repositories:
            return None
        candidates = self._given
        if self._may_fetch and "/" in row.repo:
            url = f"https://github.com/{row.repo}"
            self._progress.note(f"Cloning {url}. To use a clone that you have, give --repo PATH.")
            candidates = [given_repository(url, self.bench.folder)]
        for clone, location in candidates:
            if clone.has_object(row.base_commit):
                return self._keep(row.repo, location), clone
        return None

    def _keep(self, name: str, location: str) -> str | None:
        """The first becomes the bench's own, so that its recipes apply."""
        is_first = self.bench.config.repository is None
        setting = {"": {"repository": location}} if is_first else {"repositories": {name: location}}
        remember(Path(self.bench.folder, CONFIG_FILE), setting)
        self.bench = Bench(self.bench.folder)
        return None if is_first else name
