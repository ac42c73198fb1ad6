"""Forward and backward through a Wang-Mendel network's fuzzy rules.

`sizes` is (inputs, rules, outputs), and `values` and `errors` have a row for each, in that order.
The weights are centres (input, rule), sharpnesses (input, rule) and conclusions (rule, output).
A rule fires by the product of exp(-(sharpness (x - centre))^2) over the inputs, and an output is the mean of the rules'
conclusions, weighted by firing. Products of hundreds of memberships underflow, so the weighting is a softmax of logs.
"""

import numpy as np

from islands.compiling.jit import kernel
from islands.neural.kernels.curves import log_sum_exp, normalise
from islands.neural.kernels.lanes import load, spread, store, total, weight

SILENT = -1e30  # The log firing of a rule whose premises are all switched off.


@kernel(allocates=False)
def forward(sizes: np.ndarray, weights: np.ndarray, values: np.ndarray) -> None:
    n, rules, m = sizes[0], sizes[1], sizes[2]
    for r in range(rules):
        firing, has_premise = spread(0.0), False
        for i in range(n):
            d = (load(values, i) - weight(weights, i * rules + r)) * weight(weights, (n + i) * rules + r)
            firing = firing - d * d
        for i in range(n):
            if weights[(n + i) * rules + r]:
                has_premise = True
                break
        store(values, n + r, firing if has_premise else spread(SILENT))
    log_sum_exp(values, values, n, rules)
    normalise(values, n, rules)
    for j in range(m):
        output = spread(0.0)
        for r in range(rules):
            output += load(values, n + r) * weight(weights, 2 * n * rules + r * m + j)
        store(values, n + rules + j, output)


@kernel(allocates=False)
def backward(sizes: np.ndarray, weights: np.ndarray, values: np.ndarray, errors: np.ndarray, slope: np.ndarray) -> None:
    """Given the outputs' errors, add to each weight's slope."""
    n, rules, m = sizes[0], sizes[1], sizes[2]
    for r in range(rules):
        share, blame = load(values, n + r), spread(0.0)
        for j in range(m):
            at, error = 2 * n * rules + r * m + j, share * load(errors, n + rules + j)
            slope[at] += total(error)
            blame += error * (weight(weights, at) - load(values, n + rules + j))
        for i in range(n):
            centre, sharpness = i * rules + r, (n + i) * rules + r
            d = load(values, i) - weight(weights, centre)
            slope[centre] += 2 * weights[sharpness] * weights[sharpness] * total(blame * d)
            slope[sharpness] -= 2 * weights[sharpness] * total(blame * d * d)
