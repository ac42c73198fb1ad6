"""The order that a permutation's genes stand for."""

import numpy as np

from islands.compiling.jit import kernel
from islands.evaluation.ranking import rank


@kernel(allocates=False)
def sort_keys(keys: np.ndarray, order: np.ndarray) -> None:
    """Keys with different whole parts, as the default's have, need no comparing."""
    for place in range(len(order)):
        order[place] = -1
    for item in range(len(keys)):
        place = int(keys[item])
        if order[place] >= 0:
            rank(keys, order)
            break
        order[place] = item
