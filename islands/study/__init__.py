"""Many runs: a study crosses problems, settings and seeds, and says which setting converges best."""

from islands.study.results import Results, load
from islands.study.study import Study

__all__ = ["Results", "Study", "load"]
