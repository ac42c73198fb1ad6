"""What a study shows in a terminal: a progress bar while it runs, and a summary after."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn, TimeRemainingColumn
from rich.table import Table

from islands.study.exports import heading, shown

COLUMNS = ("setting", "rank", "diversity", "takeover", "accepted_share", "diameter", "spectral_gap")
MOST_ROWS = 24


@contextlib.contextmanager
def progress(done: int, new: int, wanted: bool | None) -> Iterator[Callable[[bool], None]]:
    """Gives a function to call after each run, with whether it failed."""
    console = Console(stderr=True)
    if wanted is None:
        wanted = console.is_terminal or console.is_jupyter
    columns = (BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), TimeRemainingColumn(), "{task.description}")
    failures = 0
    with Progress("Runs", *columns, console=console, disable=not (wanted and new), refresh_per_second=4) as bar:
        task = bar.add_task("", total=done + new, completed=done)

        def advance(failed: bool) -> None:
            nonlocal failures
            failures += failed
            bar.update(task, advance=1, description=f"[red]{failures:,} failed" if failures else "")

        yield advance


def summary(results: Any) -> str:
    """The findings, and a row a setting, best first. Labels are printed as they are, never read as markup."""
    console = Console(file=sys.stdout, markup=False, highlight=False, emoji=False)
    rows = sorted(results.analysis.measures, key=lambda row: row["rank"] or 0)
    columns = [name for name in COLUMNS if any(row[name] is not None for row in rows)]
    table = Table(box=None, header_style="bold", pad_edge=False)
    for name in columns:
        table.add_column(heading(name), justify="left" if name == "setting" else "right", overflow="fold")
    for row in rows[:MOST_ROWS]:
        table.add_row(*(shown(name, row[name]).replace("∞", "inf") for name in columns))
    verdict, *details = results.findings
    with console.capture() as captured:
        console.print(verdict, style="bold", end="\n\n")
        for sentence in details:
            console.print(sentence)
        for sentence in results.cautions:
            console.print(sentence, style="yellow")
        console.print("", table, sep="\n")
        if len(rows) > MOST_ROWS:
            console.print(f"The report has the other {len(rows) - MOST_ROWS:,} settings.")
    return captured.get().rstrip().encode(console.encoding, "replace").decode(console.encoding)
