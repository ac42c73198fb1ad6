"""A job whose size can be chosen."""

import contextlib
import functools
import io
from collections.abc import Callable
from typing import Any, NamedTuple

import islands
from islands import cli


class Job(NamedTuple):
    name: str
    size: int
    unit: str
    prepare: Callable[[int], Callable[[], Any]]
    """Sets up the job at a size, untimed, and returns the work to time."""


def search(fun: Any, bounds: Any = None, **settings: Any) -> Callable[[], Any]:
    return functools.partial(islands.minimize, fun, bounds, **{"seed": 1, "progress": False} | settings)


def rastrigin(dim: int = 30) -> Any:
    return islands.problems.get("rastrigin", dim, shift=1)


def command(*words: str) -> None:
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()) as complaints:
        if cli.main(words):
            raise RuntimeError(complaints.getvalue())
