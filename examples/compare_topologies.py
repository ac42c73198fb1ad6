"""Which migration graph suits your own function?   python examples/compare_topologies.py"""

import numpy as np

import islands


def ripples(X):
    """A bowl with many local minima, centred on 1.5. It takes a candidate a row."""
    return ((X - 1.5) ** 2 + 3 * (1 - np.cos(5 * (X - 1.5)))).sum(axis=1)


study = islands.study.Study(
    problems=[{"name": ripples, "bounds": [(-5, 5)] * 10, "batch": True, "optimum": 0}],
    compare={"topology": ["isolated", "ring", "hypercube", "complete"]},
    settings={"algorithm": "PSO", "n_islands": 8, "population": 12, "migration": {"interval": 5}, "max_evals": 20_000},
    seeds=10,
)
results = study.run(out="runs/ripples")  # workers=-1 uses every core. Finished runs are not done again.

print(*results.findings, sep="\n")
print("Report:", results.report())
