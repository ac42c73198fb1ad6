"""The actor: a long-lived process that holds one object, its resident, at a time, and keeps nothing of it after."""

import contextlib
import gc
import importlib
import os
import pickle
import shutil
import signal
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from cluster import channel, output, shipping
from cluster.errors import portable
from cluster.machine import end_descendants, set_environment


class Parcel(NamedTuple):
    """A pickled object, and the driver's surroundings. `environment` is None for a variable that is unset."""

    resident: shipping.Packed
    path: list[str]
    argv: list[str]
    folder: str
    environment: dict[str, str | None]
    sources: dict[str, bytes]
    loggers: dict[str, output.LoggerState]


class Actor:
    """Calls and replies are bytes, which Ray passes quickest, and which unpickle as arrays that can be written to."""

    def __init__(self, threads: int) -> None:
        """`threads` is for BLAS and OpenMP. Ray would count the CPUs that a worker holds: on a private Ray, none."""
        signal.signal(signal.SIGTERM, signal.SIG_DFL)  # The user's children must not inherit Ray's handler.
        if threads > 1:
            from threadpoolctl import threadpool_limits

            os.environ["OMP_NUM_THREADS"] = str(threads)  # For libraries that are not yet loaded, and for children.
            threadpool_limits(threads)

    def pid(self) -> int:
        return os.getpid()

    def move_in(self, parcel: Parcel, scratch: str | None) -> bytes:
        """Unpack and prepare a resident. `scratch` is a folder to make, for output, the socket and user sources."""
        self.leaving = contextlib.ExitStack()
        root = Path(scratch or tempfile.mkdtemp(prefix="islands-worker-"))
        root.mkdir(exist_ok=True)
        self.leaving.callback(shutil.rmtree, root, ignore_errors=True)
        self.capture = output.Capture(str(root), self.leaving)
        if scratch and channel.IS_AVAILABLE:
            self.server = channel.Server(scratch)
        return self._reply(lambda: self._unpack(parcel, root / "code"))

    def call(self, message: bytes | bytearray) -> bytes:
        def run() -> Any:
            method, args = pickle.loads(message)
            return getattr(self.resident, method)(*args)

        return self._reply(run)

    def serve(self) -> None:
        """Take calls over the socket, until the driver has no more."""
        self.server.serve(self.call)

    def move_out(self) -> None:
        """Drop the resident, undo its changes to this process, and kill its children."""
        self.resident: Any = None
        self.leaving.close()
        end_descendants(os.getpid())
        gc.collect(1)

    def _unpack(self, parcel: Parcel, root: Path) -> None:
        self.leaving.callback(setattr, sys, "path", sys.path)
        self.leaving.callback(set_environment, {name: os.environ.get(name) for name in parcel.environment})
        set_environment(parcel.environment)
        sys.argv = parcel.argv
        with contextlib.suppress(OSError):  # Another machine need not have the driver's folder.
            os.chdir(parcel.folder)
        sys.path = [*dict.fromkeys([*parcel.path, *sys.path])]
        if parcel.sources:
            for place, source in parcel.sources.items():
                (root / place).parent.mkdir(parents=True, exist_ok=True)
                (root / place).write_bytes(source)
            sys.path.append(str(root))
        importlib.invalidate_caches()
        unpacked = shipping.Unpacked(parcel.resident, self.leaving)
        self.capture.follow(parcel.loggers)
        self.resident = unpacked.thing
        if hasattr(self.resident, "prepare"):
            self.resident.prepare()
        unpacked.finish()

    def _reply(self, run: Callable[[], Any]) -> bytes:
        """A value or an error, and the output. So any error that Ray itself raises means that the worker is lost."""
        written: output.Written = []
        try:
            try:
                value = run()
            finally:
                written = self.capture.take()
            return shipping.dumps((value, None, written))
        except (Exception, KeyboardInterrupt) as error:
            return shipping.dumps((None, portable(error), written))
