"""How often a study finds a difference: between copies of one setting under different seeds, and where there is one.

Each repeat draws its seeds from a pool of real runs. The last table has made-up results, with an effect and an
interaction planted. No figure depends on the clock.
"""

import itertools
import math

import numpy as np
import pyarrow as pa

from islands.study import Results, Study
from islands.study.tables import OUTCOMES

SETTINGS = {"algorithm": "PSO", "n_islands": 2, "population": 6, "max_evals": 300, "migration": {"interval": 10}}
PROBLEMS = ["rastrigin(dim=5)", "rosenbrock(dim=5)", "sphere(dim=5)"]
POOL, REPEATS = 400, 1000


def results_of(values: np.ndarray) -> Results:
    """A study whose runs ended at `values`, of shape (seeds, problems, *factors). The factors are a, b, c and so on."""
    seed, problem, *levels = np.indices(values.shape).reshape(values.ndim, -1)
    labels = ["".join(map(str, setting)) for setting in itertools.product(*map(range, values.shape[2:]))]
    keys = {"run": np.arange(values.size), "problem": problem.astype(str), "setting": np.resize(labels, values.size)}
    factors = dict(zip("abcdef", levels, strict=False))
    outcomes = {name: pa.nulls(values.size, kind) for name, kind in OUTCOMES.items()}
    outcomes |= {"value": values.ravel(), "violation": np.zeros(values.size), "nfev": np.ones(values.size, int)}
    description = {
        "problems": [{"label": str(n), "sign": 1.0, "optimum": None, "target": None} for n in range(values.shape[1])],
        "settings": [{"label": label, "keywords": {}} for label in labels],
        "seeds": list(range(len(values))),
    }
    return Results(description, pa.table(keys | {"seed": seed} | factors | outcomes), None, None, None)


def drawn(pool: np.ndarray, shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """As in a real study, a setting has the same seeds on every problem."""
    seeds, problems, *levels = shape
    picked = rng.choice(POOL, seeds * math.prod(levels), replace=False).reshape(seeds, *levels)
    return np.moveaxis(pool[:problems, picked], 0, 1)


def planted(seeds: int, size: float, rng: np.random.Generator) -> np.ndarray:
    """Skewed values on three problems of unlike scale. `size` is in standard deviations of their logarithms."""
    effect, interaction = np.array([-1, 0, 0, 1])[:, None, None], np.outer([-1, 1], [-1, 1])
    logs = rng.normal(size=(seeds, 3, 4, 2, 2)) + size / 2 * (effect + interaction)
    return np.exp(2 * logs) * np.array([1e-3, 1, 1e4])[:, None, None, None]


def found_in(values: np.ndarray) -> set[frozenset[str]]:
    return {
        frozenset({row["factor"], row["by"]} - {None})
        for row in results_of(values).analysis.tests
        if row["significant"]
    }


def main() -> None:
    studies = (Study(PROBLEMS, settings=SETTINGS | {"max_evals": n}, seeds=POOL) for n in (300, 200))
    whole, short = (study.run().runs["value"].to_numpy().reshape(len(PROBLEMS), POOL) for study in studies)
    rng = np.random.default_rng(0)
    print(f"| Compared | Problems | Seeds | Found a difference, of {REPEATS:,} repeats |\n|---|---:|---:|---:|")
    for name, shape, second in [
        ("A setting with itself", (25, 1, 2), whole),
        ("A setting with itself", (25, 3, 2), whole),
        ("Five copies of a setting", (25, 3, 5), whole),
        ("A grid of 2 x 2 copies", (5, 1, 2, 2), whole),
        ("A grid of 4 x 2 x 2 copies", (10, 3, 4, 2, 2), whole),
        ("A grid of 4 x 2 x 2 copies", (25, 3, 4, 2, 2), whole),
        ("A setting with itself on two thirds of the budget", (25, 3, 2), short),
    ]:
        found = 0
        for _ in range(REPEATS):
            values = drawn(whole, shape, rng)
            if second is short:
                values[:, :, 1] = drawn(short, shape, rng)[:, :, 1]
            found += results_of(values).analysis.found_difference
        print(f"| {name} | {shape[1]} | {shape[0]} | {found / REPEATS:.1%} |", flush=True)

    wanted = {frozenset("a"), frozenset("bc")}
    print("\n| Planted, in standard deviations | Seeds | Named both | Named anything else |\n|---:|---:|---:|---:|")
    for size, seeds in [(0.5, 25), (1, 10), (4, 10)]:
        trials = [found_in(planted(seeds, size, rng)) for _ in range(REPEATS // 2)]
        both, more = np.mean([(found >= wanted, bool(found - wanted)) for found in trials], axis=0)
        print(f"| {size} | {seeds} | {both:.1%} | {more:.1%} |", flush=True)


if __name__ == "__main__":
    main()
