"""What an attempt is asked to do with a task. Kinds are reported side by side, and never pooled."""

from enum import StrEnum


class Kind(StrEnum):
    FIX = "fix"
    CLOSED_BOOK = "closed-book"
    WRITE_TEST = "write-test"
