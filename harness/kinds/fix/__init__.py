"""`fix`: the agent gets the statement and a workspace, and changes the code."""

from harness.kinds.base import Kind


class Fix(Kind):
    """All that it does is what `Kind` does by default."""
