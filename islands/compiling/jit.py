"""The decorator that compiles a kernel."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, overload

from numba import types
from numba.core.ccallback import CFunc
from numba.core.registry import CPUDispatcher
from numba.core.sigutils import normalize_signature

from islands.compiling.cache import Cache
from islands.compiling.pipelines import pipeline

F = TypeVar("F", bound=Callable[..., Any])


@overload
def kernel(function: F, /) -> F: ...
@overload
def kernel(
    *, allocates: bool = True, reorder: bool = False, inline: bool = False, short: bool = False
) -> Callable[[F], F]: ...
def kernel(
    function: Any = None, /, *, allocates: bool = True, reorder: bool = False, inline: bool = False, short: bool = False
) -> Any:
    """Compile on first use, and cache. NaN and infinity keep their meaning, and division by zero gives them.

    allocates=False promises that no array is made or returned, and drops reference counting.
    reorder=True lets sums be regrouped, so that they vectorise. Keep it to loops that only read: a loop that also
    writes picks its scalar or vector form by memory address, and its last bits would vary between processes.
    short=True masks a loop's last vector, in place of a scalar tail. It suits loops of tens of steps that only read.
    """
    if function is None:
        return functools.partial(kernel, allocates=allocates, reorder=reorder, inline=inline, short=short)
    return Kernel(function, _options(reorder) | {"_nrt": allocates, "forceinline": inline}, short)


class CFunction:
    """A function that kernels call by its address. It is compiled, or loaded from the cache, on first use."""

    def __init__(self, function: Callable[..., Any], signature: Any) -> None:
        options = _options(reorder=False)
        self._compiled = CFunc(function, normalize_signature(signature), {}, options, pipeline(False, is_callee=False))
        self._compiled._cache = Cache(function, options)

    @functools.cached_property
    def path(self) -> Path | None:
        """Its file in the cache."""
        return self._compiled._cache.path(self._compiled._sig)

    @functools.cached_property
    def address(self) -> int:
        self._compiled.compile()
        return self._compiled.address


class Kernel(CPUDispatcher):
    """A function that is compiled to machine code only if Python calls it. Other kernels call its `_Callee`."""

    def __init__(self, function: Any, options: dict[str, Any], short: bool) -> None:
        options = options | {"nopython": True, "nogil": True, "no_cfunc_wrapper": True}
        super().__init__(function, {}, options, pipeline(short, is_callee=False))
        self._cache, self._short = Cache(function, options | {"short": short}), short

    def __reduce__(self) -> tuple[Any, ...]:
        return Kernel, (self.py_func, self.targetoptions, self._short)

    @functools.cached_property
    def _callee(self) -> "_Callee":
        return _Callee(self.py_func, {}, self.targetoptions, pipeline(self._short, is_callee=True))

    @property
    def _numba_type_(self) -> Any:
        return types.Dispatcher(self._callee)


class _Callee(CPUDispatcher):
    """Numba knows a compiled function by its entry point. This has none, so its descriptor stands in."""

    def add_overload(self, compiled: Any) -> None:
        self.overloads[tuple(compiled.signature.args)] = compiled._replace(entry_point=compiled.fndesc)
        self.targetctx.insert_user_function(compiled.fndesc, compiled.fndesc, [compiled.library])


def _options(reorder: bool) -> dict[str, Any]:
    return {"error_model": "numpy", "fastmath": {"contract", "reassoc", "nsz"} if reorder else {"contract"}}
