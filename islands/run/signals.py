"""Ctrl-C and SIGTERM as a request to stop. They break into the user's code at once, and never into ours."""

import signal
import threading
from types import FrameType
from typing import Any

from islands.problem.objective import is_in_user_code


class Terminated(SystemExit):
    """SIGTERM ended the run. `result` has its best, and its folder is saved."""

    def __init__(self, result: Any) -> None:
        super().__init__(128 + signal.SIGTERM)
        self.result = result


class Signals:
    def __init__(self) -> None:
        self.caught: int | None = None
        self._before: dict[int, Any] = {}

    def __enter__(self) -> "Signals":
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                self._before[number] = signal.signal(number, self._catch)
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._before.items():
            signal.signal(number, signal.SIG_DFL if handler is None else handler)

    def _catch(self, number: int, frame: FrameType | None) -> None:
        self.caught = number
        if is_in_user_code(frame):
            raise KeyboardInterrupt
