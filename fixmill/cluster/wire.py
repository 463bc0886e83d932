"""A two-way line between a job on a worker and the machine that sent it, through the scheduler."""

import socket
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from distributed import Client, Queue

from fixmill.cluster.messages import packed, unpacked

_BYTES, _END = "bytes", "end"


class Wire:
    """Carries messages, and the bytes of numbered connections."""

    def __init__(self, client: Client, inward: str, outward: str) -> None:
        self._inward, self._outward = Queue(inward, client), Queue(outward, client)
        self._sockets: dict[int, socket.socket] = {}

    def send(self, *message: object) -> None:
        with suppress(OSError):  # The scheduler is gone, which the job's own end will show.
            self._outward.put(packed(message))

    def messages(self) -> Iterator[tuple[Any, ...]]:
        """Until `stop`."""
        try:
            with suppress(OSError):
                while (message := unpacked(self._inward.get()))[0] != _END:
                    if message[0] == _BYTES:
                        self._deliver(*message[1:])
                    else:
                        yield message
        finally:
            for number in list(self._sockets):
                self._deliver(number, b"")

    def stop(self) -> None:
        with suppress(OSError):
            self._inward.put(packed((_END,)))

    def close(self) -> None:
        self._inward.close()
        self._outward.close()

    def join(self, number: int, connection: socket.socket) -> None:
        """To the other end's connection of the same number."""
        self._sockets[number] = connection
        threading.Thread(target=self._carry, args=(number, connection), daemon=True).start()

    def _carry(self, number: int, connection: socket.socket) -> None:
        with connection, suppress(OSError):
            while data := connection.recv(1 << 18):
                self.send(_BYTES, number, data)
        self._sockets.pop(number, None)
        self.send(_BYTES, number, b"")

    def _deliver(self, number: int, data: bytes) -> None:
        if connection := self._sockets.get(number):
            with suppress(OSError):
                connection.sendall(data) if data else connection.shutdown(socket.SHUT_RDWR)
