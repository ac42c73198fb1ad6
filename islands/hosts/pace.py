"""How long an evaluation takes, as lately measured."""


class Pace:
    """An exponential moving average, over about the last second of work and at least the last few calls."""

    def __init__(self) -> None:
        self._seconds = self._evaluations = 0.0

    def note(self, seconds: float, evaluations: float) -> None:
        keep = max(0.5, 1 - seconds) * 0.95
        self._seconds, self._evaluations = keep * self._seconds + seconds, keep * self._evaluations + evaluations

    @property
    def seconds(self) -> float | None:
        """None until a few evaluations have been timed."""
        return self._seconds / self._evaluations if self._evaluations >= 1 else None
