"""Three nodes in network namespaces of their own give the in-process result, even as one joins, dies or is cut off.

It needs Linux, root and iproute2. The namespaces are joined by a bridge, and have no route to anywhere else.
"""

import contextlib
import json
import os
import secrets
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

NAME = f"islands{os.getpid()}"
HEAD = "198.18.0.1:6379"  # From the range that is set aside for benchmarks.
MODEL = """
import os, time

def loss(x, pause):
    import terms  # Not loaded when the run starts.
    with open(os.path.join(os.environ["MARKS"], os.environ["NODE"]), "a") as file:
        file.write(".")
    if pause:
        time.sleep(pause)
    return terms.rastrigin(x)
"""
TERMS = "import numpy as np\n\ndef rastrigin(x):\n    return float((x * x + 10 - 10 * np.cos(2 * np.pi * x)).sum())\n"
DRIVER = """
import hashlib, json, sys, islands, model

address, pause, budget = json.loads(sys.argv[1])
result = islands.minimize(model.loss, [(-5, 5)] * 10, args=(pause,), max_evals=budget, seed=1, address=address)
record = result.x.tolist(), result.history.to_pydict(), result.migrations.to_pydict()
print(hashlib.sha256(repr(record).encode()).hexdigest())
"""
OBJECTIVES = {"quick, islands on workers": (0, 600_000), "slow, candidates fan out": (0.07, 900)}


def ip(command):
    subprocess.run(["ip", *command.split()], check=True)


@contextlib.contextmanager
def network():
    with contextlib.ExitStack() as undo:
        for space in ("hub", 1, 2, 3):
            ip(f"netns add {NAME}-{space}")
            undo.callback(ip, f"netns delete {NAME}-{space}")
        ip(f"-n {NAME}-hub link add name hub up type bridge")
        for node in (1, 2, 3):
            ip(f"-n {NAME}-hub link add name to{node} up master hub type veth peer name eth netns {NAME}-{node}")
            ip(f"-n {NAME}-{node} address add 198.18.0.{node}/24 dev eth")
            ip(f"-n {NAME}-{node} link set eth up")
            ip(f"-n {NAME}-{node} link set lo up")
        yield


class Site:
    def __init__(self, root):
        self.project, self.marks = root / "project", root / "marks"
        self.project.mkdir()
        self.marks.mkdir()
        for name, source in {"model": MODEL, "terms": TERMS, "driver": DRIVER}.items():
            (self.project / f"{name}.py").write_text(source)
        self.environment = os.environ | {"RAY_AUTH_TOKEN": secrets.token_hex(16), "MARKS": str(self.marks)}
        self.nodes = {}

    def start(self, node, command, **options):
        command = ["ip", "netns", "exec", f"{NAME}-{node}", *command]
        return psutil.Popen(command, env=self.environment | {"NODE": str(node)}, stdout=subprocess.PIPE, **options)

    def start_node(self, node):
        """An empty file system covers the project's folder, so that the node cannot see the user's modules."""
        role = "--head --ip 198.18.0.1" if node == 1 else f"--address {HEAD}"
        script = f'mount -t tmpfs none "$1" && exec "$2" -m islands node --cpus 1 {role}'
        self.nodes[node] = self.start(node, ["sh", "-c", script, "sh", self.project, sys.executable], cwd="/")
        assert self.nodes[node].stdout.readline()

    def kill_node(self, node):
        process = self.nodes.pop(node)
        for member in [*process.children(recursive=True), process]:
            with contextlib.suppress(psutil.NoSuchProcess):
                if "sweeper" not in " ".join(member.cmdline()):
                    member.kill()
        process.wait()

    def drive(self, address, pause, budget):
        for mark in self.marks.iterdir():
            mark.unlink()
        return self.start(1, [sys.executable, "driver.py", json.dumps([address, pause, budget])], cwd=self.project)

    def calls(self):
        return {int(mark.name): mark.stat().st_size for mark in sorted(self.marks.iterdir())}


def trial(site, fault, pause, budget):
    if fault != "node joins late" and 3 not in site.nodes:
        site.start_node(3)
    driver, began = site.drive(HEAD, pause, budget), time.monotonic()
    while site.calls().get(max(site.nodes), 0) < budget // 30:
        assert driver.poll() is None, "the run ended before the fault"
        time.sleep(0.01)
    if fault == "node joins late":
        site.start_node(3)
    elif fault == "node killed":
        site.kill_node(3)
    elif fault == "link cut":
        ip(f"-n {NAME}-hub link set to3 down")
    digest, seconds, calls = driver.communicate(timeout=300)[0], time.monotonic() - began, site.calls()
    if fault == "link cut":
        site.kill_node(3)
        ip(f"-n {NAME}-hub link set to3 up")
    return digest, seconds, calls


def main():
    print("| Objective | Event | Same as in process | Calls on each node | Seconds |\n|---|---|---|---|---|")
    all_same = True
    with tempfile.TemporaryDirectory() as root, network():
        site = Site(Path(root))
        try:
            for node in (1, 2):
                site.start_node(node)
            for name, (pause, budget) in OBJECTIVES.items():
                expected = site.drive(None, 0, budget).communicate()[0]
                for fault in ("node joins late", "none", "node killed", "link cut"):
                    digest, seconds, calls = trial(site, fault, pause, budget)
                    all_same &= (same := bool(digest) and digest == expected)
                    print(f"| {name} | {fault} | {same} | {list(calls.values())} | {seconds:.0f} |", flush=True)
        finally:
            for node in list(site.nodes):
                site.kill_node(node)
    return 0 if all_same else 1


if __name__ == "__main__":
    sys.exit(main())
