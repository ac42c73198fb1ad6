"""Writing files so that a crash or a full disk leaves the last good one whole, and one writer a folder."""

import contextlib
import json
import math
import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

import filelock

from islands.config import literals
from islands.errors import InputError

LOCK = ".lock"
READER_WAIT = 5.0  # Seconds.


class InUse(PermissionError):
    """Windows cannot replace or remove a file while another program has it open."""


@contextlib.contextmanager
def atomic(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the name `path` only once it is whole and on disk."""
    draft = path.with_name(f".{path.name}.draft")
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        once_free(path, lambda: draft.replace(path))
    finally:
        draft.unlink(missing_ok=True)


def once_free(path: Path, change: Callable[[], object]) -> None:
    """Replace or remove `path` by calling `change`, after a wait for any reader that is in the way."""
    deadline = time.monotonic() + READER_WAIT
    while True:
        try:
            change()
            return
        except PermissionError as error:
            if time.monotonic() > deadline:
                raise InUse(error.errno, f"{path.name} is open in another program, or protected") from error
            time.sleep(0.02)


def write_json(path: Path, data: Any) -> None:
    with atomic(path) as file:
        file.write(json.dumps(data, indent=1, allow_nan=False).encode() + b"\n")


def read_json(path: Path) -> dict[str, Any]:
    try:
        literals.check_depth(data := json.loads(path.read_bytes()))
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"cannot read {path}: {error}") from None
    if not isinstance(data, dict):
        raise InputError(f"cannot read {path}: it holds no JSON object")
    return data


def check_shape(path: Path, data: dict[str, Any], shape: dict[str, Any], within: str = "") -> None:
    """Refuse a JSON file that lacks a key of `shape`, which gives each key's type, or the shape of its object."""
    for key, kind in shape.items():
        if key not in data:
            raise InputError(f"{path} is damaged: it has no {within + key!r}")
        if not isinstance(data[key], dict if isinstance(kind, dict) else kind):
            raise InputError(f"{path} is damaged: its {within + key!r} cannot be {data[key]!r:.60}")
        if isinstance(kind, dict):
            check_shape(path, data[key], kind, f"{within}{key}.")


def with_nulls(table: Any) -> Any:
    """`table` as it is stored, with null for NaN: SQL passes over a null, but takes NaN for the largest number."""
    import pyarrow.compute as pc

    return _with_floats(table, lambda column: pc.if_else(pc.is_nan(column), None, column))


def with_nans(table: Any) -> Any:
    return _with_floats(table, lambda column: column.fill_null(math.nan))


def _with_floats(table: Any, change: Callable[[Any], Any]) -> Any:
    for at, field in enumerate(table.schema):
        if field.type == "double":
            table = table.set_column(at, field, change(table.column(at)))
    return table


def read_table(path: Path) -> Any:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        return pq.ParquetFile(path, page_checksum_verification=True).read()
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"cannot read {path}: {error}") from None


@contextlib.contextmanager
def owning(folder: Path) -> Iterator[None]:
    """Make `folder` and be its only writer. The system frees the lock when its owner dies."""
    lock = filelock.FileLock(folder / LOCK, timeout=0.2)  # `is_owned` holds it for a moment.
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except filelock.Timeout:
        raise InputError(f"another process is writing to {folder}") from None
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}") from None
    try:
        yield
    finally:
        lock.release()


def is_owned(folder: Path) -> bool | None:
    """Whether a living process is writing to `folder`, or None if we may not ask."""
    if not (folder / LOCK).exists():
        return False
    try:
        with filelock.FileLock(folder / LOCK, blocking=False):
            return False
    except filelock.Timeout:
        return True
    except OSError:
        return None
