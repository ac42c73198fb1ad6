"""Fit the four rates of a predator-prey model to noisy counts.   python examples/fit_ode.py"""

import numpy as np
from scipy.integrate import odeint

import islands

YEARS = np.linspace(0, 12, 25)
TRUE_RATES = {"birth": 1.1, "predation": 0.04, "death": 0.8, "growth": 0.01}


def simulate(birth, predation, death, growth):
    def slopes(log_counts, _):
        prey, predators = np.exp(log_counts)
        return birth - predation * predators, growth * prey - death

    return odeint(slopes, np.log([40, 15]), YEARS, rtol=1e-5, atol=1e-5, mxstep=5000)


def misfit(rates, measured):
    return np.mean((simulate(**rates) - measured) ** 2)


measured = simulate(**TRUE_RATES) + np.random.default_rng(0).normal(0, 0.05, (len(YEARS), 2))

# Rates are known only to their order of magnitude, so they are searched on log scales.
fast, slow = islands.Real(0.2, 3, log=True), islands.Real(0.003, 0.3, log=True)
space = {"birth": fast, "predation": slow, "death": fast, "growth": slow}

result = islands.minimize(misfit, space, args=(measured,), max_evals=2000, seed=1)  # workers=-1 uses every core.

for name, rate in result.x.items():
    print(f"{name:10} {rate:.4f}  (true {TRUE_RATES[name]})")
print(f"mean squared error {result.fun:.4f}, where the true rates give {misfit(TRUE_RATES, measured):.4f}")
