"""Expected failures of this package. Each message gives the cause and the remedy."""


class BadSource(Exception):
    """The repository, revision, issue file or tracker setting cannot be used as given."""


class MissingObject(BadSource):
    """A partial or damaged clone lacks a file, folder or commit that is needed."""

    def __init__(self, what: str, remedy: str) -> None:
        super().__init__(f"The clone lacks {what}. {remedy}")
        self.what, self.remedy = what, remedy

    def __reduce__(self) -> tuple[type, tuple[str, str]]:
        return type(self), (self.what, self.remedy)


class SourceUnavailable(Exception):
    """A remote repository or tracker could not be reached; trying later may work."""
