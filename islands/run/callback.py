"""The user's callback, in our form or in one of SciPy's."""

import contextlib
import inspect
from collections.abc import Callable
from typing import Any

from islands.record.result import Result


class Callback:
    """`callback(result)`, `callback(xk)` or `callback(xk, convergence)`. True or StopIteration stops the run."""

    def __init__(self, function: Callable[..., Any], max_evals: int | None) -> None:
        self.function, self.max_evals, parameters = function, max_evals, []
        with contextlib.suppress(TypeError, ValueError):  # Some built-in functions have no signature.
            parameters = [p for p in inspect.signature(function).parameters.values() if p.kind is not p.VAR_KEYWORD]
        self.first, second = [*parameters, None, None][:2]
        needs_second = second and second.default is second.empty and second.kind is not second.VAR_POSITIONAL
        self.takes_convergence = bool(needs_second or (second and second.name == "convergence"))

    def stops(self, result: Result) -> bool:
        first = self.first
        try:
            if self.takes_convergence:  # SciPy's reaches 1 as the run ends, and so does the share of the budget.
                return bool(self.function(result.x, result.nfev / self.max_evals if self.max_evals else 0.0))
            if first and first.kind is first.KEYWORD_ONLY:
                return bool(self.function(**{first.name: result}))
            return bool(self.function(result.x if first and first.name == "xk" else result))
        except StopIteration:
            return True
