"""Forming a cluster with `islands node`, and joining it."""

import contextlib
import os
import secrets
import socket
import subprocess
import sys

import psutil
import pytest

import cluster
from cluster import node as nodes


@pytest.fixture(scope="module")
def node(clean, assert_all_end):
    @contextlib.contextmanager
    def serve(flags, **environment):
        command = [sys.executable, "-m", "islands", "node", *flags.split()]
        process = psutil.Popen(command, env=clean | environment, stdout=subprocess.PIPE)
        try:
            yield process.stdout.readline
            family = [child.pid for child in process.children(recursive=True)]
        finally:
            process.terminate()
            process.communicate(timeout=30)
        assert_all_end(family)

    return serve


@pytest.fixture(scope="module")
def head(node):
    """The environment that leads to a head with no CPUs."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    environment = {"RAY_AUTH_TOKEN": secrets.token_hex(16), "HEAD": f"127.0.0.1:{port}"}
    with node(f"--head --port {port} --cpus 0", **environment) as line:
        assert environment["HEAD"].encode() in line()
        yield environment


JOINING = """
import os, sys, islands, model

settings = {"max_evals": 3000, "seed": 1}
alone = islands.minimize(model.loss, [(-5, 5)] * 3, **settings)
del sys.modules["terms"]
joined = islands.minimize(model.loss, [(-5, 5)] * 3, address=os.environ["HEAD"], resources={"licence": 1}, **settings)
assert repr(joined.history.to_pylist()) == repr(alone.history.to_pylist())
assert joined.info["node"] == "second"

import ray
ray.shutdown()
ray.init(address=os.environ["HEAD"])
job = ray.get_runtime_context().get_job_id()
assert islands.minimize(model.loss, [(-5, 5)] * 3, workers=16, **settings).fun == alone.fun
assert ray.is_initialized() and ray.get_runtime_context().get_job_id() == job
"""
MODEL = """
import os, islands

def loss(x):
    import terms
    return islands.Outcome(terms.square(x), info={"node": os.environ.get("NODE")})
"""


def test_a_run_joins_a_cluster_and_a_users_ray_is_left_running(python, node, head, tmp_path):
    (tmp_path / "model.py").write_text(MODEL)
    (tmp_path / "terms.py").write_text("def square(x):\n    return float(x @ x)\n")
    with node(f"--address {head['HEAD']} --cpus 2 --resources licence=1", NODE="second", **head) as line:
        assert head["HEAD"].encode() in line()
        python(JOINING, **head)


GROWING = """
import os, subprocess, sys, time, cluster.private

def pool(workers):
    return cluster.Pool(abs, workers, os.environ["HEAD"], {"GPU": 0.5})

def demand():
    from ray.autoscaler.v2.sdk import get_cluster_resource_state
    state = get_cluster_resource_state(sys.modules["ray"]._private.worker.global_worker.gcs_client)
    return [(dict(each.request.resources_bundle), each.count) for each in state.pending_resource_requests]

def await_demand(pool, count, ready):
    deadline = time.monotonic() + 60
    while (seen := (demand(), len(pool.ready))) != ([({"CPU": 1, "GPU": 0.5}, count)], ready):
        assert time.monotonic() < deadline, seen
        pool.wait(0.1)

try:
    pool(3)
except cluster.ClusterError as error:
    print(error)

cluster.private.NO_AUTOSCALER = "no such label"  # As if the head were Ray's own.
del cluster.session._ours.may_grow
await_demand(every := pool(-1), 1, ready=0)
every.close()
await_demand(three := pool(3), 3, ready=0)
flags = ["--address", os.environ["HEAD"], "--cpus", "3", "--gpus", "1"]
node = subprocess.Popen([sys.executable, "-m", "islands", "node", *flags], stdout=subprocess.DEVNULL)
try:
    await_demand(three, 1, ready=2)
    assert three.size == 2 and three.assembled
    three.close()
finally:
    node.terminate()
    node.wait()
"""


def test_a_cluster_that_may_grow_is_shown_the_workers_asked_for_and_one_that_cannot_refuses(python, head):
    assert b"a worker needs 0.5 GPU" in python(GROWING, **head).stdout


REFUSED = """
import os, cluster
try:
    list(cluster.fan_out(abs, [1], 1, os.environ["HEAD"], {"bare": 1}))
except cluster.ClusterError as error:
    print(error)
"""
UNINSTALL = """
import sys

class Missing:
    def find_spec(name, *_):
        if name == "cluster":
            raise ModuleNotFoundError("No module named 'cluster'")

if any(word.endswith("default_worker.py") for word in sys.orig_argv):
    sys.meta_path.insert(0, Missing)
"""


def test_a_node_without_islands_is_named(python, node, head, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(UNINSTALL)
    path = os.pathsep.join([str(tmp_path), *filter(None, [os.environ.get("PYTHONPATH")])])
    with node(f"--address {head['HEAD']} --cpus 1 --resources bare=1", PYTHONPATH=path, **head) as line:
        assert line()
        assert b"Islands is not installed on the node 127.0.0.1" in python(REFUSED, **head).stdout


def test_a_search_on_a_machine_with_no_node_is_told_to_start_one(python, head):
    elsewhere = "import cluster.private, ray\ncluster.private.NODE_WAIT = 1\nray._private.services.find_node_ids = set"
    assert f"islands node --address {head['HEAD']} --cpus 0".encode() in python(elsewhere + REFUSED, **head).stdout


def test_an_address_where_nothing_answers_is_refused_at_once():
    with socket.socket() as silent, pytest.raises(cluster.ClusterError, match="no Ray cluster answers"):
        silent.bind(("127.0.0.1", 0))
        cluster.session.reach(f"127.0.0.1:{silent.getsockname()[1]}")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has 127.0.1.1")
@pytest.mark.parametrize("address", [None, "127.0.0.1:6379"])
@pytest.mark.parametrize(("ip", "meaning"), [("box", "127.0.1.1"), ("box", "127.0.0.1"), ("127.0.1.1", "127.0.1.1")])
def test_an_address_that_others_cannot_reach_is_refused(monkeypatch, address, ip, meaning):
    listen = socket.create_server
    monkeypatch.setattr(socket, "create_server", lambda where: listen((meaning, 0)))
    with pytest.raises(cluster.ClusterError, match=f"cannot reach this one at .*{meaning}.*give --ip one of"):
        nodes.serve(address, ip)
