"""The rows that islands' reports add to a run's tables."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from islands.archipelago import ledger
from islands.archipelago.messages import Report


class Entry(NamedTuple):
    """The rows of one epoch, or of as many islands as have reported on it."""

    history: np.ndarray
    migrations: np.ndarray
    improvements: np.ndarray
    failures: list[tuple[int, int, np.ndarray, str]]
    evaluations: list[tuple[int, int, np.ndarray]]


def summaries_of(reports: Sequence[Report]) -> np.ndarray:
    summaries = np.array([report.summary for report in reports])
    ledger.separate(summaries)
    return summaries


def entry_of(reports: Sequence[Report], summaries: np.ndarray) -> Entry:
    return Entry(
        summaries[:, : ledger.HEADER].copy(),
        np.concatenate([report.arrived for report in reports]),
        np.concatenate([report.improvements for report in reports]),
        [(report.epoch, report.island, *failure) for report in reports for failure in report.failures],
        [(report.epoch, report.island, rows) for report in reports for rows in report.evaluations],
    )
