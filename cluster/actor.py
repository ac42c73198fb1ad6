"""The actor: a long-lived process that houses one object at a time, and keeps nothing of it afterwards."""

import contextlib
import gc
import importlib
import os
import pickle
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from cluster import shipping
from cluster.errors import portable
from cluster.machine import end_descendants, set_environment


class Parcel(NamedTuple):
    """A pickled object, and the driver's surroundings. `environment` is None for a variable that is unset."""

    resident: bytes
    path: list[str]
    argv: list[str]
    folder: str
    environment: dict[str, str | None]
    sources: dict[str, bytes]


class Actor:
    """Calls and replies are bytes, which Ray passes quickest, and which unpickle as arrays that can be written to."""

    def pid(self) -> int:
        return os.getpid()

    def move_in(self, parcel: Parcel) -> bytes:
        self.leaving = contextlib.ExitStack()
        return _reply(lambda: self._unpack(parcel))

    def call(self, message: bytes) -> bytes:
        def run() -> Any:
            method, args = pickle.loads(message)
            return getattr(self.resident, method)(*args)

        return _reply(run)

    def move_out(self) -> None:
        self.resident: Any = None
        self.leaving.close()
        end_descendants(os.getpid())
        gc.collect(1)

    def _unpack(self, parcel: Parcel) -> None:
        loaded = set(sys.modules)
        self.leaving.callback(lambda: [sys.modules.pop(name) for name in set(shipping.local_modules()) - loaded])
        self.leaving.callback(setattr, sys, "path", sys.path)
        self.leaving.callback(set_environment, {name: os.environ.get(name) for name in parcel.environment})
        set_environment(parcel.environment)
        sys.argv = parcel.argv
        with contextlib.suppress(OSError):  # Another machine need not have the driver's folder.
            os.chdir(parcel.folder)
        sys.path = [*dict.fromkeys([*parcel.path, *sys.path])]
        if parcel.sources:
            root = Path(tempfile.mkdtemp(prefix="islands-code-"))
            self.leaving.callback(shutil.rmtree, root, ignore_errors=True)
            for place, source in parcel.sources.items():
                (root / place).parent.mkdir(parents=True, exist_ok=True)
                (root / place).write_bytes(source)
            sys.path.append(str(root))
        importlib.invalidate_caches()
        self.resident = pickle.loads(parcel.resident)
        if hasattr(self.resident, "prepare"):
            self.resident.prepare()


def _reply(run: Callable[[], Any]) -> bytes:
    """(value, None) or (None, error). So any error that Ray itself raises means that the worker is lost."""
    try:
        return shipping.dumps((run(), None))
    except (Exception, KeyboardInterrupt) as error:
        return shipping.dumps((None, portable(error)))
