"""Wasted calls and idle workers.

python -m benchmarks.calls known           # a mixed, constrained design with and without known results
python -m benchmarks.calls busy 16 32      # sleeping workers on Ray, timed by the objective itself
"""

import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

import islands

SEEDS, CALLS, KNOWN = range(100, 109), 400, 60
ROUNDS, SECONDS = 10, 2.0
VESSEL = {
    "shell": islands.Integer(1, 99),
    "head": islands.Integer(1, 99),
    "radius": islands.Real(10, 200),
    "length": islands.Real(10, 200),
}


def vessel(x: dict[str, Any]) -> islands.Outcome:
    """Sandgren's pressure vessel, with plates in sixteenths of an inch. The least cost is 6,059.71."""
    shell, head, r, length = x["shell"] / 16, x["head"] / 16, x["radius"], x["length"]
    cost = 0.6224 * shell * r * length + 1.7781 * head * r**2 + 3.1661 * shell**2 * length + 19.84 * shell**2 * r
    volume = np.pi * r**2 * length + 4 / 3 * np.pi * r**3
    return islands.Outcome(cost, [0.0193 * r - shell, 0.00954 * r - head, 1 - volume / 1_296_000])


def known() -> None:
    """The known rows are a random design, or the evaluations of an earlier run with another seed."""
    for source in ("none", "random", "earlier run"):
        runs = [_run(source, seed) for seed in SEEDS]
        costs, repeats = np.array(runs).T
        print(f"{source}: median {np.median(costs):.2f}, worst {costs.max():.2f}, at most {repeats.max():.2%} repeats")


def _run(source: str, seed: int) -> tuple[float, float]:
    table: Any = None
    if source == "random":
        rows = np.random.default_rng(seed).uniform([1, 1, 10, 10], [100, 100, 200, 200], (KNOWN, 4))
        points = [dict(zip(VESSEL, (int(a), int(b), r, length), strict=True)) for a, b, r, length in rows]
        table = [x | {"value": vessel(x).value, "constraints": vessel(x).constraints} for x in points]
    elif source != "none":
        table = islands.minimize(vessel, VESSEL, max_evals=KNOWN, seed=seed + 1000, keep_evaluations=True)
    result = islands.minimize(vessel, VESSEL, max_evals=CALLS, seed=seed, known=table, keep_evaluations=True)
    distinct = {str(x) for x in result.evaluations["x"].to_pylist()}
    return result.fun if result.success else np.inf, 1 - len(distinct) / result.nfev


def sleeper(x: np.ndarray, log: str, sigma: float) -> float:
    began = time.time()
    time.sleep(SECONDS * np.random.default_rng().lognormal(-(sigma**2) / 2, sigma))
    with open(log, "a") as file:
        file.write(f"{began} {time.time()}\n")
    return float(np.sum((x - 0.3) ** 2))


def busy(*counts: str) -> None:
    """Calls are even for `parallel`, and lognormal with sigma 1 for `repeatable=False`. The target is never met."""
    for workers in map(int, counts):
        for sigma, width in ((0.0, {"parallel": workers}), (1.0, {"repeatable": False})):
            for more in ({}, {"target": -1.0}, {"target": -1.0, "algorithm": "ga"}):
                with tempfile.TemporaryDirectory() as folder:
                    log = str(Path(folder) / "log")
                    settings: Any = width | more | {"workers": workers, "max_evals": ROUNDS * workers, "seed": 0}
                    result = islands.minimize(sleeper, [(-5, 5)] * 5, (log, sigma), **settings)
                    starts, ends = np.loadtxt(log).T
                share = (np.minimum(ends, starts.max()) - starts).sum() / (workers * np.ptp(starts))
                print(
                    f"{workers} workers, {width | more}: {share:.1%} busy, and {result.busy:.1%} by the run", flush=True
                )


if __name__ == "__main__":
    {"known": known, "busy": busy}[sys.argv[1]](*sys.argv[2:])  # type: ignore[operator]
