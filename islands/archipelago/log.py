"""The reports of closed epochs, from which the run's tables are made. Their size is bounded."""

from typing import Any

from islands.archipelago.mail import NOBODY
from islands.archipelago.messages import Report
from islands.archipelago.statistics import HEADER

MOST_ROWS = 500_000  # Of history and migrations together: about 40 MB.
EPOCH_ROWS = 12  # An entry's own arrays take as much memory as this many rows.
SPACING = 0.005  # Past that, an epoch is logged only if it is this much later than the last that was.


class Log:
    """Past `MOST_ROWS`, history and migrations are thinned. Improvements and evaluations are always kept."""

    def __init__(self, rows: int = 0, next_epoch: float = 0) -> None:
        self.entries: list[Report] = []
        self.rows, self.next_epoch = rows, next_epoch

    def add(self, report: Report) -> None:
        entry = entry_of(report)
        if report.epoch >= self.next_epoch:
            self.rows += EPOCH_ROWS + len(entry.summaries) + len(entry.arrived)
            self.next_epoch = report.epoch * (1 + SPACING) if self.rows > MOST_ROWS else 0
            self.entries.append(entry)
        elif len(entry.improvements) or entry.evaluations:
            self.add_evaluations(entry)

    def add_evaluations(self, report: Report) -> None:
        """Log only a report's improvements and evaluations."""
        self.entries.append(
            entry_of(report._replace(summaries=report.summaries[:0], arrived=report.arrived[:0].copy()))
        )

    def store(self) -> dict[str, float]:
        return {"rows": self.rows, "next_epoch": self.next_epoch}


def entry_of(report: Report) -> Report:
    """The report, less all that no table shows."""
    summaries, _, _, arrived, improvements, evaluations, _, volume = report
    return Report(summaries[:, :HEADER].copy(), NOBODY, NOBODY, arrived, improvements, evaluations, _NO_DETAILS, volume)


_NO_DETAILS: dict[int, Any] = {}
