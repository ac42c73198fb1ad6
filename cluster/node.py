"""A head or a worker node that needs a token, contacts nothing outside, and takes only its allotted CPUs."""

import os
import socket
import time
from collections.abc import Callable, Mapping

from cluster import private
from cluster.errors import ClusterError
from cluster.machine import cpu_count
from cluster.session import OBJECT_STORE, is_loopback, reach
from cluster.sweeper import scratch_folder

HEAD_WAIT = 60.0  # Seconds. A batch system starts the head and its workers together.


def serve(
    address: str | None,
    ip: str | None = None,
    port: int = 6379,
    cpus: int | None = None,
    gpus: int | None = None,
    resources: Mapping[str, float] | None = None,
    started: Callable[[str], None] = print,
) -> None:
    """Run a node of the cluster at `address`, or with None its head, until it is interrupted or its head is gone.

    A head listens on loopback alone, unless `ip` names another of this machine's addresses.
    """
    if address:
        ip, seen_as = ip and _claim(ip, 0), _await(address)
        ip = ip or seen_as
        if not private.has_token():
            raise ClusterError("a node needs its head's token: set RAY_AUTH_TOKEN, or copy ~/.ray/auth_token from it")
    else:
        ip = _claim(ip or "127.0.0.1", port)
    os.environ["RAY_AUTH_MODE"] = "token"
    folder = scratch_folder()
    private.import_ray(is_loopback(ip))
    try:
        node = private.start_node(
            head=address is None,
            node_ip_address=ip,
            num_cpus=cpu_count() if cpus is None else cpus,
            num_gpus=gpus,
            resources=private.NO_TPU | dict(resources or {}),
            object_store_memory=OBJECT_STORE,
            temp_dir=folder,
            **({"gcs_address": address} if address else {"gcs_server_port": port}),
        )
    except Exception as error:
        raise ClusterError(f"cannot start the node: {' '.join(str(error).split())}") from error
    started(node.gcs_address)
    while not (dead := node.dead_processes()):
        time.sleep(0.5)
    raise ClusterError(f"the node's {dead[0][0]} has stopped")


def _await(address: str) -> str:
    deadline = time.monotonic() + HEAD_WAIT
    while True:
        try:
            return reach(address)
        except ClusterError as error:
            is_mistyped = isinstance(error.__context__, ValueError | socket.gaierror)
            if is_mistyped or time.monotonic() > deadline:
                raise
            time.sleep(0.5)


def _claim(host: str, port: int) -> str:
    """The address that the node will give to others. Debian's hosts file has the machine's own name at 127.0.1.1."""
    try:
        with socket.create_server((host, port)) as server:
            ip = server.getsockname()[0]
    except (OSError, OverflowError) as error:
        raise ClusterError(f"cannot listen on {host}{f':{port}' if port else ''}: {error}") from None
    if ip in ("0.0.0.0", "127.0.1.1") or (is_loopback(ip) and host not in (ip, "localhost")):
        import psutil

        every = [each for interface in psutil.net_if_addrs().values() for each in interface]
        own = ", ".join(each.address for each in every if each.family == socket.AF_INET)
        meaning = host if host == ip else f"{host}, which is {ip} here"
        raise ClusterError(f"other machines cannot reach this one at {meaning}: give --ip one of its addresses ({own})")
    return ip
