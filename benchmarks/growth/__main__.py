"""python -m benchmarks.growth [WORD ...]: time each job at its usual size and at ten times that, as Markdown.

It takes several minutes, and the first time several more to compile every operator.
"""

import argparse
import contextlib
import functools
import gc
import subprocess
import sys
import tempfile
import tracemalloc
from collections.abc import Callable
from time import process_time
from typing import Any

from benchmarks.growth import kinds, recipes, uses
from benchmarks.growth.job import Job
from benchmarks.speed.race import race, seconds, table

METHOD = (
    "CPU milliseconds after a warm-up, and the peak megabytes that Python, NumPy and kernels allocate (Arrow's "
    "buffers are not counted). Growth is the ratio of the two sizes' figures. Above 15 it is bold."
)
COMMANDS = {
    "`islands --help`": ["-m", "islands", "--help"],
    "`islands run --help`": ["-m", "islands", "run", "--help"],
    "Python alone": ["-c", ""],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", metavar="WORD", help="only the jobs whose names hold one of these")
    words = parser.parse_args().words or [""]
    jobs = [job for job in (*kinds.jobs(), *recipes.jobs(), *uses.jobs()) if any(word in job.name for word in words)]
    header = ["Job", "Usual size", "ms", "ms at 10x", "Growth", "MB", "MB at 10x", "Growth"]
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        table("Growth", METHOD, header, map(_row, jobs))
    if any(word in "--help" for word in words):
        times = race({name: functools.partial(_python, *command) for name, command in COMMANDS.items()}, 5)
        table("Help", "Whole processes, by the clock.", ["Command", "ms"], ([k, 1e3 * t] for k, t in times.items()))


def _python(*words: str) -> float:
    return seconds(lambda: subprocess.run([sys.executable, *words], check=True, capture_output=True))


def _row(job: Job) -> list[Any]:
    usual, large = job.prepare(job.size), job.prepare(10 * job.size)
    usual()
    times = [1e3 * _seconds(usual), 1e3 * _seconds(large)]
    peaks = [_peak(usual) / 1e6, _peak(large) / 1e6]
    return [job.name, f"{job.size:,} {job.unit}", *times, _growth(*times), *peaks, _growth(*peaks)]


def _seconds(work: Callable[[], Any]) -> float:
    """The best of three, or of as many as fit in a tenth of a second."""
    times: list[float] = []
    while len(times) < 3 and sum(times) < 0.1:
        began = process_time()
        work()
        times.append(process_time() - began)
    return min(times)


def _peak(work: Callable[[], Any]) -> int:
    gc.collect(0)
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def _growth(usual: float, large: float) -> str:
    return f"**{large / usual:.1f}**" if large > 15 * usual else f"{large / usual:.1f}"


if __name__ == "__main__":
    main()
