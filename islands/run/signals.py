"""Ctrl-C and SIGTERM as a request to stop. They break into the user's code at once, and never into ours."""

import os
import signal
import threading
from types import FrameType
from typing import Any

from islands.evaluation.objective import is_in_user_code

STOPS = (signal.SIGINT, signal.SIGTERM)


class Terminated(SystemExit):
    """SIGTERM ended the run. `result` has its best, and its folder is saved."""

    def __init__(self, result: Any) -> None:
        super().__init__(128 + signal.SIGTERM)
        self.result = result


class Signals:
    """A run inside another's objective passes the request on, so that its unfinished result is never used."""

    def __init__(self) -> None:
        self.caught: int | None = None
        self._before: dict[int, Any] = {}

    def __enter__(self) -> "Signals":
        if threading.current_thread() is threading.main_thread():
            _active.append(self)
            for number in STOPS:
                self._before[number] = signal.signal(number, self._catch)
        return self

    def __exit__(self, *_: object) -> None:
        if self in _active:
            self.restore()
            _active.remove(self)
            if self.caught and _active:
                _active[-1].caught = self.caught
                raise KeyboardInterrupt

    def restore(self) -> None:
        for number, handler in self._before.items():
            signal.signal(number, signal.SIG_DFL if handler is None else handler)

    def _catch(self, number: int, frame: FrameType | None) -> None:
        self.caught = number
        if is_in_user_code(frame):
            raise KeyboardInterrupt


_active: list[Signals] = []
_forking = threading.local()


def _hold() -> None:
    """A signal that reached a child before it had its own handlers would be lost."""
    _forking.mask = signal.pthread_sigmask(signal.SIG_BLOCK, STOPS if _active else ())


def _release() -> None:
    signal.pthread_sigmask(signal.SIG_SETMASK, _forking.mask)


def _start_child() -> None:
    while _active:
        _active.pop().restore()
    _release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_hold, after_in_parent=_release, after_in_child=_start_child)
