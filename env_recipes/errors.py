"""Expected failures of this package. Each message gives the cause and the remedy."""


class BadSetup(Exception):
    """The machine or the settings lack something that the user must supply."""


class SandboxFault(Exception):
    """The sandbox or a download failed. It says nothing about the code that was to run."""


class BuildFailed(Exception):
    """One step of making an environment failed."""

    def __init__(self, step: str, log: str) -> None:
        super().__init__(f"the {step} step failed")
        self.step = step
        self.log = log

    def __reduce__(self) -> tuple[type, tuple[str, str]]:
        return type(self), (self.step, self.log)


class Cancelled(Exception):
    """The job was ended because fixmill is stopping."""


class TooMuchOutput(Exception):
    """A job left more files than may be read back."""
