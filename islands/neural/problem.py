"""Training as an optimisation problem: a batch objective over chromosomes, with its bounds and its gradient."""

import copy

import numpy as np

from islands.compiling.jit import kernel
from islands.errors import InputError
from islands.neural.encoding import Encoding
from islands.neural.kernels.lanes import WIDTH, scratch
from islands.neural.kernels.passes import blocks_of, passes
from islands.neural.models import Model


class TrainingProblem:
    """Pass it to `islands.minimize(problem, problem.bounds, batch=True)`. It can be pickled.

    `inputs` is a matrix of scaled numbers. `targets` is a matrix too: one-hot classes, or scaled numbers.
    The value is the mean cross-entropy, or half the mean squared error, plus `decay` / rows times half the sum of the
    connections' squared weights. A chromosome's value does not depend on the others in its batch.
    """

    def __init__(
        self,
        inputs: np.ndarray,
        targets: np.ndarray,
        classifies: bool,
        model: Model,
        genes: str = "connection",
        switches: bool = False,
        decay: float = 0.0,
    ) -> None:
        self.wiring = model.wire(inputs.min(axis=0), inputs.max(axis=0), targets.shape[1])
        self.encoding = Encoding(self.wiring, genes, switches)
        self.model, self.classifies, self.decay = model, bool(classifies), decay
        self.blocks, self.n_rows = blocks_of(inputs, targets), len(inputs)
        self._decayed = (self.wiring.source >= 0).astype(float)

    @property
    def bounds(self) -> list[tuple[float, float]]:
        return list(zip(self.encoding.low.tolist(), self.encoding.high.tolist(), strict=True))

    def __call__(self, genes: np.ndarray) -> np.ndarray:
        if np.ndim(genes) != 2 or np.shape(genes)[1] != len(self.encoding.low):
            raise InputError(f"this problem takes rows of {len(self.encoding.low)} genes (batch=True)")
        return self.losses(self.encoding.weights(genes))

    def losses(self, population: np.ndarray) -> np.ndarray:
        """The value of each row of weights."""
        population = np.ascontiguousarray(population, np.float32)
        sums = _penalties(population, self._decayed, self.decay)
        passes(self.model.fuzzy).losses(
            self.wiring.sizes, self.classifies, self.blocks, population, *self._room(), sums
        )
        return sums / self.n_rows

    def gradient(self, weights: np.ndarray, block: int | None = None) -> tuple[float, np.ndarray]:
        """The value at `weights` and its gradient, by back-propagation over all rows, or over one block's share."""
        blocks = self.blocks if block is None else self.blocks[block : block + 1]
        slope = self.decay * len(blocks) / len(self.blocks) * self._decayed * weights
        loss = (slope * weights).sum() / 2
        loss += passes(self.model.fuzzy).gradient(
            self.wiring.sizes, self.classifies, blocks, weights.astype(np.float32), *self._room(), slope
        )
        rows = self.n_rows * len(blocks) / len(self.blocks)
        return float(loss / rows), slope / rows

    def on(self, chosen: np.ndarray, decay: float = 0.0) -> "TrainingProblem":
        """The same network on the rows where `chosen` is true."""
        block, lane = np.divmod(np.flatnonzero(chosen), WIDTH)
        other = copy.copy(self)
        other.blocks, other.n_rows, other.decay = blocks_of(self.blocks[block, :-1, lane]), len(block), decay
        return other

    def _room(self) -> tuple[np.ndarray, np.ndarray]:
        units = sum(self.wiring.sizes.tolist())
        room = scratch(2 * units)
        return room[:units], room[units:]


@kernel(reorder=True)
def _penalties(population: np.ndarray, decayed: np.ndarray, decay: float) -> np.ndarray:
    sums = np.empty(len(population))
    for p in range(len(population)):
        squares = 0.0
        for w in range(len(decayed)):
            squares += decayed[w] * population[p, w] * population[p, w]
        sums[p] = decay * squares / 2
    return sums
