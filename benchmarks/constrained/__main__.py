"""python -m benchmarks.constrained cec --budget 500 [--optimisers islands SLSQP], or: designs"""

import argparse
import contextlib
import warnings

import numpy as np

import islands
from benchmarks.constrained.designs import DESIGNS


def cec(names: list[str], budget: int, seeds: range) -> None:
    from benchmarks.constrained.cec2006 import PROBLEMS, Problem, Spent
    from benchmarks.constrained.optimisers import OPTIMISERS

    for name in names:
        scores = np.zeros((len(PROBLEMS), len(seeds)))
        for row, column in np.ndindex(scores.shape):
            problem = Problem(PROBLEMS[row], budget)
            with contextlib.suppress(Spent):
                OPTIMISERS[name](problem, seeds[column])
            scores[row, column] = problem.score()
        missed = [f"g{n:02} {mean:.2f}" for n, mean in zip(PROBLEMS, scores.mean(axis=1), strict=True) if mean < 1]
        print(f"{name}: {scores.mean():.3f}, by seed {scores.mean(axis=0).round(3)}. Short on", ", ".join(missed))


def designs(seeds: range) -> None:
    for name, (outcome, bounds, best_known) in DESIGNS.items():
        results = [
            islands.minimize(outcome, bounds, max_evals=10_000, target=1.001 * best_known, seed=s) for s in seeds
        ]
        hits, median = sum(r.stop == "target" for r in results), np.median([r.nfev for r in results])
        lowest = min(r.fun for r in results if not r.violation) / best_known
        print(f"{name}: {hits} of {len(seeds)} within 0.1%, in a median of {median:,.0f}. Lowest: {lowest:.6f} of it")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=["cec", "designs"])
    parser.add_argument("--budget", type=int, default=5000)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--optimisers", nargs="+", default=["islands", "SLSQP", "COBYQA", "DE", "pycma"])
    given = parser.parse_args()
    seeds = range(101, 101 + given.seeds)  # Tuning used seeds under 100.
    warnings.simplefilter("ignore")
    cec(given.optimisers, given.budget, seeds) if given.suite == "cec" else designs(seeds)


if __name__ == "__main__":
    main()
