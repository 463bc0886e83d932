"""Runs inside the sandbox, on the task's Python (3.7 or later): take the orders, and sign each record."""

from __future__ import annotations

import hashlib
import json
import os
import sys
from typing import TYPE_CHECKING, Any, NoReturn

if TYPE_CHECKING:
    from env_recipes.ecosystems.python.inside.tracing import Tracer
else:
    from tracing import Tracer

    del sys.modules["tracing"]

# Bound now: tests patch these modules, and their patches are still in force when a result is recorded.
_dumps, _sha256, _write, _pid, _exit = json.dumps, hashlib.sha256, os.write, os.getpid, os._exit


class Recording:
    def __init__(self, orders_path: str) -> None:
        with open(orders_path, encoding="utf-8") as stream:
            self.orders: dict[str, Any] = json.load(stream)
        os.remove(orders_path)
        self._key = self.orders.pop("key").encode()
        self._output = os.open(self.orders["records"], os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND)
        self._position = 0
        self._owner = _pid()
        if self.orders["tripwire"]:
            self._write_file(self.orders["tripwire"], self.orders["tripwire_source"])
        if self.orders["settings_file"]:
            self._write_file(*self.orders["settings_file"])
        self.tracer = Tracer(self.orders["workspace"], self.orders["files"])
        if self.orders["wants_reach"]:
            self.tracer.install()

    def _write_file(self, name: str, text: str) -> None:
        path = os.path.join(self.orders["workspace"], name)
        if os.path.islink(path):
            os.remove(path)
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "w", encoding="utf-8") as stream:
            stream.write(text)

    def record(self, **fields: Any) -> None:
        if _pid() != self._owner:  # A test forked, and the child ran on into the runner.
            return
        signed = b"0\t%d\t%s" % (self._position, _dumps(fields).encode())
        signature = _sha256(b"%s\t%s" % (signed, self._key)).hexdigest().encode()
        _write(self._output, b"\n%s\t%s\n" % (signature, signed))
        self._position += 1

    def exit(self, code: int) -> NoReturn:
        for file, places in self.tracer.places():
            self.record(event="reach", file=file, places=places)
        self.record(event="exit", code=code)
        for output in (sys.__stdout__, sys.__stderr__):
            if output and not output.closed:
                output.flush()
        _exit(code)  # A thread that a test left running would keep an ordinary exit waiting.
