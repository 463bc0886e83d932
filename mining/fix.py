"""A landing's change, with what its commits say of it and what mining decided."""

from mining.change import Change, Measures
from mining.files import printable
from mining.history import Landing
from mining.reason import Reason
from mining.repository import Repository, commit_message
from mining.split import SplitRules


class Fix(Change):
    def __init__(
        self, repository: Repository, landing: Landing, rules: SplitRules, measures: Measures | None = None
    ) -> None:
        assert landing.base is not None
        super().__init__(repository, landing.base, landing.tip.id, rules, measures)
        self.landing = landing
        self.rejection: Reason | None = None
        self.holds: list[Reason] = []
        self.flags: list[str] = []

    @property
    def subject(self) -> str:
        """A merge's own only names a branch."""
        notes = self.landing.commits
        telling = [note for note in notes if note.closes] or [note for note in notes if len(note.parents) < 2]
        return printable((telling or [self.landing.tip])[0].subject)

    def messages(self) -> list[str]:
        """The messages that its authors wrote; a merge's own is mostly boilerplate."""
        notes = [note for note in self.landing.commits if len(note.parents) < 2] or self.landing.commits
        return [commit_message(self._repository.commit(note.id)) for note in notes]
