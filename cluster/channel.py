"""A Unix socket between the driver and a worker on the same machine. A call costs a tenth of one through Ray."""

import contextlib
import os
import socket
from collections import deque
from collections.abc import Callable

IS_AVAILABLE = hasattr(socket, "AF_UNIX")
HEADER = 8  # Bytes that give a message's length.
OVERHEAD = 1024  # Bytes of the socket's buffer that a message takes, beyond its own.
NO_SIGPIPE = getattr(socket, "MSG_NOSIGNAL", 0)  # A script may have set that signal to end the process.


class Server:
    """The worker's end. `folder` is private to the user."""

    def __init__(self, folder: str) -> None:
        self._listener = _blocking(socket.socket(socket.AF_UNIX))
        self._listener.bind(_address(folder))
        self._listener.listen()

    def serve(self, answer: Callable[[bytearray], bytes]) -> None:
        """Answer messages in order, until an empty one."""
        with self._listener, _blocking(self._listener.accept()[0]) as connection:
            os.register_at_fork(after_in_child=connection.close)  # A child that held it would hide our death.
            while message := _receive(connection):
                _send(connection, answer(message))


class Channel:
    """The driver's end. A busy worker reads nothing, so a message that the socket has no room for waits here."""

    def __init__(self, folder: str) -> None:
        self._connection = _blocking(socket.socket(socket.AF_UNIX))
        self._connection.connect(_address(folder))
        self._room = self._connection.getsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF) // 2
        self._unsent: deque[bytes] = deque()
        self._unanswered: deque[int] = deque()

    def fileno(self) -> int:
        return self._connection.fileno()

    def send(self, message: bytes) -> None:
        self._unsent.append(message)
        self._flush()

    def receive(self) -> bytearray:
        """Raises EOFError or OSError if the worker has died."""
        try:
            answer = _receive(self._connection)
        except KeyboardInterrupt:  # The rest of the answer could not be told from the next one.
            self._connection.close()
            raise
        self._unanswered.popleft()
        self._flush()
        return answer

    def close(self) -> None:
        """An idle worker is told to stop serving."""
        if not self._unanswered:
            self.send(b"")
        self._connection.close()

    def _flush(self) -> None:
        unsent, unanswered = self._unsent, self._unanswered
        while unsent and (not unanswered or sum(unanswered) + len(unsent[0]) + OVERHEAD <= self._room):
            unanswered.append(len(unsent[0]) + OVERHEAD)
            with contextlib.suppress(OSError):  # A death shows when the answer is due.
                _send(self._connection, unsent.popleft())


def _address(folder: str) -> str:
    return os.path.join(folder, "socket")


def _blocking(connection: socket.socket) -> socket.socket:
    """Undo any `socket.setdefaulttimeout` of the user's."""
    connection.setblocking(True)
    return connection


def _send(connection: socket.socket, message: bytes) -> None:
    connection.sendall(len(message).to_bytes(HEADER) + message, NO_SIGPIPE)


def _receive(connection: socket.socket) -> bytearray:
    return _read(connection, int.from_bytes(_read(connection, HEADER)))


def _read(connection: socket.socket, size: int) -> bytearray:
    rest = memoryview(data := bytearray(size))
    while rest:
        if not (count := connection.recv_into(rest)):
            raise EOFError
        rest = rest[count:]
    return data
