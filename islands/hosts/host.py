"""What a run needs of the place where its islands work."""

from collections.abc import Sequence
from typing import Protocol

from islands.archipelago.island import Island
from islands.archipelago.messages import Orders, Report
from islands.evaluation.batch import Batch


class Host(Protocol):
    runs_ahead: bool
    """Whether it gains from having the next epochs' orders early."""

    @property
    def busy_share(self) -> float | None:
        """How much of the workers' time has gone to work. None where there are none."""

    @property
    def advice(self) -> str | None:
        """A sentence that names the setting that would raise that share, if it is low."""

    def send(self, orders: Sequence[Orders]) -> None: ...

    def work(self, deadline: float) -> list[Report]:
        """Work until there are reports, or until about `deadline` on the monotonic clock."""

    def gather(self, last: bool) -> tuple[list[Report], list[Island]]:
        """The reports not yet handed over, and every island as it stood after them. No work follows the `last`."""

    def progress(self) -> list[tuple[float, float]]:
        """Each island's evaluations and best cost, as far as is known without waiting."""

    def score(self, batch: Batch) -> None:
        """Evaluate candidates outside the search."""

    def close(self) -> None: ...
