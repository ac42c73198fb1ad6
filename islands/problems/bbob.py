"""The BBOB functions of the `ioh` package, in a form that can travel to workers."""

import copyreg
import functools
import sys
from dataclasses import dataclass
from typing import Any

import numpy as np

from islands.errors import InputError, check_count
from islands.evaluation.compiled import BuiltIn


@dataclass(frozen=True)
class BBOB(BuiltIn):
    """Function 1 to 24. An `ioh` problem cannot be pickled, so each process builds its own."""

    function: int
    dim: int
    instance: int = 1

    def __post_init__(self) -> None:
        for name, least in (("function", 1), ("dim", 2), ("instance", 1)):
            object.__setattr__(self, name, check_count(f"BBOB {name}", getattr(self, name), least))
        if self.function > 24:
            raise InputError(f"BBOB function must be from 1 to 24, not {self.function}")

    @property
    def bounds(self) -> list[tuple[float, float]]:
        return [(-5.0, 5.0)] * self.dim

    @property
    def optimum(self) -> float:
        return _built(self).optimum.y

    def __call__(self, x: Any) -> Any:
        if np.shape(x)[-1:] != (self.dim,):
            raise InputError(f"this BBOB function takes {self.dim} variables, not an array of shape {np.shape(x)}")
        values = _built(self)(np.asarray(x, dtype=float).tolist())  # It reads lists faster than arrays.
        return np.array(values) if np.ndim(x) == 2 else values


def let_ioh_travel() -> None:
    """Teach pickle to rebuild the user's own `ioh` problems from their instance and dimension, without their logs."""
    if ioh := sys.modules.get("ioh"):
        for suite in ("BBOB", "SBOX", "CEC2013", "CEC2022"):
            for kind in getattr(ioh.problem, suite).__subclasses__():
                copyreg.pickle(kind, lambda p: (type(p), (p.meta_data.instance, p.meta_data.n_variables)))


@functools.lru_cache(maxsize=256)
def _built(problem: BBOB) -> Any:
    try:
        import ioh
    except ImportError:
        raise InputError("BBOB problems need the ioh package: pip install ioh") from None
    return ioh.get_problem(problem.function, problem.instance, problem.dim, ioh.ProblemClass.BBOB)
