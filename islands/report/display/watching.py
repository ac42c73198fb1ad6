"""Showing the progress of a run that another process is making."""

import contextlib
import time
from pathlib import Path

from islands.record import files
from islands.report.display import saved
from islands.report.display.canvases import Canvas

LOOK_EVERY, PATIENCE = 0.25, 3.0  # Seconds.


def watch(folder: Path, canvas: Canvas) -> None:
    """Draw until the run's process unlocks its folder or, if the lock cannot be read, until its last frame."""
    next_frame, began = 0.0, time.monotonic()
    with contextlib.closing(canvas):
        while True:
            alive, progress = files.is_owned(folder), saved.read(folder)
            is_over = alive is False or (alive is None and (progress is None or progress.ending is not None))
            if progress and (is_over or time.monotonic() >= next_frame):
                canvas.draw(progress)
                next_frame = time.monotonic() + canvas.pause(time.monotonic() - began)
            elif not (progress or is_over or next_frame) and time.monotonic() > began + PATIENCE:
                canvas.say("The run is alive, but has shown no progress. Ask/tell shows none. Waiting for its end.")
                next_frame = began
            if is_over:
                return
            time.sleep(LOOK_EVERY)
