"""An external program as the objective."""

import contextlib
import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from islands import namesakes
from islands.errors import InputError, RunError
from islands.problem.objective import BadReturn, Outcome

PLACEHOLDER = re.compile(r"(?<!\$)\{(\w+)\}")
TAIL = 2000  # Bytes of output that are looked at, and shown.


class ProgramError(RunError):
    """The program failed, or printed no number."""


@dataclass(frozen=True)
class Program:
    """Runs `command` for each candidate, with no shell, in a scratch folder that is then removed.

    In an argument, `{name}` or `{x0}` stands for a variable's value, and `{x}` alone for all of them. A command with no
    such argument gets all the values at its end. The candidate is also in `input.json`, and on standard input.
    The last line printed is the value, or a JSON object with `value`, and optionally `constraints` and `info`.
    `files` are copied into the scratch folder. Arguments that name existing files are made absolute.
    """

    command: Any
    files: Any = ()

    def __post_init__(self) -> None:
        namesakes.check_unshadowed("cluster")  # It ends the program when a run is interrupted.
        given = [self.command] if isinstance(self.command, os.PathLike) else self.command
        try:
            words = shlex.split(given) if isinstance(given, str) else [str(word) for word in given]
        except (ValueError, TypeError) as error:
            raise InputError(f"cannot read the command {given!r}: {error}") from None
        if not words or not (program := shutil.which(words[0])):
            raise InputError(f"there is no program {words[0] if words else ''!r} that can be run")
        files = [Path(file).absolute() for file in ([self.files] if isinstance(self.files, str | Path) else self.files)]
        if missing := [file for file in files if not file.exists()]:
            raise InputError(f"there is no file {missing[0]}")
        copied = {file.name for file in files}
        rest = [os.path.abspath(word) if os.path.isfile(word) and word not in copied else word for word in words[1:]]
        object.__setattr__(self, "command", (os.path.abspath(program) if os.sep in words[0] else words[0], *rest))
        object.__setattr__(self, "files", tuple(map(str, files)))

    def __call__(self, x: Any) -> Any:
        if not isinstance(x, dict) and np.ndim(x) != 1:
            raise BadReturn("a Program takes one candidate at a time: leave out batch")
        point = x if isinstance(x, dict) else np.asarray(x).tolist()
        with tempfile.TemporaryDirectory(prefix="islands-call-") as scratch:
            folder = Path(scratch, "work")
            folder.mkdir()
            for file in map(Path, self.files):
                (shutil.copytree if file.is_dir() else shutil.copy)(file, folder / file.name)
            (folder / "input.json").write_text(json.dumps(point, default=str))
            status = _run(self._arguments(point), folder, Path(scratch, "out"), Path(scratch, "err"))
            printed, complaints = _tail(Path(scratch, "out"), 2**20), _tail(Path(scratch, "err"), TAIL)
        last = printed.rpartition("\n")[2]
        if not status:
            with contextlib.suppress(ValueError, TypeError):
                return Outcome(**json.loads(last)) if last.startswith("{") else float(last.lower().replace("d", "e"))
        fault = f"exited with status {status}" if status else f"printed {last[-200:]!r} last, which is no number"
        raise ProgramError(f"{self.command[0]} {fault}" + (f". Its stderr ends:\n{complaints}" if complaints else ""))

    def _arguments(self, point: Any) -> list[str]:
        named = point if isinstance(point, dict) else {f"x{index}": value for index, value in enumerate(point)}
        texts = {str(name): _text(value) for name, value in named.items()}
        arguments: list[str] = []
        for word in self.command[1:]:
            everything = word == "{x}" and "x" not in texts
            arguments += texts.values() if everything else [PLACEHOLDER.sub(lambda m: texts.get(m[1], m[0]), word)]
        untouched = arguments == list(self.command[1:])
        return [self.command[0], *arguments, *(texts.values() if untouched else ())]


def _text(value: Any) -> str:
    """Every digit, and no exponent: argument parsers take -1e-05 for a flag."""
    return np.format_float_positional(value, trim="-") if isinstance(value, float) else str(value)


def _run(arguments: list[str], folder: Path, out: Path, err: Path) -> int:
    with (folder / "input.json").open() as stdin, out.open("w") as stdout, err.open("w") as stderr:
        process = subprocess.Popen(arguments, cwd=folder, stdin=stdin, stdout=stdout, stderr=stderr)
    try:
        return process.wait()
    except BaseException:
        from cluster import end_descendants

        end_descendants(process.pid)
        process.kill()
        process.wait()
        raise


def _tail(path: Path, size: int) -> str:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - size))
        return file.read().decode(errors="replace").strip()
