"""When a run's progress is read and drawn. Each takes at most a hundredth of the run's time."""

import threading
from collections.abc import Callable
from time import monotonic, thread_time
from typing import Any

from islands.report.display.canvases import Canvas
from islands.report.display.progress import Progress

ProgressOf = Callable[[], list[tuple[float, float]]]
"""Gives each island's evaluations and best cost. Calling it takes time, so a screen does that only now and then."""

FIRST_DRAW = 0.4  # Seconds. A shorter run is over before anyone could watch it.
READ_EVERY = 0.1
THRIFT = 100  # Each pause is at least this many times the work before it.


class Screen:
    """Shows nothing."""

    def update(self, progress_of: ProgressOf, epoch: int) -> None:
        """Called after every epoch, and about ten times a second within one."""

    def finish(self, progress_of: ProgressOf, result: Any) -> None:
        """Draw the final state."""

    def say(self, message: str) -> None:
        """A line of news, such as a worker's death."""


class ShownScreen(Screen):
    """A thread draws, so that the clock moves while Ray starts, kernels compile or one evaluation takes an hour."""

    def __init__(self, progress: Progress, canvas: Canvas, asked: bool) -> None:
        self.progress, self.canvas, self._owes_last_frame = progress, canvas, asked
        self._next_read = 0.0
        self._over, self._lock = threading.Event(), threading.Lock()
        self._thread = threading.Thread(target=self._keep_drawing, name="islands-display", daemon=True)

    def __enter__(self) -> "ShownScreen":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop_drawing()
        self.canvas.close()

    def update(self, progress_of: ProgressOf, epoch: int) -> None:
        if (now := monotonic()) >= self._next_read:
            began = thread_time()
            self.progress.note(progress_of(), epoch)
            searching = now - self.progress.readings[0].time if self.progress.readings else 0.0
            pause = min(READ_EVERY, searching / 50)  # Sooner at first, so that a short run has a curve too.
            self._next_read = now + max(pause, THRIFT * (thread_time() - began))

    def finish(self, progress_of: ProgressOf, result: Any) -> None:
        self._stop_drawing()
        if self._owes_last_frame:
            self.progress.end(progress_of(), result)
            self.canvas.draw(self.progress)

    def say(self, message: str) -> None:
        with self._lock:
            self.canvas.say(message)

    def _keep_drawing(self) -> None:
        pause = FIRST_DRAW
        while not self._over.wait(pause):
            began = thread_time()
            with self._lock:
                self.canvas.draw(self.progress)
            cost = thread_time() - began if self._owes_last_frame else 0.0  # The first frame imports Rich.
            pause = max(self.canvas.pause(self.progress.elapsed), min(THRIFT * cost, 2.0))
            self._owes_last_frame = True

    def _stop_drawing(self) -> None:
        self._over.set()
        self._thread.join()
