"""Fit a curve by two measures that disagree, since one reading is far off.   python examples/fit_two_measures.py"""

import numpy as np

import islands

hours = np.linspace(0, 10, 30)
measured = 8 * np.exp(-0.4 * hours) + np.random.default_rng(0).normal(0, 0.1, 30) + 3 * (np.arange(30) == 4)


def errors(model):
    misses = np.abs(model["dose"] * np.exp(-model["rate"] * hours) - measured)
    return {"mean_error": misses.mean(), "worst_error": misses.max()}


space = {"dose": islands.Real(1, 20), "rate": islands.Real(0.01, 2, log=True)}
result = islands.minimize(errors, space, objectives=["mean_error", "worst_error"], max_evals=1000, seed=1)

for label, row in (("least mean", 0), ("compromise", result.compromise().row), ("least worst", -1)):
    print(f"{label:12} {result.x[row]} has errors {result.fun[row].round(3)}")
