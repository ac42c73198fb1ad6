"""python -m benchmarks.hard: Islands and its peers on six GTOP space missions, as Markdown tables."""

import argparse

import numpy as np

from benchmarks.hard import missions, runs
from benchmarks.hard.missions import BEST_KNOWN, TUNING_MISSIONS, Task
from benchmarks.hard.peers import PEERS

OPTIMISERS = [*runs.OURS, *PEERS]
CLOSE = 0.005


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--optimisers", nargs="+", choices=OPTIMISERS, default=OPTIMISERS)
    parser.add_argument("--missions", nargs="+", choices=BEST_KNOWN)
    parser.add_argument("--budget", type=int, default=1_000_000, help="evaluations a run")
    parser.add_argument("--seeds", type=int, default=8, help="runs a mission, from seed 101")
    parser.add_argument("--tuning", action="store_true", help=f"use seeds from 1, on {', '.join(TUNING_MISSIONS)}")
    options = parser.parse_args()
    names = options.missions or (TUNING_MISSIONS if options.tuning else BEST_KNOWN)
    seeds = [(1 if options.tuning else 101) + k for k in range(options.seeds)]

    _heading(f"Share of targets after {options.budget:,} evaluations", *names, "Mean", "Standard error")
    costs = []
    for optimiser in options.optimisers:
        curves = [[runs.curve(optimiser, Task(name, seed, options.budget)) for seed in seeds] for name in names]
        shares = np.array([[missions.share(curve) for curve in mission] for mission in curves])
        error = np.sqrt(shares.var(axis=1, ddof=1).sum() / len(seeds)) / len(names) if len(seeds) > 1 else np.nan
        _row(optimiser, *(f"{share:.2f}" for share in [*shares.mean(axis=1), shares.mean(), error]))
        costs.append([missions.expected_evaluations(mission, CLOSE, options.budget) for mission in curves])

    _heading(f"Expected evaluations to come within {CLOSE:.1%}, and the runs of {len(seeds)} that did", *names)
    for optimiser, row in zip(options.optimisers, costs, strict=True):
        _row(optimiser, *(f"{cost:,.0f} ({successes})" if successes else "never" for cost, successes in row))


def _heading(title: str, *columns: str) -> None:
    print(f"\n{title}\n")
    _row("Optimiser", *columns)
    print("|---" * (1 + len(columns)) + "|")


def _row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
