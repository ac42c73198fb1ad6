"""How busy workers are kept, how the coordinator's time grows, and whether memory stays flat."""

import argparse
import contextlib
import multiprocessing
import os
import random
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

import islands
from islands.hosts.local import LocalHost
from islands.run.search import Search
from islands.settings import Settings

BOUNDS = [(-5, 5)] * 10


def crunch(x, loops):
    total = 0
    for step in range(loops):
        total += step * step
    return float(x @ x)


def bare_loop(loops, calls, start):
    x = np.ones(10)
    start.wait()
    for _ in range(calls):
        crunch(x, loops)


def throughput():
    began = time.perf_counter()
    crunch(np.ones(10), 2_000_000)
    loops, calls, ratios = int(2_000_000 * 0.005 / (time.perf_counter() - began)), 1200, []
    islands.minimize(crunch, BOUNDS, args=(1,), workers=2, max_evals=20_000)
    for seed in range(5):
        context = multiprocessing.get_context("spawn")
        start = context.Barrier(3)
        bare = [context.Process(target=bare_loop, args=(loops, calls, start)) for _ in range(2)]
        for process in bare:
            process.start()
        start.wait()
        began = time.perf_counter()
        for process in bare:
            process.join()
        middle = time.perf_counter()
        islands.minimize(crunch, BOUNDS, args=(loops,), workers=2, max_evals=2 * calls, seed=seed)
        ratios.append((middle - began) / (time.perf_counter() - middle))
    print(f"A 5 ms objective on two workers: {statistics.median(ratios):.1%} of two bare processes (median of 5)\n")


def sleeper(x, folder, uneven):
    """With `uneven`, the first worker to get here is four times slower than the rest."""
    slow = folder / "slow"
    if uneven and not slow.is_symlink():
        with contextlib.suppress(FileExistsError):
            slow.symlink_to(str(os.getpid()))
    began = time.monotonic()
    time.sleep(random.uniform(0.05, 0.15) * (4 if uneven and slow.readlink().name == str(os.getpid()) else 1))
    with open(folder / f"{os.getpid()}.log", "a") as log:
        print(began, time.monotonic(), file=log)
    return float(x @ x)


def busy():
    workers, eight = 32, {"n_islands": 8, "population": 32}
    cases = {
        "8 islands of 32": (False, eight),
        "The default populations": (False, {}),
        "8 of 32, one worker four times slower": (True, eight),
        "The same, asynchronous": (True, eight | {"migration": islands.Migration(asynchronous=True)}),
    }
    islands.minimize(crunch, BOUNDS, args=(1,), workers=workers, max_evals=20_000, **eight)
    time.sleep(10)
    print("| 32 workers, calls that sleep 50 to 150 ms | Busy, from the first call to the last |\n|---|---|")
    for name, (uneven, settings) in cases.items():
        with tempfile.TemporaryDirectory() as folder:
            args = (Path(folder), uneven)
            islands.minimize(sleeper, BOUNDS, args=args, workers=workers, max_evals=5120, seed=1, **settings)
            spans = np.concatenate([np.loadtxt(log, ndmin=2) for log in Path(folder).glob("*.log")])
        print(f"| {name} | {np.diff(spans).sum() / (workers * np.ptp(spans)):.1%} |", flush=True)
    print()


def coordinator():
    """The coordinator's own calls are timed, with the islands' work between them left out."""
    problem = islands.problems.get("sphere", 10)
    print("| Topology | Islands | Edges | Milliseconds an epoch | Microseconds an edge |\n|---|---|---|---|---|")
    for topology in ("ring", "hypercube", "complete"):
        for n in (16, 64, 256, 1024):
            given = {"algorithm": islands.PSO(), "n_islands": n, "population": 8, "topology": topology}
            search = Search(problem, None, 1.0, Settings.of(given | {"migration": islands.Migration(1), "seed": 1}))
            host, times = LocalHost(search.start(), search.objective), []
            for _ in range(8):
                began = time.perf_counter()
                orders = search.coordinator.orders()
                ordering = time.perf_counter() - began
                host.send(orders)
                reports = host.work(np.inf)
                began = time.perf_counter()
                search.coordinator.receive(reports)
                search.coordinator.settle()
                times.append(ordering + time.perf_counter() - began)
            seconds, edges = statistics.median(times[2:]), len(search.plan.topology.edges)
            print(f"| {topology} | {n} | {edges:,} | {seconds * 1e3:.2f} | {seconds * 1e6 / edges:.2f} |")
    given = {"algorithm": islands.PSO(), "n_islands": 256, "population": 32, "max_generations": 400, "workers": 2}
    islands.minimize(problem, **given)  # Starts Ray.
    result = islands.minimize(problem, **given)
    print(f"\n256 islands on two workers: {result.nfev:,} evaluations in {result.elapsed:.1f} s\n")


def memory():
    print("| Run | Generations | Driver's peak, MB | Workers' peak, MB | Rows in its tables |\n|---|---|---|---|---|")
    for dim, usual in ((30, 2500), (2000, 100)):
        for generations in (usual, usual, 10 * usual):
            peaks = [0, 0]

            def look(result, peaks=peaks):
                if result.epochs % 5 == 0:
                    me = psutil.Process()
                    actors = [child for child in me.children(recursive=True) if child.name().startswith("ray::Actor")]
                    peaks[:] = np.maximum(peaks, [me.memory_info().rss, max(a.memory_info().rss for a in actors)])

            given = {"algorithm": [islands.GA(), islands.PSO()] * 2, "max_generations": generations, "exchange": True}
            result = islands.minimize(islands.problems.get("rastrigin", dim), workers=2, callback=look, **given)
            rows = len(result.history) + len(result.migrations) + len(result.improvements)
            print(f"| {dim}-D | {generations:,} | {peaks[0] / 1e6:.0f} | {peaks[1] / 1e6:.0f} | {rows:,} |")
    print()


PARTS = {part.__name__: part for part in (memory, throughput, coordinator, busy)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PARTS, nargs="+", default=list(PARTS))
    for name in parser.parse_args().only:
        PARTS[name]()
