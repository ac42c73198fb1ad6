"""Islands: a distributed island-model optimiser. The public names are in `__init__.pyi`, and load on first use."""

import sys
from typing import Any

import lazy_loader

from islands.config import shadowing

__version__ = "0.2.0"

_load, __dir__, _names = lazy_loader.attach_stub(__name__, __file__)
__all__ = [name for name in _names if name not in ("neural", "problems", "study")]

if sys.argv[:1] != ["-m"]:  # `python -m islands` has yet to put its path in order.
    shadowing.check_unshadowed("topologies")


def __getattr__(name: str) -> Any:
    return globals().setdefault(name, _load(name))  # It is kept, since an objective may name Outcome in each call.
