"""A Unix socket between the driver and a worker on the same machine. A call costs a tenth of one through Ray."""

import contextlib
import os
import socket
from collections import deque
from collections.abc import Callable
from multiprocessing.connection import Client, Listener

IS_AVAILABLE = hasattr(socket, "AF_UNIX")
OVERHEAD = 1024  # Bytes of the socket's buffer that a message takes, beyond its own.


class Server:
    """The worker's end. `folder` is private to the user."""

    def __init__(self, folder: str) -> None:
        self._listener = Listener(_address(folder))

    def serve(self, answer: Callable[[bytes], bytes]) -> None:
        """Answer messages in order, until an empty one."""
        with self._listener, self._listener.accept() as connection:
            os.register_at_fork(after_in_child=connection.close)  # A child that held it would hide our death.
            while message := connection.recv_bytes():
                connection.send_bytes(answer(message))


class Channel:
    """The driver's end. A busy worker reads nothing, so a message that the socket has no room for waits here."""

    def __init__(self, folder: str) -> None:
        self._connection = Client(_address(folder))
        with socket.socket(socket.AF_UNIX) as probe:
            self._room = probe.getsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF) // 2
        self._unsent: deque[bytes] = deque()
        self._unanswered: deque[int] = deque()

    def fileno(self) -> int:
        return self._connection.fileno()

    def send(self, message: bytes) -> None:
        self._unsent.append(message)
        self._flush()

    def receive(self) -> bytes:
        """Raises EOFError or OSError if the worker has died."""
        try:
            answer = self._connection.recv_bytes()
        except KeyboardInterrupt:  # The rest of the answer could not be told from the next one.
            self._connection.close()
            raise
        self._unanswered.popleft()
        self._flush()
        return answer

    def close(self) -> None:
        if not self._unanswered:
            self.send(b"")
        self._connection.close()

    def _flush(self) -> None:
        unsent, unanswered = self._unsent, self._unanswered
        while unsent and (not unanswered or sum(unanswered) + len(unsent[0]) + OVERHEAD <= self._room):
            unanswered.append(len(unsent[0]) + OVERHEAD)
            with contextlib.suppress(OSError):  # A death shows when the answer is due.
                self._connection.send_bytes(unsent.popleft())


def _address(folder: str) -> str:
    return os.path.join(folder, "socket")
