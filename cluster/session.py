"""This process's connection to Ray: the user's own, a cluster that we join, or a private one that we start."""

import atexit
import functools
import logging
import os
import secrets
import socket
import sys
import threading
import time
import weakref
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from cluster import private
from cluster.errors import ClusterError
from cluster.machine import changes_since, set_environment
from cluster.sweeper import scratch_folder

OBJECT_STORE = 2**29
KEEPER = "ray-keeper"


@dataclass
class Session:
    """A private Ray is our own, on this machine. It has a `folder`, and idle actors stay `warm` for the next call."""

    ray: Any
    address: str | None = None
    folder: str | None = None
    processes: list[Any] = field(default_factory=list)
    job: Any = None
    environment: dict[str, str] = field(default_factory=dict)
    warm: list[Any] = field(default_factory=list)
    pools: weakref.WeakSet[Any] = field(default_factory=weakref.WeakSet)

    @property
    def private(self) -> bool:
        return self.folder is not None

    @functools.cached_property
    def may_grow(self) -> bool:
        return private.may_grow(self.ray)

    @property
    def has_died(self) -> bool:
        return any(process.poll() is not None for process in self.processes)

    def check(self) -> None:
        """Raise if Ray has died. Ray itself would silently end this process at the next call."""
        if self.has_died:
            raise ClusterError("Ray's own processes have died, perhaps for lack of memory. The next run starts afresh")


_ours: Session | None = None
_undo: dict[str, str | None] = {}
_lock = threading.Lock()


def connect(cpus: int, address: str | None = None) -> Session:
    """A Ray that the user started is used as it is. Otherwise join `address` or RAY_ADDRESS, or start our own."""
    global _ours
    address = address or os.environ.get("RAY_ADDRESS")
    address = None if address == "local" else address
    with _lock:
        ray = sys.modules.get("ray")
        if ray and ray.is_initialized():
            if _ours is None or _ours.job != _job(ray):
                return Session(ray)
            if _ours.address == address and not _ours.has_died:
                return _ours
        _leave()
        set_environment(_undo)  # Our own token must not be offered to another cluster.
        before = dict(os.environ)
        try:
            _ours = _join(address) if address else _start(cpus)
        finally:
            _undo.clear()
            _undo.update({name: before.get(name) for name in changes_since(before)})
        _ours.job, _ours.environment = _job(_ours.ray), dict(os.environ)
        _give_way(_ours.ray)
        return _ours


def _leave() -> None:
    """End our own session, if it is still the one that Ray has."""
    global _ours
    if _ours and _ours.ray.is_initialized() and _ours.job == _job(_ours.ray):
        _ours.ray.shutdown()
    _ours = None


@functools.cache
def _give_way(ray: Any) -> None:
    """Make the user's `ray.init` end our session first, if that is idle, since a process can have only one."""
    init = ray.init

    @functools.wraps(init)
    def wrapper(*args: Any, **options: Any) -> Any:
        if threading.current_thread().name != KEEPER:
            with _lock:
                is_joined = _ours and not _ours.private  # Then our settings are the ones that its cluster needs.
                if not (_ours and _ours.pools):
                    _leave()
                if _undo and not (_ours or is_joined):
                    set_environment(_undo)
                    _undo.clear()
                    private.restore(ray)
        return init(*args, **options)

    ray.init = wrapper


def _watch(session: Session) -> None:
    """Leave a dead Ray between runs too, since a driver that has lost its control store exits after a minute."""
    while not session.has_died or session.pools:
        time.sleep(1)
    with _lock:
        if _ours is session:
            _leave()


def _job(ray: Any) -> tuple[str, str]:
    context = ray.get_runtime_context()
    return context.get_node_id(), context.get_job_id()


def _start(cpus: int) -> Session:
    os.environ["RAY_AUTH_MODE"] = "token"
    if not private.has_token():
        os.environ["RAY_AUTH_TOKEN"] = secrets.token_hex(32)
    folder = scratch_folder()  # Made before Ray is imported, so that it is removed after Ray has shut down.
    ray = private.import_ray(loopback=True)
    _init(
        ray,
        None,
        address="local",
        include_dashboard=False,
        num_cpus=cpus,
        resources=private.NO_TPU,
        object_store_memory=OBJECT_STORE,
        _temp_dir=folder,
        _system_config=dict(private.SYSTEM),
    )
    atexit.register(ray.shutdown)
    session = Session(ray, folder=folder, processes=private.vital_processes())
    threading.Thread(target=_watch, args=[session], name="ray-watcher", daemon=True).start()
    return session


def _join(address: str) -> Session:
    ip = None if address == "auto" or "://" in address else reach(address)
    if private.has_token():
        os.environ.setdefault("RAY_AUTH_MODE", "token")
    ray = private.import_ray(is_loopback(ip) if ip else None)
    _init(ray, ip, address=address)
    return Session(ray, address)


def _init(ray: Any, ip: str | None, **options: Any) -> None:
    """Call `ray.init` in a lasting thread: Ray's processes die with theirs. It then sets no SIGTERM handler."""
    outcome: Future[None] = Future()

    def start() -> None:
        try:
            with private.bare(ip):
                ray.init(logging_level=logging.ERROR, log_to_driver=False, **options)
        except Exception as error:
            return outcome.set_exception(error)
        outcome.set_result(None)
        threading.Event().wait()

    threading.Thread(target=start, name=KEEPER, daemon=True).start()
    if error := outcome.exception():
        ray.shutdown()
        doing = "start Ray" if options["address"] == "local" else f"join the Ray cluster at {options['address']}"
        cause = " ".join(str(error).split())
        if "No node info found" in str(error.__cause__):
            node = f"islands node --address {options['address']} --cpus 0"
            cause = f"this machine has no node of it, and a search needs one. Start one with: {node}"
        raise ClusterError(f"cannot {doing}: {cause}") from error


def reach(address: str) -> str:
    """This machine's address as seen from host:port. Where nothing answers, Ray would wait for minutes."""
    try:
        target = urlsplit(f"//{address}")
        if not (target.hostname and target.port):
            raise ValueError
        with socket.create_connection((target.hostname, target.port), timeout=10) as connection:
            return connection.getsockname()[0]
    except ValueError:
        raise ClusterError(f"the address of a Ray cluster is host:port or 'auto', not {address!r}") from None
    except OSError as error:
        raise ClusterError(f"no Ray cluster answers at {address}: {error}") from None


def is_loopback(ip: str) -> bool:
    return ip.startswith("127.") or ip == "::1"
