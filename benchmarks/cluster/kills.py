"""Kills at random moments, of workers and of the driver, must all end in the undisturbed result."""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
import psutil
import pyarrow.parquet as pq

import islands

BOUNDS = [(-5, 5)] * 10
JOBS = {"quick": (0.0001, 100_000), "slow": (0.07, 500)}  # Islands on workers, and candidates fanned out.


def rastrigin(x, pause):
    if pause:
        time.sleep(pause)
    return float((x * x + 10 - 10 * np.cos(2 * np.pi * x)).sum())


def search(kind, seed, folder):
    pause, budget = JOBS[kind]
    where = {"workers": 2, "out": folder, "resume": True} if folder else {}
    return islands.minimize(rastrigin, BOUNDS, args=(pause if folder else 0,), max_evals=budget, seed=seed, **where)


def workers_of(driver):
    family = driver.children(recursive=True)
    return [process for process in family if process.is_running() and process.name().startswith("ray::Actor")]


def torment(kind, seed, folder, chance, kills):
    """Run one job to its end, killing something every few seconds."""
    while True:
        command = [sys.executable, "-m", __spec__.name, "--job", json.dumps([kind, seed, str(folder)])]
        driver, family = psutil.Popen(command), set()
        while driver.poll() is None:
            try:
                driver.wait(chance.uniform(0.5, 6))
            except (subprocess.TimeoutExpired, psutil.TimeoutExpired):
                try:
                    family.update(driver.children(recursive=True))
                    if chance.random() < 0.35:
                        driver.kill()
                        kills["driver"] += 1
                        driver.wait()
                    elif workers := workers_of(driver):
                        chance.choice(workers).kill()
                        kills["worker"] += 1
                except psutil.NoSuchProcess:
                    pass
        left = [p for p in psutil.wait_procs(family, 10)[1] if p.status() != psutil.STATUS_ZOMBIE]
        assert not left, f"left behind: {left}"
        for path in folder.glob("*.parquet"):
            pq.read_table(path)
        for path in folder.glob("*.json"):
            json.loads(path.read_text())
        assert driver.returncode in (0, -9), f"the driver failed with {driver.returncode}"
        if driver.returncode == 0:
            return


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--job", type=json.loads, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.job:
        search(*options.job)
        return
    chance, kills, runs = random.Random(0), Counter(), 0
    while kills.total() < options.kills:
        kind = list(JOBS)[runs % len(JOBS)]
        with tempfile.TemporaryDirectory() as folder:
            torment(kind, runs, Path(folder), chance, kills)
            ours, expected = islands.load(folder), search(kind, runs, None)
        assert ours.x.tolist() == expected.x.tolist()
        for table in ("history", "migrations", "improvements"):
            assert repr(getattr(ours, table).to_pydict()) == repr(getattr(expected, table).to_pydict()), table
        runs += 1
        print(f"{runs} runs ended in the undisturbed result, after these kills: {dict(kills)}", flush=True)


if __name__ == "__main__":
    main()
