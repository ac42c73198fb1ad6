"""Built-in test problems, compiled."""

from islands.problems.bbob import BBOB
from islands.problems.catalogue import CATALOGUE, Problem, get
from islands.problems.trade_offs import TRADE_OFFS

__all__ = ["BBOB", "CATALOGUE", "TRADE_OFFS", "Problem", "get"]
