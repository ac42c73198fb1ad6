"""Keeping the folders of a program's failed calls, for inspection."""

import contextlib
import functools
import os
import shutil
import tempfile
from pathlib import Path

MOST_CALLS, MOST_BYTES = 100, 2**30


def keep(scratch: Path, folder: str | None, limited: bool) -> str:
    """Move a call's files under `folder`, or else under a temporary one, and return a sentence that says where."""
    try:
        os.makedirs(folder := folder or _temporary_folder(os.getpid()), exist_ok=True)
        kept = tempfile.mkdtemp(prefix="call-", dir=folder)
        for name in ("work", "stdout", "stderr"):
            shutil.move(scratch / name, kept)
    except OSError as error:
        return f"Its folder could not be kept: {error}."
    if limited:
        with contextlib.suppress(OSError):  # Another worker may be at it too.
            _drop_oldest(Path(folder), Path(kept))
    return f"Its folder is kept in {kept}."


@functools.cache
def _temporary_folder(pid: int) -> str:
    return tempfile.mkdtemp(prefix="islands-failed-")


def _drop_oldest(folder: Path, newest: Path) -> None:
    size = 0
    for count, call in enumerate(sorted(folder.glob("call-*"), key=os.path.getmtime, reverse=True)):
        size += sum(file.lstat().st_size for file in call.rglob("*"))
        if call != newest and (count >= MOST_CALLS or size > MOST_BYTES):
            shutil.rmtree(call, ignore_errors=True)
