"""What the coordinator and an island say to each other: an order before each epoch, and a report after it."""

from typing import Any, NamedTuple

import numpy as np


class Order(NamedTuple):
    """Counts run from the start of the run, so an order that is given twice is carried out once."""

    island: int
    epoch: int
    arrivals: np.ndarray
    until_generation: float  # The epoch ends with the generation that reaches either of these.
    until_evals: float
    max_generations: float  # At any of these the island halts, and stays as it is until the limit is raised.
    max_evals: float
    target: float


class Report(NamedTuple):
    island: int
    epoch: int
    halt: str | None  # The limit that halted it, or "rule" for its recipe's own stop.
    summary: np.ndarray
    emigrants: np.ndarray
    exchanged: np.ndarray | None
    arrived: np.ndarray  # The arrivals' headers, marked as accepted or not.
    improvements: np.ndarray
    details: Any  # The constraint values and info of the island's best.
    failures: list[tuple[np.ndarray, str]]
    evaluations: list[np.ndarray]  # Rows of value, violation and genes, if they are kept.
