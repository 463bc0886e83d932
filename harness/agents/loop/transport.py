"""Lets an HTTP client talk to the gateway, which listens on no port."""

import http.client
import socket
from collections.abc import Callable, Iterator

import httpx2

_BROKEN = (OSError, http.client.HTTPException)


class Transport(httpx2.BaseTransport):
    def __init__(self, connect: Callable[[], socket.socket]) -> None:
        self._connect = connect

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        connection = http.client.HTTPConnection(request.url.host)
        connection.auto_open = False
        connection.sock = self._connect()
        try:
            connection.request(
                request.method, request.url.raw_path.decode(), request.read(), dict(request.headers)
            )
            answer = connection.getresponse()
        except _BROKEN as error:
            connection.close()
            raise httpx2.ReadError(str(error)) from error
        return httpx2.Response(answer.status, headers=answer.getheaders(), stream=_Body(connection, answer))


class _Body(httpx2.SyncByteStream):
    def __init__(self, connection: http.client.HTTPConnection, answer: http.client.HTTPResponse) -> None:
        self._connection, self._answer = connection, answer

    def __iter__(self) -> Iterator[bytes]:
        try:
            while chunk := self._answer.read1(65536):
                yield chunk
        except _BROKEN as error:
            raise httpx2.ReadError(str(error)) from error

    def close(self) -> None:
        self._answer.close()
        self._connection.close()
