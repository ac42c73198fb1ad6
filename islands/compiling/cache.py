"""The disk cache of compiled kernels.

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
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
import platformdirs
from numba.core import caching, compiler, serialize
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys

from islands.compiling import cache_key

FOLDER = Path(os.environ.get("ISLANDS_CACHE") or platformdirs.user_cache_dir("islands")) / "kernels"
_SWITCHES = ("OPT", "BOUNDSCHECK", "LOOP_VECTORIZE", "SLP_VECTORIZE", "DISABLE_INTEL_SVML", "DEBUGINFO_DEFAULT")
"""Numba's settings that shape compiled code."""

on_compile: list[Callable[[], None]] = []
"""Called before each kernel that is not in the cache is compiled."""
underway: dict[Path, Any] = {}
"""The files that other processes are compiling for us, and those processes."""


def is_writable() -> bool:
    with contextlib.suppress(OSError):
        FOLDER.mkdir(parents=True, exist_ok=True, mode=0o700)
    return os.access(FOLDER, os.W_OK)


class Cache(caching.NullCache):
    """A file holds a checksum and a pickle. Damaged machine code would crash the process, rather than raise."""

    def __init__(self, function: Any, options: dict[str, Any]) -> None:
        self.function, self.options, self.name = function, options, function.__name__
        self._digests: dict[Any, str] = {}

    def load_overload(self, signature: Any, context: Any) -> Any:
        if path := self.path(signature):
            process = underway.pop(path, None)
            while process and process.poll() is None and not path.exists():
                time.sleep(0.02)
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
        path = self.path(signature)
        if not (path and is_writable()) or result.library.has_dynamic_globals:
            return
        *parts, environments = result._reduce()
        # Loading an environment imports its module. Numba's own are slow to import, and are not read while empty.
        needed = [each for each in environments if each.consts or not each.globals["__name__"].startswith("numba.")]
        stored = serialize.dumps((*parts, needed))
        with contextlib.suppress(OSError):
            with tempfile.NamedTemporaryFile(dir=FOLDER, delete=False) as file:
                file.write(hashlib.sha256(stored).digest() + stored)
            os.replace(file.name, path)

    def path(self, signature: Any) -> Path | None:
        """None for a function that no other process could use."""
        if signature not in self._digests:
            try:
                self._digests[signature] = cache_key.digest(self.function, self.options, signature, _surroundings())
            except cache_key.UnknownOrigin:
                return None
        return FOLDER / f"{self.name}-{self._digests[signature]}"


@functools.cache
def _surroundings() -> str:
    """All that shapes compiled code, other than the kernels themselves."""
    compiler = hashlib.sha256(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py"))))).hexdigest()
    switches, machine = [getattr(numba.config, name) for name in _SWITCHES], cpu_target.target_context.codegen()
    versions = numba.__version__, llvmlite.__version__, np.__version__, sys.version
    return repr([compiler, switches, machine.magic_tuple(), versions])
