"""Where progress is drawn: plain lines, a terminal or a notebook's cell."""

import io
import sys
from typing import Any

from islands.report.display.progress import Progress
from islands.report.text import printable

NOTEBOOK_WIDTH, NOTEBOOK_HEIGHT = 96, 30
PRE = "<pre style=\"font-family:Menlo,Consolas,'DejaVu Sans Mono',monospace;line-height:1.3\">{code}</pre>"


class Canvas:
    def draw(self, progress: Progress) -> None:
        raise NotImplementedError

    def pause(self, elapsed: float) -> float:
        """The fewest seconds before the next frame."""
        return 0.2

    def say(self, message: str) -> None:
        print(printable(message, keep="\n"), file=sys.stderr, flush=True)

    def close(self) -> None:
        pass


class Lines(Canvas):
    """For a pipe or a log: no control codes, and fewer lines as the run gets longer."""

    def draw(self, progress: Progress) -> None:
        self.say(progress.line())

    def pause(self, elapsed: float) -> float:
        return min(max(2.0, elapsed / 4), 60.0)


class Terminal(Canvas):
    """What anyone prints meanwhile appears above the picture."""

    def __init__(self) -> None:
        self._live: Any = None

    def draw(self, progress: Progress) -> None:
        from rich.console import Console
        from rich.live import Live

        from islands.report.display.picture import picture

        if self._live is None:
            shared = bool(sys.stdout and sys.stdout.isatty())  # A piped stdout must get all that is printed to it.
            console = Console(file=sys.stderr, force_terminal=True, soft_wrap=True)
            self._live = Live(console=console, auto_refresh=False, redirect_stdout=shared)
            self._live.start()
        console = self._live.console
        self._live.update(picture(progress, console.width, console.height, console.options.ascii_only), refresh=True)

    def close(self) -> None:
        if self._live:
            self._live.stop()


class Notebook(Canvas):
    """One output that is updated in place. It needs no widgets, and stays in the saved notebook."""

    def __init__(self) -> None:
        self._handle: Any = None

    def draw(self, progress: Progress) -> None:
        from rich.console import Console

        from islands.report.display.picture import picture

        console = Console(file=io.StringIO(), record=True, width=NOTEBOOK_WIDTH, force_jupyter=False)
        console.print(picture(progress, NOTEBOOK_WIDTH, NOTEBOOK_HEIGHT))
        forms = {"text/html": console.export_html(inline_styles=True, code_format=PRE), "text/plain": progress.line()}
        if self._handle is None:
            self._handle = sys.modules["IPython.display"].display(forms, raw=True, display_id=True)
        else:
            self._handle.update(forms, raw=True)

    def pause(self, elapsed: float) -> float:
        return 0.5
