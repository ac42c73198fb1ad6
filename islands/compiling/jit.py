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
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, overload

import llvmlite
import numba
import numpy as np
import platformdirs
from numba.core import caching, compiler, serialize
from numba.core.ccallback import CFunc
from numba.core.runtime import rtsys
from numba.core.sigutils import normalize_signature

from islands.compiling import cache_key, vectorising

F = TypeVar("F", bound=Callable[..., Any])

FOLDER = Path(os.environ.get("ISLANDS_CACHE") or platformdirs.user_cache_dir("islands")) / "kernels"
_COMPILER = hashlib.sha256(b"".join(Path(file).read_bytes() for file in (__file__, vectorising.__file__))).hexdigest()
_SWITCHES = ("OPT", "BOUNDSCHECK", "LOOP_VECTORIZE", "SLP_VECTORIZE", "DISABLE_INTEL_SVML", "DEBUGINFO_DEFAULT")
"""Numba's settings that shape compiled code."""

on_compile: list[Callable[[], None]] = []
"""Called before each kernel that is not in the cache is compiled."""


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
    return _compiled(function, vectorising.Masked if short else vectorising.Wide, allocates, reorder, inline)


def outer_loop(function: Any) -> Any:
    """A kernel that allocates nothing and takes its callees as they are, so they give the same bits as from Python."""
    return _compiled(function, vectorising.Verbatim, allocates=False, reorder=False, inline=False)


def _compiled(function: Any, pipeline: type, allocates: bool, reorder: bool, inline: bool) -> Any:
    options = _options(reorder) | {"_nrt": allocates, "forceinline": inline, "nogil": True, "no_cfunc_wrapper": True}
    compiled = numba.njit(function, pipeline_class=pipeline, **options)
    if not numba.config.DISABLE_JIT:
        compiled._cache = _Cache(function, options | {"pipeline": pipeline.__name__})
    return compiled


def c_function(function: Callable[..., Any], signature: Any) -> CFunc:
    """Compile now, and cache, a function that kernels call by its address."""
    options = _options(reorder=False)
    compiled = CFunc(function, normalize_signature(signature), {}, options, vectorising.Wide)
    compiled._cache = _Cache(function, options)
    compiled.compile()
    return compiled


class Direct:
    """`call` is a kernel whose arguments never change type. Numba takes microseconds to type a state in each call."""

    def __init__(self, compiled: Any) -> None:
        self._compiled = compiled
        self.call: Any = self._first_call

    def _first_call(self, *args: Any) -> Any:
        returned = self._compiled(*args)
        forms = list(dict.values(getattr(self._compiled, "overloads", {})))  # Its own method hashes every type.
        self.call = forms[0].entry_point if len(forms) == 1 else self._compiled
        return returned


def _options(reorder: bool) -> dict[str, Any]:
    return {"error_model": "numpy", "fastmath": {"contract", "reassoc", "nsz"} if reorder else {"contract"}}


class _Cache(caching.NullCache):
    """A file holds a checksum and a pickle. Damaged machine code would crash the process, rather than raise."""

    def __init__(self, function: Any, options: dict[str, Any]) -> None:
        self.function, self.options, self.name = function, options, function.__name__

    def load_overload(self, signature: Any, context: Any) -> Any:
        if path := self._path(signature, context.codegen()):
            with contextlib.suppress(OSError):
                content = path.read_bytes()
                if content[:32] == hashlib.sha256(content[32:]).digest():
                    rtsys.initialize(context)  # All that loading needs. A full refresh imports the compiler and SciPy.
                    return compiler.CompileResult._rebuild(context, *pickle.loads(content[32:]))
        for listener in on_compile:
            listener()
        context.refresh()
        if self.function.__closure__:
            # Numba tells closures' symbols apart by a count, which two processes that fill the cache may share.
            self.function.__qualname__ = f"{self.name}_{os.urandom(8).hex()}"
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        path = self._path(signature, result.codegen)
        if not path or result.library.has_dynamic_globals:
            return
        *parts, environments = result._reduce()
        # Loading an environment imports its module. Numba's own are slow to import, and are not read while empty.
        needed = [each for each in environments if each.consts or not each.globals["__name__"].startswith("numba.")]
        stored = serialize.dumps((*parts, needed))
        with contextlib.suppress(OSError):  # With nowhere to write, each process compiles for itself.
            FOLDER.mkdir(parents=True, exist_ok=True, mode=0o700)
            with tempfile.NamedTemporaryFile(dir=FOLDER, delete=False) as file:
                file.write(hashlib.sha256(stored).digest() + stored)
            os.replace(file.name, path)

    def _path(self, signature: Any, codegen: Any) -> Path | None:
        settings = ([getattr(numba.config, name) for name in _SWITCHES], codegen.magic_tuple())
        versions = (_COMPILER, numba.__version__, llvmlite.__version__, np.__version__, sys.version)
        try:
            return (
                FOLDER / f"{self.name}-{cache_key.digest(self.function, self.options, signature, settings, versions)}"
            )
        except cache_key.UnknownOrigin:
            return None
