"""Progress in a run's folder, so that another process can show it."""

import contextlib
import dataclasses
from pathlib import Path

from islands.record import files, packing
from islands.report.display.canvases import Canvas
from islands.report.display.progress import RECENT, Progress, Reading, Standing

FILE = ".progress"
MOST_READINGS = 128


class Saved(Canvas):
    """Writes progress to a file. It ignores errors, since the checkpoint will report a full disk."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE

    def draw(self, progress: Progress) -> None:
        readings = progress.readings[:]
        readings[:-RECENT] = readings[: -RECENT : 1 + len(readings) // MOST_READINGS]
        now = {"readings": readings, "stopped_at": progress.elapsed}
        with contextlib.suppress(OSError), files.atomic(self.path) as file:
            file.writelines(packing.pack(vars(progress) | now))

    def pause(self, elapsed: float) -> float:
        return min(max(0.5, elapsed / 100), 5.0)

    def say(self, message: str) -> None:
        pass


def read(folder: Path) -> Progress | None:
    """None where the folder has none that this release can read."""
    try:
        progress = Progress(**packing.unpack((folder / FILE).read_bytes()))
        readings = [Reading(*reading) for reading in progress.readings]
        return dataclasses.replace(progress, standing=Standing(*progress.standing), readings=readings)
    except (OSError, ValueError, TypeError):
        return None
