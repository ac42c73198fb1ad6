"""A process that outlives ours, however that ends, to stop the programs that we were running and remove their folders.

It is run as a script, so it imports nothing of Islands.
"""

import contextlib
import functools
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

PID = "pid"
"""The file, in a watched folder, that holds the id of the process to stop."""


def watched_folder() -> tempfile.TemporaryDirectory[str]:
    prefix = _watched_prefix(os.getpid(), tempfile.gettempdir())
    return tempfile.TemporaryDirectory(prefix=prefix, ignore_cleanup_errors=True)


def kill_tree(pid: int) -> None:
    """Parents go first, so that a script cannot start its next command."""
    import psutil

    with contextlib.suppress(psutil.Error):
        root = psutil.Process(pid)
        for process in [root, *root.children(recursive=True)]:
            with contextlib.suppress(psutil.Error):
                process.kill()


@functools.cache
def _watched_prefix(pid: int, parent: str) -> str:
    """Start the watchdog of process `pid`. It waits on a pipe that closes only when that process ends."""
    prefix, (theirs, _) = f"islands-call-{pid}-{os.urandom(4).hex()}-", os.pipe()
    command, quiet = [sys.executable, "-P", __file__, parent, prefix], subprocess.DEVNULL
    apart = getattr(subprocess, "CREATE_NO_WINDOW", 0)  # Windows has no sessions, but a console of its own will do.
    starter = subprocess.Popen(
        command, stdin=theirs, stdout=quiet, stderr=quiet, start_new_session=True, creationflags=apart
    )
    os.close(theirs)
    if hasattr(os, "fork"):
        starter.wait()
    return prefix


def _watch(parent: str, prefix: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(os, "fork") and os.fork():  # A worker that times out is killed with its descendants: so leave its tree.
        os._exit(0)
    sys.stdin.read()
    for folder in Path(parent).glob(f"{prefix}*"):
        with contextlib.suppress(OSError, ValueError):
            kill_tree(int((folder / PID).read_text()))
        shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    _watch(*sys.argv[1:])
