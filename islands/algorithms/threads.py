"""Linear algebra on one thread. Its last bits vary with the number, and small matrices gain nothing from more."""

import functools
import sys
from typing import Any


def one_thread() -> Any:
    """A context manager. SciPy brings a second BLAS, so once that is imported they are looked for again."""
    return _libraries("scipy.linalg" in sys.modules).limit(limits=1)


@functools.cache
def _libraries(with_scipy: bool) -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
