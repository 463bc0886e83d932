"""A container's log and channel over one attach stream, which reaches an engine on any machine."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from docker.models.containers import Container

from env_recipes.sandboxes.base import Channel

_HEADER = struct.Struct(">BxxxL")
_STDOUT = 1


@contextmanager
def attached(container: Container, channel: Channel | None) -> Iterator[Iterator[bytes]]:
    """Yields the log. Reading it also feeds the channel."""
    streams = {"stdin": int(channel is not None), "stdout": 1, "stderr": 1, "stream": 1}
    wrapper: Any = container.attach_socket(params=streams)
    connection = getattr(wrapper, "_sock", wrapper)  # The SDK hands a plain socket over as a read-only file.
    connection.settimeout(None)
    try:
        if channel:
            channel.opened(connection.sendall)
        yield _log(connection, channel)
    finally:
        if channel:
            channel.closed()
        for closable in (wrapper._response, wrapper, connection):
            with suppress(OSError, ValueError):
                closable.close()


def _log(connection: Any, channel: Channel | None) -> Iterator[bytes]:
    while len(header := _read(connection, _HEADER.size)) == _HEADER.size:
        stream, size = _HEADER.unpack(header)
        data = _read(connection, size)
        if channel and stream == _STDOUT:
            channel.received(data)
        else:
            yield data


def _read(connection: Any, size: int) -> bytes:
    """Never asks for more than is due: over SSH, `recv` waits for all that it was asked for."""
    data = b""
    with suppress(ConnectionResetError):  # The job ended with input that it had not read.
        while len(data) < size and (chunk := connection.recv(size - len(data))):
            data += chunk
    return data
