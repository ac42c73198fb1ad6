"""How much of the workers' time goes to the objective, and what would raise that."""

from time import monotonic

import cluster
from islands.settings import Settings

LOW, ENOUGH_ROUNDS = 0.7, 3
UNEVEN = 1.3  # The longest call, as a multiple of the mean.
QUICKEST = 0.03  # Seconds an evaluation. With quicker ones, round trips matter more than any setting.


class Busy:
    """The share of the workers' time that is spent in calls, from the start of the first to the start of the latest."""

    def __init__(self, pool: cluster.Pool) -> None:
        self.pool = pool
        self.share: float | None = None
        self.calls, self.most_out = 0, 0
        self._worked = self._longest = self._available = 0.0
        self._last: float | None = None

    def note_answer(self, seconds: float) -> None:
        """A worker has spent that long on a call. Those before the search, which check a resumed run, do not count."""
        if self._last is None:
            return
        self._worked, self.calls = self._worked + seconds, self.calls + 1
        self._longest = max(self._longest, seconds)

    def note_start(self) -> None:
        """Calls have just been sent."""
        now, working = monotonic(), [worker for worker in self.pool.ready if worker.calls]
        self._available += len(self.pool.ready) * (now - (self._last or now))
        self._last, self.most_out = now, max(self.most_out, len(working))
        if self.calls and self._available:
            self.share = min(1.0, (self._worked + sum(now - worker.since for worker in working)) / self._available)
        else:
            self.share = len(working) / len(self.pool.ready)

    def advice(self, settings: Settings, pace: float | None) -> str | None:
        """A warning that names the setting to change, if the share is low and one would help."""
        if (workers := len(self.pool.ready)) < self.pool.size:
            return None
        is_narrow = self.most_out < LOW * workers
        is_sure = self.calls >= ENOUGH_ROUNDS * (self.most_out if is_narrow else workers)
        if (
            workers < 2
            or self.share is None
            or self.share >= LOW
            or (pace or 0) < QUICKEST
            or not (is_sure and settings.repeatable)
        ):
            return None
        if not settings.parallel or settings.parallel % workers:
            remedy = f"parallel={workers} would plan for them all, and repeatable=False would suit uneven calls too"
        elif is_narrow:
            remedy = "a larger population or n_islands would fill them"
        elif self._longest > UNEVEN * self._worked / self.calls:
            remedy = "repeatable=False would not wait for the slow calls"
        else:
            return None
        return f"The {workers} workers were {self.share:.0%} busy: {remedy}"
