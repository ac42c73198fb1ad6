"""When a run's progress is read and drawn. Each takes at most a hundredth of the run's time."""

import math
import threading
from collections.abc import Callable, Sequence
from time import monotonic, thread_time
from typing import Any

from islands.report.display.canvases import Canvas
from islands.report.display.progress import Progress, Standing

Look = Callable[[], Standing]
"""Calling it takes time, so a screen does that only now and then."""

FIRST_DRAW = 0.4  # Seconds. A shorter run is over before anyone could watch it.
READ_EVERY = 0.1
THRIFT = 100  # Each pause is at least this many times the work before it.


class Screen:
    """A thread a canvas draws, so that the clock moves while Ray starts, kernels compile or one call takes an hour.

    Each canvas comes with whether it must get a last frame, even if the run is too short for any other.
    """

    def __init__(self, progress: Progress, canvases: Sequence[tuple[Canvas, bool]]) -> None:
        self.progress, self._owed = progress, dict(canvases)
        self._next_read = 0.0 if canvases else math.inf
        self._over, self._lock = threading.Event(), threading.Lock()
        self._threads = [
            threading.Thread(target=self._keep_drawing, args=[canvas], name="islands-display", daemon=True)
            for canvas in self._owed
        ]

    def __enter__(self) -> "Screen":
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop_drawing()
        for canvas in self._owed:
            canvas.close()

    def update(self, look: Look) -> None:
        """Called after every epoch, and about ten times a second within one."""
        if (now := monotonic()) >= self._next_read:
            began = thread_time()
            self.progress.note(look())
            searching = now - self.progress.readings[0].time if self.progress.readings else 0.0
            pause = min(READ_EVERY, searching / 50)  # Sooner at first, so that a short run has a curve too.
            self._next_read = now + max(pause, THRIFT * (thread_time() - began))

    def finish(self, look: Look, result: Any) -> None:
        """Draw the final state."""
        self._stop_drawing()
        if any(self._owed.values()):
            self.progress.end(look(), result)
            for canvas in filter(self._owed.get, self._owed):
                canvas.draw(self.progress)

    def say(self, message: str) -> None:
        """Print a message, such as a worker's death."""
        with self._lock:
            for canvas in self._owed:
                canvas.say(message)

    def _keep_drawing(self, canvas: Canvas) -> None:
        pause, is_first = FIRST_DRAW, True
        while not self._over.wait(pause):
            began = thread_time()
            with self._lock:
                canvas.draw(self.progress)
            cost = 0.0 if is_first else thread_time() - began  # The first frame imports Rich.
            pause = max(canvas.pause(self.progress.elapsed), min(THRIFT * cost, 2.0))
            self._owed[canvas], is_first = True, False

    def _stop_drawing(self) -> None:
        self._over.set()
        for thread in self._threads:
            thread.join()
