"""How a chromosome encodes a network's weights: by connection or by node, with or without on/off genes."""

import numpy as np

from islands.compiling.jit import kernel
from islands.errors import check_name, check_switch
from islands.neural.models import Wiring

ENCODINGS = ("connection", "node")
ALWAYS = -1  # In place of a gene's index: a weight with no gene, or with no switch.


class Encoding:
    """By connection, genes follow the weight matrices input after input, and a switch follows its own weight.
    By node, each unit's weights lie together, and a hidden unit's switch follows them.

    A switch is a gene from -1 to 1 that is on from 0 up. `groups` gives the length of each run of genes that crossover
    should keep whole.
    """

    def __init__(self, wiring: Wiring, by: str, switches: bool) -> None:
        check_name("genes", by, ENCODINGS)
        trained = np.flatnonzero(wiring.low < wiring.high)
        group_of = wiring.owner if by == "node" else np.arange(len(wiring.owner))
        switched = np.empty(0, int)
        if check_switch("switches", switches):
            hidden = np.arange(wiring.sizes[0], wiring.sizes[:-1].sum())
            switched = hidden if by == "node" else np.flatnonzero(wiring.source >= 0)

        groups = np.concatenate([group_of[trained], switched])
        order = np.argsort(groups, kind="stable")
        place = np.argsort(order)
        self.groups = np.unique(groups, return_counts=True)[1]
        self.low = np.concatenate([wiring.low[trained], np.full(len(switched), -1.0)])[order]
        self.high = np.concatenate([wiring.high[trained], np.full(len(switched), 1.0)])[order]

        self._fixed = wiring.low.astype(np.float32)
        self._genes = np.full(len(group_of), ALWAYS)
        self._genes[trained] = place[: len(trained)]
        self._is_direct = not len(switched) and np.array_equal(self._genes, np.arange(len(group_of)))
        switch_of = np.full(group_of.max() + 2, ALWAYS)  # The last entry answers for a source of -1.
        switch_of[switched] = place[len(trained) :]
        self._switches = np.column_stack([switch_of[group_of], switch_of[wiring.source if by == "node" else group_of]])

    def weights(self, genes: np.ndarray) -> np.ndarray:
        """A row of weights for each row of genes. What is switched off is 0."""
        if self._is_direct:
            return np.ascontiguousarray(genes, np.float32)
        weights = np.empty((len(genes), len(self._genes)), np.float32)
        _decode(np.ascontiguousarray(genes, float), self._genes, self._switches, self._fixed, weights)
        return weights

    def in_use(self, genes: np.ndarray) -> np.ndarray:
        """Which weights of this one chromosome are trained and switched on."""
        return (self._genes != ALWAYS) & np.append(genes >= 0, True)[self._switches].all(axis=1)


@kernel(allocates=False)
def _decode(genes: np.ndarray, places: np.ndarray, switches: np.ndarray, fixed: np.ndarray, out: np.ndarray) -> None:
    for p in range(len(genes)):
        for w in range(len(places)):
            value = fixed[w] if places[w] < 0 else genes[p, places[w]]
            a, b = switches[w, 0], switches[w, 1]
            out[p, w] = 0.0 if (a >= 0 and genes[p, a] < 0) or (b >= 0 and genes[p, b] < 0) else value
