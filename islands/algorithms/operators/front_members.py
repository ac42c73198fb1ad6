"""A population for several objectives whose size can change, and its survivor selection."""

from dataclasses import dataclass

import numpy as np

from islands.algorithms.operators.dominance import fronts_of
from islands.algorithms.operators.indicator import fittest
from islands.evaluation.ranking import INFEASIBLE

SOFTNESS = 0.1  # Of the indicator, as a share of the distance between neighbours on an even front.
RETIRED = 20
AT_THE_ENDS = 0.5  # Of the fewest members, the share that are kept for one objective alone.
OTHERS = 1e-3  # The other objectives' weight there, so that an end gives up little for nothing.
COLUMNS = ("positions", "values", "costs", "velocities", "samples", "is_new")


@dataclass(eq=False)
class Members:
    """A row a member, fittest first."""

    positions: np.ndarray
    values: np.ndarray
    costs: np.ndarray
    velocities: np.ndarray
    """The step from its parent."""
    samples: np.ndarray
    """How many evaluations `values` is the mean of."""
    is_new: np.ndarray
    """Whether it was born here since migrants last came."""
    retired: np.ndarray
    """The genes of the latest to be dropped. Differences from them point the way that the front has moved."""
    ideal: np.ndarray
    spans: np.ndarray

    @classmethod
    def of(cls, genes: np.ndarray, values: np.ndarray, costs: np.ndarray, is_new: bool = False) -> "Members":
        n, m = values.shape
        return cls(genes, values, costs, 0 * genes, np.ones(n), np.full(n, is_new), genes[:0], np.zeros(m), np.ones(m))

    def scaled(self, values: np.ndarray) -> np.ndarray:
        """Each objective runs from 0 to 1 along the front, so units do not matter."""
        return (values - self.ideal) / self.spans

    def front(self) -> np.ndarray:
        return self.scaled(self.values[self.costs < INFEASIBLE])

    def replace(self, slots: np.ndarray, others: "Members", rows: np.ndarray) -> None:
        for name in COLUMNS:
            getattr(self, name)[slots] = getattr(others, name)[rows]

    def admit(self, others: "Members", fewest: int, most: int, noise: np.ndarray) -> np.ndarray:
        """Keep up to `most` of the first front, and others to make up `fewest`. Returns which of `others` stay.

        A value counts as worse by its standard error, for a deviation of `noise`, so that luck does not keep a place.
        """
        held = len(self.costs)
        pool = {name: np.concatenate([getattr(self, name), getattr(others, name)]) for name in COLUMNS}
        costs, values = pool["costs"], pool["values"] + noise / np.sqrt(pool["samples"])[:, None]
        if len(kept := (costs < INFEASIBLE).nonzero()[0]):
            kept = kept[self._fittest(values[kept], costs[kept], fewest, most)]
        if len(kept) < fewest:
            infeasible = ((costs >= INFEASIBLE) & (costs < np.inf)).nonzero()[0]
            kept = np.concatenate([kept, infeasible[costs[infeasible].argsort(kind="stable")]])[:fewest]
        stays = np.bincount(kept, minlength=len(costs)) > 0
        self.retired = np.concatenate([self.positions[~stays[:held]], self.retired])[:RETIRED]
        vars(self).update({name: column[kept] for name, column in pool.items()})
        return stays[held:]

    def _fittest(self, values: np.ndarray, costs: np.ndarray, fewest: int, most: int) -> np.ndarray:
        (fronts, order), m = fronts_of(values, costs), values.shape[1]
        fronts[order[1:][(values[order[1:]] == values[order[:-1]]).all(axis=1)]] = len(costs)  # Repeats come last.
        first = values[fronts == 0]
        self.ideal = first.min(axis=0)
        spans = (first if len(first) > m else values).max(axis=0) - self.ideal
        self.spans = np.where(spans > 0, spans, self.spans)
        room = min(max(len(first), fewest), most)
        rows = (fronts <= np.sort(fronts)[:room][-1]).nonzero()[0]
        scaled = self.scaled(values)
        rows = rows[fittest(scaled[rows], SOFTNESS / room ** (1 / (m - 1)))]
        # Left to the indicator, a front that is scaled by its own ranges draws in towards its knee.
        alone = scaled + OTHERS * scaled.sum(axis=1, keepdims=True)
        alone[fronts == len(costs)] = np.inf
        ends = alone.argsort(axis=0, kind="stable")[: max(int(AT_THE_ENDS * fewest / m), 1)].ravel().tolist()
        ahead = max(room - len(ends), 0)
        return np.array([*dict.fromkeys([*ends[:m], *rows[:ahead].tolist(), *ends, *rows[ahead:].tolist()])][:room])
