"""Filling the cache on spare cores, since one process can compile only one function at a time."""

import contextlib
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numba

from islands.compiling import cache
from islands.config import shadowing
from islands.errors import InputError

SCRIPT = "import pickle, sys\nfor job in pickle.load(sys.stdin.buffer): job()"


@contextlib.contextmanager
def compiling_ahead(jobs: dict[Path, Callable[[], Any]]) -> Iterator[None]:
    """Each job compiles into the cache file that is its key. They come in order of need, and the first is left to us.

    If a process fails, we compile its jobs too as they are needed.
    """
    missing = [path for path in jobs if len(jobs) > 1 and not path.exists()][1:]
    count = min(len(missing), _spare_cores()) if missing else 0
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError):
            for index in range(count if count and cache.is_writable() and not hasattr(sys, "frozen") else 0):
                process = stack.enter_context(_started([jobs[path] for path in missing[index::count]]))
                cache.underway.update(dict.fromkeys(missing[index::count], process))
        yield


def _spare_cores() -> int:
    """Within the limits of a container or a SLURM job, where more processes would only take memory."""
    try:
        shadowing.check_unshadowed("cluster")
    except InputError:  # A run in one process does not need that package.
        return 0
    from cluster import cpu_count

    return min(cpu_count(), numba.config.NUMBA_NUM_THREADS) - 1


@contextlib.contextmanager
def _started(jobs: list[Callable[[], Any]]) -> Iterator[subprocess.Popen[bytes]]:
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "ISLANDS_CACHE": str(cache.FOLDER.parent)}
    streams: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "bufsize": 0}
    with subprocess.Popen([sys.executable, "-P", "-c", SCRIPT], env=environment, **streams) as process:
        try:
            assert process.stdin
            process.stdin.write(pickle.dumps(jobs))
            yield process
        finally:
            process.kill()
