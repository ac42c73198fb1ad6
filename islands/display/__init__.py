"""What a run shows while it works. All of it goes to stderr."""

import contextlib
from collections.abc import Callable, Iterator

from islands.archipelago.plan import Plan
from islands.settings import Settings

Pulses = Callable[[], list[tuple[float, float]]]
"""Gives each island's evaluations and best cost. Calling it takes time, so a screen does that only to draw."""


class Screen:
    """Shows nothing."""

    def update(self, pulses: Pulses, epoch: int) -> None:
        """Called after every epoch, and about ten times a second within one."""

    def finish(self, pulses: Pulses, epoch: int) -> None:
        """Draw the final state."""

    def say(self, message: str) -> None:
        """A line of news, such as a worker's death."""


@contextlib.contextmanager
def showing(plan: Plan, settings: Settings) -> Iterator[Screen]:
    yield Screen()
