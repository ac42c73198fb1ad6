"""The decorator that compiles a kernel, and the disk cache behind it.

Numba's own cache misses edits to a kernel's callees, and two processes that fill it at once can mix up its entries.
Here each compiled kernel is one file, named by a digest of all that it was made from.
"""

import contextlib
import functools
import hashlib
import os
import pickle
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, cast, overload

import numba
import platformdirs
from numba.core import caching, compiler, serialize
from numba.core.ccallback import CFunc
from numba.core.sigutils import normalize_signature

F = TypeVar("F", bound=Callable[..., Any])

FOLDER = Path(os.environ.get("ISLANDS_CACHE") or platformdirs.user_cache_dir("islands")) / "kernels"

on_compile: list[Callable[[], None]] = []
"""Called before each kernel that is not in the cache is compiled."""


@overload
def kernel(function: F, /) -> F: ...
@overload
def kernel(*, allocates: bool = True, reorder: bool = False, inline: bool = False) -> Callable[[F], F]: ...
def kernel(function: Any = None, /, *, allocates: bool = True, reorder: bool = False, inline: bool = False) -> Any:
    """Compile on first use, and cache. NaN and infinity keep their meaning, and division by zero gives them.

    allocates=False promises that no array is made or returned, and drops reference counting.
    reorder=True lets sums be regrouped, so that they vectorise. Keep it to loops that only read: a loop that also
    writes picks its scalar or vector form by memory address, and its last bits would vary between processes.
    """
    if function is None:
        return functools.partial(kernel, allocates=allocates, reorder=reorder, inline=inline)
    compiled = numba.njit(function, _nrt=allocates, forceinline=inline, nogil=True, **_options(reorder))
    if not numba.config.DISABLE_JIT:
        compiled._cache = _Cache(function)
    return compiled


def c_function(function: Callable[..., Any], signature: Any) -> CFunc:
    """Compile now, and cache, a function that kernels call by its address."""
    compiled = CFunc(function, normalize_signature(signature), locals={}, options=_options(reorder=False))
    compiled._cache = _Cache(function)
    compiled.compile()
    return compiled


def _options(reorder: bool) -> dict[str, Any]:
    return {"error_model": "numpy", "fastmath": {"contract", "reassoc", "nsz"} if reorder else {"contract"}}


class _Cache(caching.NullCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        try:
            stored = pickle.loads(self._path(signature, context.codegen()).read_bytes())
        except (OSError, pickle.UnpicklingError, EOFError):
            for listener in on_compile:
                listener()
            return None
        return compiler.CompileResult._rebuild(context, *stored)

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:
            return
        with contextlib.suppress(OSError):  # With nowhere to write, each process compiles for itself.
            FOLDER.mkdir(parents=True, exist_ok=True, mode=0o700)
            with tempfile.NamedTemporaryFile(dir=FOLDER, delete=False) as file:
                file.write(serialize.dumps(result._reduce()))
            os.replace(file.name, self._path(signature, result.codegen))

    def _path(self, signature: Any, codegen: Any) -> Path:
        made_from = (*_origins(self.function), signature, codegen.magic_tuple(), numba.__version__, sys.version)
        return FOLDER / f"{self.function.__name__}-{hashlib.sha256(repr(made_from).encode()).hexdigest()[:24]}"


def _origins(function: Any) -> Iterator[str]:
    """What tells this function from any other: its name, the source that it can reach, and what it closes over."""
    yield f"{function.__module__}.{function.__qualname__}:{_source_digest(function.__module__)}"
    for cell in function.__closure__ or ():
        value = cell.cell_contents
        yield from _origins(value.py_func) if hasattr(value, "py_func") else [repr(value)]


@functools.cache
def _source_digest(name: str) -> str:
    """A digest of a module's source and constants, and of the modules whose kernels it imports."""
    module = sys.modules[name]
    digest = hashlib.sha256(Path(cast(str, module.__file__)).read_bytes())
    for key, value in list(vars(module).items()):
        if isinstance(value, int | float) and key.isupper():
            digest.update(repr(value).encode())
        elif (home := _kernel_home(value)) not in (None, name):
            digest.update(_source_digest(home).encode())
    return digest.hexdigest()


def _kernel_home(value: Any) -> str | None:
    if isinstance(value, ModuleType):
        home = value.__name__ if not hasattr(value, "__path__") else ""
    elif value is kernel or isinstance(value, numba.core.dispatcher.Dispatcher | numba.core.extending._Intrinsic):
        home = value.__module__
    else:
        home = value.__module__ if isinstance(value, type) and issubclass(value, tuple) else ""
    return home if home.startswith("islands.") else None
