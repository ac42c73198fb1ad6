"""What a run shows while it works. It goes to stderr or to a notebook's cell, and to the run's folder."""

import contextlib
import os
import sys
import threading
from collections.abc import Iterator
from pathlib import Path

from islands.archipelago.plan import Plan
from islands.compiling import cache
from islands.report.display.canvases import Canvas, Lines, Notebook, Terminal
from islands.report.display.progress import Progress
from islands.report.display.screen import Screen
from islands.settings import Settings

COMPILING = "Compiling for this machine. It happens once: later runs start without it."

_in_use = threading.Lock()


@contextlib.contextmanager
def showing(plan: Plan, settings: Settings) -> Iterator[Screen]:
    """A run inside another's objective, or beside it in a thread, is not shown."""
    with contextlib.ExitStack() as stack:
        canvases: list[tuple[Canvas, bool]] = []
        if (canvas := canvas_for(settings.progress)) and _in_use.acquire(blocking=False):
            stack.callback(_in_use.release)
            canvases.append((canvas(), bool(settings.progress)))
        if settings.out is not None:
            from islands.report.display.saved import Saved

            canvases.append((Saved(Path(settings.out).expanduser().absolute()), True))
        yield stack.enter_context(Screen(Progress.of(plan, settings), canvases))


@contextlib.contextmanager
def announcing_compiles(progress: bool | None) -> Iterator[None]:
    """Explain the wait of a first run, once, to anyone who would be shown its progress."""
    unsaid = [COMPILING] if canvas_for(progress) and not cache.on_compile else []

    def announce() -> None:
        if unsaid:
            print(unsaid.pop(), file=sys.stderr, flush=True)

    cache.on_compile.append(announce)
    try:
        yield
    finally:
        cache.on_compile.remove(announce)


def canvas_for(progress: bool | None) -> type[Canvas] | None:
    if progress is False or sys.stderr is None:
        return None
    if "ipykernel" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel"):
        return Notebook
    if sys.stderr.isatty():
        return Lines if os.environ.get("TERM") in ("dumb", "unknown") else Terminal
    return Lines if progress else None
