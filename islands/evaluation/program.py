"""An external program as the objective."""

import contextlib
import copy
import json
import math
import os
import shutil
import subprocess
import threading
import traceback
from collections.abc import Collection, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from time import monotonic
from typing import Any, NamedTuple

import numpy as np

from islands.config import parts
from islands.errors import InputError, RunError, check_path
from islands.evaluation import arguments, failed_calls, placeholders, printed, watchdog
from islands.evaluation import templates as templating
from islands.evaluation.answers import BadReturn
from islands.space.choices import Choice
from islands.space.space import Space

TAIL = 2000  # Bytes of each output that a failure shows.
LONGEST_LINE = 2**20

_end = ContextVar("end", default=math.inf)


class ProgramError(RunError):
    """The program failed, or gave no answer."""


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

    In an argument or in one of `templates`, `{name}` or `{x0}` stands for a variable's value, and `{x}` for all of
    them. With neither, the values end the command. The candidate is also in `input.json`, and on standard input.
    `files` are copied into the folder, and so are files that arguments name by a relative path, but for the script.

    `read(folder)` gives the answer, as an objective would. Without it, the last line printed is the value, or a JSON
    object with `value`, and optionally `constraints` and `info`.

    The latest failed calls' folders are kept, under the run's `out` or else in a temporary folder, and the error says
    where. `keep_failed` is a folder that keeps them all, or False for none.
    """

    command: Any
    files: Any = ()
    keep_failed: Any = None
    templates: Any = ()
    read: Any = None
    _reader: Any = field(default=None, init=False, repr=False, compare=False)
    _run: "_Run | None" = field(default=None, init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        program, *words = arguments.words_of(self.command)
        files = arguments.existing(self.files)
        templates = templating.placed(self.templates, files)
        words = [path if (path := os.path.abspath(word)) in templates.values() else word for word in words]
        words, files = arguments.localised(program, words, files)
        vars(self).update(command=(program, *words), files=tuple(files), templates=templates, _reader=self.read)
        if self.keep_failed not in (None, False):
            kept = os.path.expanduser(check_path("keep_failed", self.keep_failed))
            vars(self).update(keep_failed=os.path.abspath(kept))
        if isinstance(self.read, str) and ":" in self.read:
            source, _, name = self.read.rpartition(":")
            source = os.path.abspath(os.path.expanduser(source)) if source.endswith(".py") else source
            vars(self).update(read=f"{source}:{name}", _reader=parts.load(self.read))
        if self.read is not None and not callable(self._reader):
            raise InputError(f"read must be a function of the call's folder, or file.py:name, not {self.read!r}")

    def for_run(self, space: Space, objectives: int = 1, out: Any = None, timeout: float | None = None) -> "Program":
        """A copy that knows the run that calls it. A placeholder that stands for no variable is refused."""
        failed = out and os.path.abspath(os.path.join(os.path.expanduser(out), "failed"))
        choices = {str(each.name) for each in space.fields if type(each.variable) is Choice and not each.variable.size}
        run = self._checked(space.labels, not space.names, objectives, failed)
        vars(bound := copy.copy(self)).update(_run=run._replace(choices=choices, timeout=timeout))
        return bound

    def __call__(self, x: Any) -> Any:
        if not isinstance(x, dict) and np.ndim(x) != 1:
            raise BadReturn("a Program takes one candidate at a time: leave out batch")
        point = {str(k): _plain(v) for k, v in x.items()} if isinstance(x, dict) else np.asarray(x).tolist()
        began = monotonic()
        with watchdog.watched_folder() as made:
            work = Path(made, "work")
            try:
                run, command = self._prepare(point, work)
            except InputError as error:
                raise BadReturn(str(error)) from None  # No retry would help, and it is not to be skipped.
            try:
                status = _execute(command, work)
            except BaseException:  # The worker's alarm for the timeout is one, and it was set just before `began`.
                if monotonic() - began > 0.9 * (run.timeout or math.inf) and (folder := self._failed_folder(run)):
                    failed_calls.keep(work.parent, folder, not self.keep_failed)
                raise
            if status:
                raise self._failure(f"exited with status {status}", work, run)
            if self._reader:
                return self._read(work, run)
            last = _tail(work.with_name("stdout"), LONGEST_LINE).rpartition("\n")[2]
            with contextlib.suppress(ValueError, TypeError):
                return printed.answer_in(last, run.objectives)
            fault = printed.fault_in(last, run.objectives)
            raise self._failure(f"printed {last[-200:]!r} last, which is {fault}", work, run)

    def _checked(self, names: Collection[str], vector: bool, objectives: int | None, failed: str | None) -> "_Run":
        used = arguments.check(self.command[1:], names)
        templating.check(self.templates.values(), names, used, vector)
        return _Run(list(names), not (used or self.templates), objectives, failed)

    def _prepare(self, point: Any, work: Path) -> tuple["_Run", list[str]]:
        """Fill the call's folder, and return its command."""
        vector = not isinstance(point, dict)
        given = {f"x{index}": value for index, value in enumerate(point)} if vector else point
        run = self._run or self._checked(given, vector, None, None)
        values = dict.fromkeys(run.names, placeholders.INACTIVE) | given
        values |= {name: str(values[name]) for name in run.choices if type(values.get(name)) is list}
        work.mkdir()
        for file, place in arguments.places(self.files).items():
            (work / place).parent.mkdir(exist_ok=True)
            (shutil.copytree if os.path.isdir(file) else shutil.copy)(file, work / place)
        for path in (work / arguments.INPUT, work.with_name("stdin")):
            path.write_text(json.dumps(point, default=str))
        for place, file in self.templates.items():
            templating.write(file, work / place, values | {"x": point} if vector else values)
        copies = {file: place for place, file in self.templates.items()}
        program, *words = self.command
        words = arguments.filled([copies.get(word, word) for word in words], values)
        words += arguments.every_value(values) if run.appends else []
        return run, [str(work / copies[program]) if program in copies else program, *words]

    def _read(self, work: Path, run: "_Run") -> Any:
        for name in ("stdout", "stderr"):
            if not os.path.lexists(work / name):
                shutil.copy(work.with_name(name), work)
        try:
            return self._reader(work)
        except Exception as error:
            cause = "".join(traceback.format_exception_only(error)).strip()
            raise self._failure(f"ended, but read raised {cause}", work, run) from error

    def _failed_folder(self, run: "_Run") -> Any:
        return run.failed if self.keep_failed is None else self.keep_failed

    def _failure(self, fault: str, work: Path, run: "_Run") -> ProgramError:
        tails = {name: _tail(work.with_name(name), TAIL) for name in ("stdout", "stderr")}
        first = f"{self.command[0]} {fault}."
        if self.keep_failed is not False:
            first += " " + failed_calls.keep(work.parent, self._failed_folder(run), not self.keep_failed)
        return ProgramError("\n".join([first, *(f"Its {name} ends:\n{tail}" for name, tail in tails.items() if tail)]))


class _Run(NamedTuple):
    """What a program knows of the run that calls it."""

    names: list[str]
    appends: bool
    """No placeholder takes the values, so they go at the command's end."""
    objectives: int | None
    failed: str | None
    timeout: float | None = None
    choices: Collection[str] = ()
    """A list that one of these holds is one value, and no array."""


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def _execute(command: list[str], work: Path) -> int:
    """Run `command` in the folder `work`, beside which its output goes, and return its status."""
    out, err, pid = (work.with_name(name) for name in ("stdout", "stderr", watchdog.PID))
    with work.with_name("stdin").open() as stdin, out.open("w") as stdout, err.open("w") as stderr:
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
