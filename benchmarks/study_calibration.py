"""How often a study finds a difference: between copies of one setting under different seeds, and where there is one.

Each repeat draws its seeds from a pool of real runs. No figure depends on the clock.
"""

import numpy as np
import pyarrow as pa

from islands.study import Results, Study

SETTINGS = {"algorithm": "PSO", "n_islands": 2, "population": 6, "max_evals": 300, "migration": {"interval": 10}}
PROBLEMS = ["rastrigin(dim=5)", "rosenbrock(dim=5)", "sphere(dim=5)"]
SEEDS, POOL, REPEATS = 25, 1000, 2000


def share_found(pools: list[Results], n_problems: int) -> float:
    """Each pool is one setting. As in a real study, a setting has the same seeds on every problem."""
    labels = [str(number) for number in range(len(pools))]
    problems = pools[0].description["problems"][:n_problems]
    description = {"problems": problems, "settings": [{"label": label} for label in labels]}
    rng, found = np.random.default_rng(0), 0
    for _ in range(REPEATS):
        tables = []
        for label, pool, seeds in zip(labels, pools, rng.choice(POOL, (len(pools), SEEDS), replace=False), strict=True):
            runs = pool.runs.take(np.add.outer(np.arange(n_problems) * POOL, seeds).ravel())
            tables.append(runs.drop_columns("setting").append_column("setting", pa.repeat(label, len(runs))))
        found += Results(description, pa.concat_tables(tables), None, None, None).analysis.found_difference
    return found / REPEATS


def main() -> None:
    whole, short = (Study(PROBLEMS, settings=SETTINGS | {"max_evals": n}, seeds=POOL).run() for n in (300, 200))
    print(
        f"| Compared, on {SEEDS} seeds each | Problems | Found a difference, of {REPEATS:,} repeats |\n|---|---:|---:|"
    )
    for name, pools, n_problems in [
        ("A setting with itself", [whole] * 2, 1),
        ("A setting with itself", [whole] * 2, 3),
        ("Five copies of a setting", [whole] * 5, 3),
        ("A setting with itself on two thirds of the budget", [whole, short], 3),
    ]:
        print(f"| {name} | {n_problems} | {share_found(pools, n_problems):.1%} |", flush=True)


if __name__ == "__main__":
    main()
