"""Starting a private Ray, in processes of their own."""

import json
import os
import sys

from islands.compiling import cache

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


def test_our_own_ray_keeps_to_loopback_says_nothing_and_leaves_nothing(python, assert_all_end, tmp_path):
    done = python(PRIVATE, HOME=str(tmp_path), ISLANDS_CACHE=str(cache.FOLDER.parent))
    seen = json.loads(done.stdout)
    assert done.stderr == b""
    assert seen["nfev"] == [99, 99]
    assert set(seen["addresses"]) <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}
    assert seen["authenticated"]
    assert any("raylet" in command for command in seen["commands"])
    assert not any("dashboard/dashboard.py" in command for command in seen["commands"])  # It asks cloud metadata.
    assert [path.name for path in tmp_path.iterdir()] == ["script.py"]
    assert_all_end(seen["pids"])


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


def test_a_ray_that_died_between_runs_is_replaced(python):
    assert python(LIFE + "kill('raylet')\nprint(run())").stdout == b"20\n"


def test_the_user_can_start_their_own_ray_after_a_run(python):
    source = f"{LIFE}\nFOLDER = cluster.sweeper.scratch_folder()\n{OWN_RAY}"
    assert python(source).stdout == b"20 1.0\n"


def test_ray_starts_however_slow_its_agents_are(python, tmp_path):
    stall = "import sys, time\nif any(word.endswith(('agent.py', 'main.py')) for word in sys.orig_argv): time.sleep(90)"
    (tmp_path / "sitecustomize.py").write_text(stall)
    path = os.pathsep.join([str(tmp_path), *filter(None, [os.environ.get("PYTHONPATH")])])
    assert python(LIFE + "print('started')", PYTHONPATH=path).stdout == b"started\n"


LINKED = """
import cfg, json, sys, islands
assert sys.base_prefix.endswith("linked")
cfg.CENTRE = 3

def loss(x):
    assert json is sys.modules["json"] and json.__spec__.loader  # The worker's own, and no copy.
    return json.loads(json.dumps(cfg.CENTRE))

print(islands.minimize(loss, [(-1, 1)], workers=1, max_evals=20).fun)
"""


def test_a_linked_prefix_does_not_make_the_standard_library_the_users(python, tmp_path):
    (tmp_path / "cfg.py").write_text("CENTRE = 0")
    (link := tmp_path / "linked").symlink_to(sys.base_prefix)
    relink = f"import sys, sysconfig\nsys.base_prefix = sysconfig._BASE_PREFIX = {str(link)!r}\n"
    relink += "sysconfig.get_config_vars()['installed_base'] = sys.base_prefix\n"
    assert python(relink + LINKED).stdout == b"3.0\n"


AS_ON_MACOS = """
import json, os, psutil, signal, cluster, ray._private.utils

ray._private.utils.detect_fate_sharing_support = lambda: False
group = os.getpgrp()
list(cluster.fan_out(abs, [1], workers=1))
family = psutil.Process().children(recursive=True)
print(json.dumps([group, os.getpgrp(), [process.pid for process in family]]), flush=True)
for process in psutil.Process().children():
    if any(word.endswith("sweeper.py") for word in process.cmdline()):
        process.send_signal(signal.SIGINT)
        process.terminate()
os._exit(0)
"""


def test_where_children_outlive_a_parent_we_stay_in_reach_of_ctrl_c_and_leave_nothing(python, assert_all_end):
    before, after, family = json.loads(python(AS_ON_MACOS).stdout)
    assert before == after
    assert_all_end(family)
