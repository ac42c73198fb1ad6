"""Importing and starting Ray so that it contacts nothing outside. Every use of Ray's private interface is here.

With its defaults, a head asks cloud metadata addresses who it is, and listens on every interface.
"""

import contextlib
import functools
import os
import socket
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

QUIET = {
    "RAY_COLOR_PREFIX": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    "RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO": "0",
}
NO_TPU = {"TPU": 0}  # Looking for TPUs is a metadata request too.
SYSTEM = {
    "process_group_cleanup_enabled": True,  # A worker's children die with it.
    "enable_metrics_collection": False,
    "task_events_report_interval_ms": 0,
    "worker_niceness": 0,
}
NO_AUTOSCALER = "islands-head"  # The label of a head that we started.
NODE_WAIT = 10  # Seconds for a node that is just starting on this machine. Ray would wait a minute.


def has_token() -> bool:
    named = os.environ.get("RAY_AUTH_TOKEN") or os.environ.get("RAY_AUTH_TOKEN_PATH")
    return bool(named) or (Path.home() / ".ray" / "auth_token").exists()


def import_ray(loopback: bool | None) -> Any:
    """Ray, set to report nothing. With `loopback` it takes 127.0.0.1 as this machine's address."""
    os.environ.update(QUIET)
    if loopback is not None:
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0" if loopback else "1"
    import ray
    from ray._private import ray_constants

    # The user may have imported Ray first, and then it has read its environment already.
    ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = False
    if loopback is not None:
        ray_constants.ENABLE_RAY_CLUSTER = not loopback
    _read_environment(ray)
    return ray


def restore(ray: Any) -> None:
    """Have Ray follow the environment again, once ours is undone."""
    from ray._private import ray_constants

    usual = sys.platform not in ("darwin", "win32")
    ray_constants.ENABLE_RAY_CLUSTER = ray_constants.env_bool("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", usual)
    _read_environment(ray)


def _read_environment(ray: Any) -> None:
    ray._raylet.Config.initialize("")
    ray._raylet.AuthenticationTokenLoader.instance().reset_cache()


def vital_processes() -> list[Any]:
    """The raylet and the control store of the Ray that this process has just started."""
    from ray._private import worker

    return [info.process for kind in ("raylet", "gcs_server") for info in worker._global_node.all_processes[kind]]


def may_grow(ray: Any) -> bool:
    """Whether the cluster may have an autoscaler. There is none if we or this process's `ray.init` started it."""
    from ray._private import worker

    is_local = getattr(worker._global_node, "head", False)
    return not (is_local or any(NO_AUTOSCALER in node["Labels"] for node in ray.nodes()))


@contextlib.contextmanager
def bare(ip: str | None) -> Iterator[None]:
    """Within this, a head starts no API server, which is what makes the requests, and no autoscaler.

    Nor does a driver start printing Ray's notices, which go to stdout. We report a worker's death ourselves.
    Ray is told this machine's `ip`, which it would look for by routing towards a public name server.
    Our sweeper stands in for macOS's reaper, which takes the driver out of the process group that gets Ctrl-C.
    """
    from ray._private import services, worker
    from ray._private.node import Node
    from ray.job_config import JobConfig

    def nothing(*args: Any, **options: Any) -> None:
        pass

    def replace(owner: Any, name: str, ours: Any) -> None:
        undo.callback(setattr, owner, name, getattr(owner, name))
        setattr(owner, name, ours)

    with contextlib.ExitStack() as undo:
        # Ray puts the working folder first on workers' path, where a user's cluster.py would hide this package.
        if Path(__file__).resolve().parents[1] not in (Path.cwd(), Path(sys.path[0]).resolve()):
            replace(JobConfig, "_runtime_env_has_working_dir", lambda config: True)
        for name in ("start_api_server", "start_monitor", "start_reaper_process"):
            replace(Node, name, nothing)
        replace(worker, "listen_error_messages", nothing)
        start_raylet, find_node = Node.start_raylet, services.get_node_to_connect_for_driver
        replace(Node, "start_raylet", lambda node, *args, **options: start_raylet(_with_ports(node), *args, **options))
        replace(services, "get_node_to_connect_for_driver", functools.partial(find_node, timeout_seconds=NODE_WAIT))
        if ip:
            replace(services, "get_node_ip_address", lambda address=None: ip)
        yield


def _with_ports(node: Any) -> Any:
    """The raylet aborts unless its agents report their ports within seconds, so we report for them. -1 is no port."""
    from ray import _raylet

    with socket.socket() as probe:
        probe.bind((node.node_ip_address, 0))
        port = node._ray_params.runtime_env_agent_port = probe.getsockname()[1]
    ports = {"RUNTIME_ENV_AGENT": port, "METRICS_AGENT": -1, "METRICS_EXPORT": -1, "DASHBOARD_AGENT_LISTEN": -1}
    for name, number in ports.items():
        _raylet.persist_port(node.get_session_dir_path(), node._node_id, getattr(_raylet, f"{name}_PORT_NAME"), number)
    return node


def start_node(head: bool, **parameters: Any) -> Any:
    """A node whose processes end with this one. A head makes the user's token file if there is no token."""
    from ray._private.authentication.authentication_token_setup import ensure_token_if_auth_enabled
    from ray._private.node import Node
    from ray._private.parameter import RayParams

    ensure_token_if_auth_enabled(create_token_if_missing=head)
    if head:
        parameters |= {"_system_config": dict(SYSTEM), "include_dashboard": False, "labels": {NO_AUTOSCALER: "1"}}
    with bare(parameters["node_ip_address"]):
        return Node(RayParams(min_worker_port=0, max_worker_port=0, **parameters), head=head, spawn_reaper=True)
