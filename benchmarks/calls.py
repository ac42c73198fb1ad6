"""Wasted calls and idle workers.

python -m benchmarks.calls known beam      # a mixed, constrained design with and without known results
python -m benchmarks.calls busy 2 32 16    # calls that sleep 2 s, on 32 and then 16 Ray workers
"""

import os
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

import islands
from islands.space.space import Space

SEEDS, CALLS, KNOWN = range(100, 107), 400, 60
ROUNDS = 10
VESSEL = {
    "shell": islands.Integer(1, 99),
    "head": islands.Integer(1, 99),
    "radius": islands.Real(10, 200),
    "length": islands.Real(10, 200),
}
BEAM: dict[str, Any] = {"b1": islands.Integer(1, 5), "h1": islands.Integer(30, 65)}
BEAM |= dict.fromkeys(("b2", "b3"), islands.Choice([2.4, 2.6, 2.8, 3.1]))
BEAM |= dict.fromkeys(("h2", "h3"), islands.Choice([45, 50, 55, 60]))
BEAM |= dict.fromkeys(("b4", "b5"), islands.Real(1, 5)) | dict.fromkeys(("h4", "h5"), islands.Real(30, 65))


def vessel(x: dict[str, Any]) -> islands.Outcome:
    """Sandgren's pressure vessel, with plates in sixteenths of an inch. The least cost is 6,059.71."""
    shell, head, r, length = x["shell"] / 16, x["head"] / 16, x["radius"], x["length"]
    cost = 0.6224 * shell * r * length + 1.7781 * head * r**2 + 3.1661 * shell**2 * length + 19.84 * shell**2 * r
    volume = np.pi * r**2 * length + 4 / 3 * np.pi * r**3
    return islands.Outcome(cost, [0.0193 * r - shell, 0.00954 * r - head, 1 - volume / 1_296_000])


def beam(x: dict[str, Any]) -> islands.Outcome:
    """Thanedar and Vanderplaats's stepped cantilever: its volume, under limits on stress, shape and deflection."""
    b, h = (np.array([x[f"{side}{step}"] for step in range(1, 6)], dtype=float) for side in "bh")
    stress = 6 * 50_000 * np.arange(500, 0, -100) / (b * h**2)
    deflection = 50_000 * 100**3 / (3 * 2e7) * np.sum([61, 37, 19, 7, 1] / (b * h**3 / 12))
    return islands.Outcome(100 * b @ h, [*(stress / 14_000 - 1), *(h / b / 20 - 1), deflection / 2.7 - 1])


DESIGNS: dict[str, Any] = {"vessel": (vessel, VESSEL), "beam": (beam, BEAM)}


def known(design: str) -> None:
    """The known rows are a random design, or the evaluations of an earlier run with another seed."""
    for source in ("none", "random", "earlier run"):
        costs, repeats = np.array([_run(*DESIGNS[design], source, seed) for seed in SEEDS]).T
        figures = f"median {np.median(costs):.2f}, worst {costs.max():.2f}, at most {repeats.max():.2%} repeats"
        print(f"{source}: {figures}", flush=True)


def _run(fun: Any, bounds: Any, source: str, seed: int) -> tuple[float, float]:
    table: Any = None
    if source == "random":
        points = (space := Space(bounds)).points(space.sample(KNOWN, np.random.default_rng(seed)))
        table = [x | {"value": fun(x).value, "constraints": fun(x).constraints} for x in points]
    elif source != "none":
        table = islands.minimize(fun, bounds, max_evals=KNOWN, seed=seed + 1000, keep_evaluations=True)
    result = islands.minimize(fun, bounds, max_evals=CALLS, seed=seed, known=table, keep_evaluations=True)
    distinct = {str(x) for x in result.evaluations["x"].to_pylist()}
    return result.fun if result.success else np.inf, 1 - len(distinct) / result.nfev


def sleeper(x: np.ndarray, log: str, seconds: float, sigma: float) -> float:
    began = time.time()
    time.sleep(seconds * np.random.default_rng().lognormal(-(sigma**2) / 2, sigma))
    with open(log, "a") as file:
        file.write(f"{began} {time.time()}\n")
    return float(np.sum((x - 0.3) ** 2))


def _start(workers: int) -> None:
    """Run until every worker has answered. They then stay warm."""
    with tempfile.TemporaryDirectory() as folder:

        def sign_in(x: np.ndarray) -> float:
            (Path(folder) / str(os.getpid())).touch()
            time.sleep(0.5)
            return 0.0

        settings: Any = {"algorithm": "GA", "n_islands": 1, "population": workers, "migration": {"interval": 1}}
        settings |= {"workers": workers, "callback": lambda _: len(os.listdir(folder)) >= workers}
        islands.minimize(sign_in, [(0, 1)], parallel=workers, **settings)


def busy(seconds: str, *counts: str) -> None:
    """Calls are even for `parallel`, and lognormal with sigma 1 for `repeatable=False`. The target is never met."""
    for workers in map(int, counts):
        _start(workers)
        for sigma, width in ((0.0, {"parallel": workers}), (1.0, {"repeatable": False})):
            for more in ({}, {"target": -1.0}, {"target": -1.0, "algorithm": "ga"}):
                with tempfile.TemporaryDirectory() as folder:
                    log = str(Path(folder) / "log")
                    settings: Any = width | more | {"workers": workers, "max_evals": ROUNDS * workers, "seed": 0}
                    result = islands.minimize(sleeper, [(-5, 5)] * 5, (log, float(seconds), sigma), **settings)
                    starts, ends = np.loadtxt(log).T
                share = (np.minimum(ends, starts.max()) - starts).sum() / (workers * np.ptp(starts))
                print(
                    f"{workers} workers, {width | more}: {share:.1%} busy, and {result.busy:.1%} by the run", flush=True
                )


if __name__ == "__main__":
    {"known": known, "busy": busy}[sys.argv[1]](*sys.argv[2:])  # type: ignore[operator]
