"""How a command ends: what it prints, and its exit code."""

import argparse
import contextlib
import io
import json
import os
import shlex
import subprocess
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, TextIO

import islands
from islands.errors import InputError, RunError
from islands.report.text import printable

FAILED, BAD_INPUT, INTERRUPTED, TERMINATED = 1, 2, 130, 143
OUR_FOLDER = str(Path(islands.__file__).parent) + os.sep


def escape_what_stdout_lacks() -> None:
    """As Python does for stderr. On Windows, a pipe's encoding has no Greek, for one."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def reserve_stdout() -> TextIO:
    """A private copy of stdout. From now, what the user's code, its children or Ray's workers print goes to stderr."""
    sys.stdout.flush()
    ours = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return ours


@contextlib.contextmanager
def plain_warnings() -> Iterator[None]:
    """Our own warnings are one line, without the source that Python would quote. The user's stay as they are."""
    usual = warnings.showwarning

    def show_warning(message: Warning | str, category: type[Warning], filename: str, *rest: Any) -> None:
        if category is UserWarning and filename.startswith(OUR_FOLDER):
            _line(f"warning: {message}", 0)
        else:
            usual(message, category, filename, *rest)

    warnings.showwarning = show_warning  # type: ignore[assignment]
    try:
        yield
    finally:
        warnings.showwarning = usual


def show(options: argparse.Namespace, facts: Mapping[str, Any], text: str) -> None:
    """Print a command's answer: `facts` with --json, and otherwise `text`."""
    shown = json.dumps(facts, allow_nan=False) if options.json else printable(text, keep="\n")
    print(shown, file=options.stdout, flush=True)


def finish(options: argparse.Namespace, search: Callable[[], Any]) -> int:
    """Run `search`, print its result even if a signal cut it short, and return the exit code."""
    from islands.cli import summary
    from islands.run.signals import Terminated

    try:
        result = search()
        code = exit_code(result)
    except Terminated as terminated:
        result, code = terminated.result, TERMINATED
    show(options, summary.facts_of(result), summary.text_of(result))
    if result.stop in ("interrupted", "died") and result.out:
        join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
        print(f"Go on with: {printable(join(['islands', 'resume', str(result.out)]))}", file=sys.stderr)
    return code


def exit_code(result: Any) -> int:
    if result.stop == "interrupted":
        return INTERRUPTED
    return 0 if result.success and result.stop not in ("died", "error") else FAILED


def explain(error: BaseException) -> int:
    """Say what went wrong, and return the exit code. An unexpected error keeps its whole traceback."""
    if isinstance(error, KeyboardInterrupt):
        return _line("interrupted", INTERRUPTED)
    if isinstance(error, InputError) or _is_a(error, "topologies", "TopologyError"):
        return _line("; ".join([str(error), *getattr(error, "__notes__", ())]), BAD_INPUT)
    if isinstance(error, RunError) or _is_a(error, "cluster", "ClusterError"):
        return _line("; ".join([str(error), *getattr(error, "__notes__", ())]), FAILED)
    if hasattr(error, "island"):  # The objective's own: only the user's frames help.
        report = traceback.TracebackException.from_exception(error)
        report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(OUR_FOLDER)]
        print(printable("".join(report.format()), keep="\n\t"), end="", file=sys.stderr)
    elif isinstance(error, BrokenPipeError):  # As after `| head`. Python would complain again on leaving.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    elif isinstance(error, OSError | MemoryError):
        _line(str(error) or "out of memory", FAILED)
    else:
        traceback.print_exception(error)
    return FAILED


def _is_a(error: BaseException, package: str, name: str) -> bool:
    """A package that was never imported has raised nothing."""
    return isinstance(error, getattr(sys.modules.get(package), name, ()))


def _line(message: str, code: int) -> int:
    print("islands:", *(printable(line.strip()) for line in message.splitlines()), file=sys.stderr)
    return code
