"""Starting and joining Ray, in processes of their own."""

import json
import os
import secrets
import socket
import subprocess
import sys

import psutil
import pytest

import cluster
from islands.compiling import jit

PRIVATE = """
import ray  # Before our settings are in place, as a user's script may.
import contextlib, json, psutil, threading, time, islands

def run(workers):
    counts.append(islands.minimize(lambda x: x @ x, [(-1, 1)], workers=workers, max_evals=99).nfev)

counts = []
thread = threading.Thread(target=run, args=[1])
thread.start()
thread.join()
run(3)

def look():
    family, commands, sockets = [psutil.Process(), *psutil.Process().children(recursive=True)], [], {}
    for process in family:
        with contextlib.suppress(psutil.NoSuchProcess):
            commands.append(" ".join(process.cmdline()))
            sockets[process.pid, commands[-1].strip()] = process.net_connections()
    agents = [found for (_, command), found in sockets.items() if command.endswith("Agent")]
    if len(agents) == 2 and all(agents) and any(it.status == "LISTEN" for it in sum(agents, [])):
        return family, commands, sum(sockets.values(), [])

deadline = time.monotonic() + 60
while not (seen := look()):  # A run does not wait for Ray's agents, whose sockets count too.
    assert time.monotonic() < deadline
    time.sleep(0.2)
family, commands, sockets = seen
print(json.dumps({
    "nfev": counts,
    "pids": [process.pid for process in family],
    "commands": commands,
    "addresses": sorted({end.ip for connection in sockets for end in (connection.laddr, connection.raddr) if end}),
    "authenticated": ray._raylet.get_authentication_mode() == ray._raylet.AuthenticationMode.TOKEN,
}))
"""


def python(source, folder, **environment):
    (folder / "script.py").write_text(source)
    done = subprocess.run([sys.executable, "script.py"], cwd=folder, env=clean() | environment, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done


def clean():
    return {name: value for name, value in os.environ.items() if not name.startswith("RAY_")}


def assert_all_end(pids):
    processes = [process for process in psutil.process_iter() if process.pid in pids]
    assert not [p for p in psutil.wait_procs(processes, 10)[1] if p.status() != psutil.STATUS_ZOMBIE]


def test_our_own_ray_keeps_to_loopback_says_nothing_and_leaves_nothing(tmp_path):
    done = python(PRIVATE, tmp_path, HOME=str(tmp_path), ISLANDS_CACHE=str(jit.FOLDER.parent))
    seen = json.loads(done.stdout)
    assert done.stderr == b""
    assert seen["nfev"] == [99, 99]
    assert set(seen["addresses"]) <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}
    assert seen["authenticated"]
    assert any("raylet" in command for command in seen["commands"])
    assert not any("dashboard/dashboard.py" in command for command in seen["commands"])  # It asks cloud metadata.
    assert [path.name for path in tmp_path.iterdir()] == ["script.py"]
    assert_all_end(seen["pids"])


JOINING = """
import os, sys, islands, model

settings = {"max_evals": 3000, "seed": 1}
alone = islands.minimize(model.loss, [(-5, 5)] * 3, **settings)
del sys.modules["terms"]
joined = islands.minimize(model.loss, [(-5, 5)] * 3, address=os.environ["HEAD"], resources={"licence": 1}, **settings)
assert joined.history.equals(alone.history) and joined.info["node"] == "second"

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


def test_nodes_form_a_cluster_that_a_run_joins_and_a_users_ray_is_left_running(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    token, address = {"RAY_AUTH_TOKEN": secrets.token_hex(16)}, f"127.0.0.1:{port}"
    roles = {"head": f"--head --port {port}", "second": f"--address {address} --resources licence=1"}
    nodes = [
        psutil.Popen(
            [sys.executable, "-m", "islands", "node", "--cpus", "1", *flags.split()],
            env=clean() | token | {"NODE": name},
            stdout=subprocess.PIPE,
        )
        for name, flags in roles.items()
    ]
    try:
        assert all(address.encode() in node.stdout.readline() for node in nodes)
        (tmp_path / "model.py").write_text(MODEL)
        (tmp_path / "terms.py").write_text("def square(x):\n    return float(x @ x)\n")
        python(JOINING, tmp_path, HEAD=address, **token)
        family = [child.pid for node in nodes for child in node.children(recursive=True)]
    finally:
        for node in reversed(nodes):
            node.terminate()
            node.communicate(timeout=30)
    assert_all_end(family)


def test_an_address_where_nothing_answers_is_refused_at_once():
    with socket.socket() as silent, pytest.raises(cluster.ClusterError, match="no Ray cluster answers"):
        silent.bind(("127.0.0.1", 0))
        cluster.session.reach(f"127.0.0.1:{silent.getsockname()[1]}")


LIFE = """
import os, psutil, islands, cluster.private

def run():
    return islands.minimize(lambda x: x @ x, [(-1, 1)], workers=1, max_evals=20).nfev

def kill(name):
    (process,) = [child for child in psutil.Process().children() if child.name() == name]
    process.kill()
    while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
        pass

run()
"""
OWN_RAY = """
import ray
os.environ |= {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": os.environ.get("RAY_AUTH_TOKEN", "ab" * 32)}
cluster.private.import_ray(loopback=True)
with cluster.private.bare(None):
    ray.init(address="local", num_cpus=1, resources={"TPU": 0, "mine": 1}, include_dashboard=False, _temp_dir=FOLDER)
print(run(), ray.cluster_resources()["mine"])
"""


def test_a_ray_that_died_between_runs_is_replaced(tmp_path):
    assert python(LIFE + "kill('raylet')\nprint(run())", tmp_path).stdout == b"20\n"


def test_the_user_can_start_their_own_ray_after_a_run(tmp_path):
    source = f"{LIFE}\nFOLDER = cluster.sweeper.scratch_folder()\n{OWN_RAY}"
    assert python(source, tmp_path).stdout == b"20 1.0\n"


def test_ray_starts_however_slow_its_agents_are(tmp_path):
    stall = "import sys, time\nif any(word.endswith(('agent.py', 'main.py')) for word in sys.orig_argv): time.sleep(90)"
    (tmp_path / "sitecustomize.py").write_text(stall)
    path = os.pathsep.join([str(tmp_path), *filter(None, [os.environ.get("PYTHONPATH")])])
    assert python(LIFE + "print('started')", tmp_path, PYTHONPATH=path).stdout == b"started\n"


LINKED = """
import cfg, json, sys, islands
assert sys.base_prefix.endswith("linked")
cfg.CENTRE = 3

def loss(x):
    assert json is sys.modules["json"] and json.__spec__.loader  # The worker's own, and no copy.
    return json.loads(json.dumps(cfg.CENTRE))

print(islands.minimize(loss, [(-1, 1)], workers=1, max_evals=20).fun)
"""


def test_a_linked_prefix_does_not_make_the_standard_library_the_users(tmp_path):
    (tmp_path / "cfg.py").write_text("CENTRE = 0")
    (link := tmp_path / "linked").symlink_to(sys.base_prefix)
    relink = f"import sys, sysconfig\nsys.base_prefix = sysconfig._BASE_PREFIX = {str(link)!r}\n"
    relink += "sysconfig.get_config_vars()['installed_base'] = sys.base_prefix\n"
    assert python(relink + LINKED, tmp_path).stdout == b"3.0\n"
