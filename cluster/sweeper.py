"""A process that outlives ours, however that ends, to clear away the Ray that we started.

After a kill, Ray's agents would linger for a minute, and its folder for good. On macOS, so would all of Ray.
"""

import atexit
import contextlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from typing import Any

OUT_OF_REACH: dict[str, Any] = {"start_new_session": True, "creationflags": getattr(subprocess, "CREATE_NO_WINDOW", 0)}
"""Keeps a child from our terminal's Ctrl-C. On Windows that takes a console of its own."""


def scratch_folder() -> str:
    """A private folder for Ray's sockets and logs. A socket's path must be short, which TMPDIR often is not."""
    parent = os.environ.get("RAY_TMPDIR", "/tmp" if os.name == "posix" else None)
    folder = os.path.realpath(tempfile.mkdtemp(prefix="ray-", dir=parent))
    quiet = subprocess.DEVNULL
    command = [sys.executable, "-P", __file__, folder]
    sweeper = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, **OUT_OF_REACH)
    atexit.register(sweeper.communicate, b".")
    return folder


def sweep(folder: str) -> None:
    """Wait for a byte or for our parent's end. Then kill the Ray processes that log to `folder`, and remove it."""
    for number in (signal.SIGINT, signal.SIGTERM):  # A batch system signals every process of a job.
        signal.signal(number, signal.SIG_IGN)
    import psutil

    sys.stdin.read(1)
    for process in psutil.process_iter(["cmdline"]):
        command = " ".join(process.info["cmdline"] or ())
        with contextlib.suppress(psutil.Error):
            files = process.open_files() if command.startswith("ray::") else ()
            if f"dir={folder}" in command or any(file.path.startswith(folder + os.sep) for file in files):
                process.kill()
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    sweep(sys.argv[1])
