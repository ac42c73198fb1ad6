"""Built-in test problems, compiled."""

from islands.problems.bbob import BBOB
from islands.problems.catalogue import CATALOGUE, Problem, get

__all__ = ["BBOB", "CATALOGUE", "Problem", "get"]
