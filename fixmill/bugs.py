"""Keep a bug that one task meets from stopping the others."""

import errno
import traceback
from contextlib import suppress
from dataclasses import dataclass, field

from env_recipes import activity
from env_recipes.errors import Cancelled
from env_recipes.keys import digest
from env_recipes.network import Network
from fixmill.bench import Bench
from fixmill.errors import BAD_INPUT, INFRASTRUCTURE, CheckFailed, WorkLeftOver
from fixmill.full_disk import full_disk_message
from mining.files import printable
from mining.reason import Reason

INTERNAL_ERROR = "internal_error"
_MOST_LISTED = 10
# Other errors of the system are the machine's, and the next task would meet them too.
_OF_ONE_PATH = (errno.ENOENT, errno.EEXIST, errno.EISDIR, errno.ENOTDIR, errno.ENAMETOOLONG, errno.E2BIG)


def is_bug(error: Exception, bench: Bench) -> bool:
    is_expected = isinstance(error, (*BAD_INPUT, *INFRASTRUCTURE, CheckFailed, Cancelled))
    is_of_one_path = isinstance(error, OSError) and error.errno in _OF_ONE_PATH
    return (is_of_one_path or not is_expected) and not full_disk_message(error, bench.folder)


@dataclass
class Bugs:
    bench: Bench
    met: dict[str, Reason] = field(default_factory=dict)
    """By task."""

    def record(self, task_id: str, error: Exception) -> tuple[Reason, str]:
        """The task's reason, and the traceback. Raises the error again if it is no bug."""
        if not is_bug(error, self.bench):
            raise error
        # The task's own redaction also knows the secrets that its recipe names.
        own, network = activity.current(), Network()
        text, summary = (
            printable(network.redact(own.redact(each) if own else each))
            for each in ("".join(traceback.format_exception(error)), f"{type(error).__name__}: {error}")
        )
        detail = f"fixmill met a bug ({summary.splitlines()[0][:200]})"
        with suppress(OSError):
            path = self.bench.log_file(f"{task_id}-{digest(text)[:6]}.traceback")
            path.write_text(text, encoding="utf-8")
            detail += f"; its traceback is in the bench's {path.relative_to(self.bench.folder)}"
        self.met[task_id] = Reason(INTERNAL_ERROR, detail)
        return self.met[task_id], text

    def summary(self) -> str:
        lines = [f"  {task}: {finding.detail}" for task, finding in list(self.met.items())[:_MOST_LISTED]]
        return "\n".join(
            [
                f"A bug in fixmill stopped {len(self.met):,} of the tasks, and the others went on:",
                *lines,
                f"Please report it, with the traceback from {self.bench.log_file('')}. "
                "No task is rejected for it, so each can be tried again.",
            ]
        )

    def refuse_if_any(self) -> None:
        if self.met:
            raise WorkLeftOver(self.summary())
