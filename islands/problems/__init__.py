"""Built-in test problems, compiled."""

from islands.problems.catalogue import CATALOGUE, Problem, get

__all__ = ["CATALOGUE", "Problem", "get"]
