"""Showing the progress of a run that another process is making."""

import contextlib
import time
from pathlib import Path

from islands.record import files
from islands.report.display import saved
from islands.report.display.canvases import Canvas

LOOK_EVERY = 0.25  # Seconds.


def watch(folder: Path, canvas: Canvas) -> None:
    """Draw until the run's process has let go of its folder. Where we may not ask that, draw until its last frame."""
    next_frame, began = 0.0, time.monotonic()
    with contextlib.closing(canvas):
        while True:
            alive, progress = files.is_owned(folder), saved.read(folder)
            is_over = alive is False or (alive is None and (progress is None or progress.ending is not None))
            if progress and (is_over or time.monotonic() >= next_frame):
                canvas.draw(progress)
                next_frame = time.monotonic() + canvas.pause(time.monotonic() - began)
            if is_over:
                return
            time.sleep(LOOK_EVERY)
