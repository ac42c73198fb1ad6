"""How often a study finds a difference: between copies of one setting under different seeds, and where there is one.

Every repeat has real runs of its own. No figure depends on the clock.
"""

import numpy as np
import pyarrow as pa

from islands.study import Results, Study

SETTINGS = {"algorithm": "PSO", "n_islands": 2, "population": 6, "max_evals": 300, "migration": {"interval": 10}}
PROBLEMS = ["rastrigin(dim=5)", "rosenbrock(dim=5)", "sphere(dim=5)"]
SEEDS, POOL = 25, 25_000


def share_found(pools: list[Results], n_problems: int) -> tuple[int, float]:
    """Deal the pools' runs out to repeats in which each pool is one setting, and no two settings share a seed."""
    labels = [str(number) for number in range(len(pools))]
    problems = pools[0].description["problems"][:n_problems]
    description = {"problems": problems, "settings": [{"label": label} for label in labels]}
    seeds = len(pools[0].description["seeds"])
    found = []
    for dealt in np.arange(seeds - seeds % (len(pools) * SEEDS)).reshape(-1, len(pools), SEEDS):
        tables = []
        for label, pool, own in zip(labels, pools, dealt, strict=True):
            # A seed gives like starts on all problems, as it does in a real study.
            runs = pool.runs.take(np.add.outer(np.arange(n_problems) * seeds, own).ravel())
            tables.append(runs.drop_columns("setting").append_column("setting", pa.repeat(label, len(runs))))
        found.append(Results(description, pa.concat_tables(tables), None, None, None).analysis.found_difference)
    return len(found), float(np.mean(found))


def main() -> None:
    same = Study(PROBLEMS, settings=SETTINGS, seeds=POOL).run()
    few = [Study(PROBLEMS, settings=SETTINGS | {"max_evals": evals}, seeds=2500).run() for evals in (300, 200)]
    print("| Compared | Problems | Repeats | Found a difference |\n|---|---:|---:|---:|")
    for name, pools, n_problems in [
        ("A setting with itself", [same] * 2, 1),
        ("A setting with itself", [same] * 2, 3),
        ("Five copies of a setting", [same] * 5, 3),
        ("A setting with itself on two thirds of the budget", few, 3),
    ]:
        repeats, share = share_found(pools, n_problems)
        print(f"| {name} | {n_problems} | {repeats} | {share:.1%} |")


if __name__ == "__main__":
    main()
