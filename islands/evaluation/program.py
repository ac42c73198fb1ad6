"""An external program as the objective."""

import contextlib
import json
import math
import os
import shlex
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Collection, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from time import monotonic
from typing import Any

import numpy as np

from islands.errors import InputError, RunError, check_path
from islands.evaluation import arguments, watchdog
from islands.evaluation.objective import BadReturn, Outcome
from islands.space.space import Space

TAIL = 2000  # Bytes of each output that a failure shows.
LONGEST_LINE = 2**20

_end = ContextVar("end", default=math.inf)


class ProgramError(RunError):
    """The program failed, or printed no number."""


class OutOfTime(BaseException):
    """The run's time ended at `end`, during a call. Like an interrupt, this is no failure of the candidate."""

    def __init__(self, end: float) -> None:
        self.end = end


@contextlib.contextmanager
def ending_at(end: float) -> Iterator[None]:
    """Within this, a program that still runs when `monotonic()` reaches `end` is killed, and raises `OutOfTime`."""
    token = _end.set(min(end, _end.get()))
    try:
        yield
    finally:
        _end.reset(token)


@dataclass(frozen=True)
class Program:
    """Runs `command` for each candidate, with no shell, in a scratch folder that is then removed.

    In an argument, `{name}` or `{x0}` stands for a variable's value, and `{x}` alone for all of them. A command with no
    such argument gets all the values at its end. The candidate is also in `input.json`, and on standard input.
    The last line printed is the value, or a JSON object with `value`, and optionally `constraints` and `info`.
    `files` are copied into the scratch folder, and so are files that arguments name by a relative path, but for the
    script. A failed call's folder and output are kept in the folder `keep_failed`, if that is given.
    """

    command: Any
    files: Any = ()
    keep_failed: Any = None

    def __post_init__(self) -> None:
        given = [self.command] if isinstance(self.command, os.PathLike) else self.command
        try:
            words = shlex.split(given) if isinstance(given, str) else [str(word) for word in given]
        except (ValueError, TypeError) as error:
            raise InputError(f"cannot read the command {given!r}: {error}") from None
        if any("\0" in word for word in words):
            raise InputError(f"the command {given!r} holds a NUL character")
        if not words or not (program := shutil.which(words[0])):
            raise InputError(f"there is no program {words[0] if words else ''!r} that can be run")
        files = [os.path.abspath(f) for f in ([self.files] if isinstance(self.files, str | Path) else self.files)]
        if missing := [file for file in files if not os.path.exists(file)]:
            raise InputError(f"there is no file {missing[0]}")
        rest, files = arguments.localised(words[0], words[1:], files)
        object.__setattr__(self, "command", (os.path.abspath(program) if os.sep in words[0] else words[0], *rest))
        object.__setattr__(self, "files", tuple(files))
        if self.keep_failed is not None:
            kept = os.path.expanduser(check_path("keep_failed", self.keep_failed))
            object.__setattr__(self, "keep_failed", os.path.abspath(kept))

    def check(self, space: Space) -> None:
        """Refuse a placeholder that stands for no variable of `space`."""
        self._check(space.labels)

    def __call__(self, x: Any) -> Any:
        if not isinstance(x, dict) and np.ndim(x) != 1:
            raise BadReturn("a Program takes one candidate at a time: leave out batch")
        point = x if isinstance(x, dict) else np.asarray(x).tolist()
        named = point if isinstance(point, dict) else {f"x{index}": value for index, value in enumerate(point)}
        self._check(texts := {str(name): _text(value) for name, value in named.items()})
        with watchdog.watched_folder() as made:
            scratch = Path(made)
            (work := scratch / "work").mkdir()
            for file, place in arguments.places(self.files).items():
                (work / place).parent.mkdir(exist_ok=True)
                (shutil.copytree if os.path.isdir(file) else shutil.copy)(file, work / place)
            (work / arguments.INPUT).write_text(json.dumps(point, default=str))
            status = _run([self.command[0], *arguments.filled(self.command[1:], texts)], work)
            last = _tail(scratch / "stdout", LONGEST_LINE).rpartition("\n")[2]
            if not status:
                with contextlib.suppress(ValueError, TypeError):
                    return Outcome(**json.loads(last)) if last[:1] == "{" else float(last.lower().replace("d", "e"))
            fault = f"exited with status {status}" if status else f"printed {last[-200:]!r} last, which is no number"
            tails = {name: _tail(scratch / name, TAIL) for name in ("stdout", "stderr")}
            ends = [f"Its {name} ends:\n{tail}" for name, tail in tails.items() if tail]
            raise ProgramError("\n".join([f"{self.command[0]} {fault}.{self._keep(scratch)}", *ends]))

    def _check(self, names: Collection[str]) -> None:
        try:
            arguments.check_placeholders(self.command[1:], names)
        except InputError as error:
            raise BadReturn(str(error)) from None  # No retry would help, and it is not to be skipped.

    def _keep(self, scratch: Path) -> str:
        """Keep a failed call's files if that was asked for, and say where."""
        if self.keep_failed is None:
            return ""
        try:
            os.makedirs(self.keep_failed, exist_ok=True)
            kept = tempfile.mkdtemp(prefix="call-", dir=self.keep_failed)
            for name in ("work", "stdout", "stderr"):
                shutil.move(scratch / name, kept)
        except OSError as error:
            return f" Its folder could not be kept: {error}."
        return f" Its folder is kept in {kept}."


def _text(value: Any) -> str:
    """Every digit, and no exponent: argument parsers take -1e-05 for a flag."""
    return np.format_float_positional(value, trim="-") if isinstance(value, float) else str(value)


def _run(command: list[str], work: Path) -> int:
    """Run `command` in the folder `work`, beside which its output goes, and return its status."""
    out, err, pid = (work.with_name(name) for name in ("stdout", "stderr", watchdog.PID))
    with (work / arguments.INPUT).open() as stdin, out.open("w") as stdout, err.open("w") as stderr:
        process = subprocess.Popen(command, cwd=work, stdin=stdin, stdout=stdout, stderr=stderr)
    end = _end.get()
    alarm = threading.Timer(min(end - monotonic(), threading.TIMEOUT_MAX), watchdog.kill_tree, [process.pid])
    try:
        pid.write_text(str(process.pid))
        alarm.start()
        status = process.wait()
    except BaseException:
        watchdog.kill_tree(process.pid)
        process.wait()
        raise
    finally:
        alarm.cancel()
    pid.unlink()
    if status and monotonic() >= end:
        raise OutOfTime(end)
    return status


def _tail(path: Path, size: int) -> str:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - size))
        return file.read().decode(errors="replace").replace("\r\n", "\n").strip()
