"""Which factors matter, by how much, and which pairs of them interact.

Runs are compared only with their matches: those with the same problem, the same seed and the same levels of the other
factors. Two factors interact where the ranks of one's levels change with the level of the other. The problem counts as
a factor here. Effects that merely add up, on any scale, are thus no interaction.
"""

import itertools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

LEVEL = 0.05
FEWEST_SEEDS = 3
PROBLEM = "problem"
COLUMNS = {
    **dict.fromkeys(("factor", "by"), "string"),
    "significant": "bool",
    **dict.fromkeys(("effect", "low", "high", "p", "p_holm"), "double"),
    **dict.fromkeys(("best", "worst"), "string"),
    "wins": "double",
    "at": "string",
    "wins_elsewhere": "double",
    "elsewhere": "string",
}
Row = dict[str, Any]


class Matched(NamedTuple):
    """Blocks of matched runs, of shape (seeds, strata, *levels). A block that lacks a run is all zeros."""

    places: np.ndarray
    whole: np.ndarray
    """Which blocks have all their runs."""
    independent: float
    """How many of those are independent, at most. A factor that changes nothing makes strata that repeat each other."""

    @classmethod
    def along(cls, places: np.ndarray, *axes: int) -> "Matched":
        moved = np.moveaxis(places, axes, range(-len(axes), 0))
        blocks = moved.reshape(len(moved), -1, *moved.shape[-len(axes) :])
        whole = ~np.isnan(blocks).any(axis=tuple(range(2, blocks.ndim)))
        blocks = np.where(whole.reshape(whole.shape + (1,) * len(axes)), blocks, 0)
        strata = [stratum.tobytes() for stratum in blocks.swapaxes(0, 1)[whole.any(axis=0)]]
        return cls(blocks, whole, whole.sum() * len(set(strata)) / max(len(strata), 1))

    @property
    def seeds(self) -> int:
        return int(self.whole.any(axis=1).sum())

    def scores(self, axis: int) -> np.ndarray:
        """The share of its matches along `axis` that each run beats, less a half. A tie is half a win."""
        k = self.places.shape[axis]
        return ((k + 1) / 2 - stats.rankdata(self.places, axis=axis)) / (k - 1)

    def mean(self, values: np.ndarray) -> np.ndarray:
        return values.sum(axis=(0, 1)) / self.whole.sum()

    def covariance(self, values: np.ndarray) -> tuple[float, float]:
        """The trace of the mean's covariance, and of its square. Runs with one seed need not be independent."""
        by_seed = values.sum(axis=1).reshape(len(values), -1)
        residuals = (by_seed - np.outer(self.whole.sum(axis=1), self.mean(values))) / self.whole.sum()
        squares = np.linalg.svd(residuals, compute_uv=False) ** 2 * self.seeds / max(self.seeds - 1, 1)
        return float(squares.sum()), float(squares @ squares)

    def p(self, values: np.ndarray, freedom: int) -> float | None:
        """The larger of two tests that `values` have mean 0: Friedman's, and the ANOVA-type statistic over seeds."""
        if self.seeds < FEWEST_SEEDS:
            return None
        if (size := float(np.square(self.mean(values)).sum())) < 1e-20:
            return 1.0
        friedman = stats.chi2.sf(freedom * self.independent * size / self.mean(values**2).sum(), freedom)
        trace, of_square = self.covariance(values)
        if trace < 1e-20:
            return float(friedman)
        box = trace**2 / of_square
        return float(max(friedman, stats.f.sf(size / trace, box, box * (self.seeds - 1))))

    def interval(self, values: np.ndarray, choices: int = 1) -> tuple[float, float | None, float | None]:
        """The mean of values within ±1/2, and Wilson's interval, which holds for all `choices` that there were."""
        share = float(self.mean(values)) + 0.5
        if self.seeds < FEWEST_SEEDS:
            return share - 0.5, None, None
        variance = self.covariance(values)[0]
        z, t = stats.norm.isf(LEVEL / 2 / choices), stats.t.isf(LEVEL / 2 / choices, self.seeds - 1)
        pull = max(z**2 / self.independent, t**2 * variance / max(share * (1 - share), 1e-9))  # z² / effective runs
        reach = math.sqrt(pull * share * (1 - share) + pull**2 / 4)
        return share - 0.5, float((share - 0.5 - reach) / (1 + pull)), float((share - 0.5 + reach) / (1 + pull))


class Effects:
    """`places` has shape (seeds, problems, *factors), is lower for better runs, and is NaN where a run is missing.

    `names` has the levels along each axis but the first.
    """

    def __init__(self, places: np.ndarray, names: dict[str, list[str]]) -> None:
        self.names, self.axes = {}, {name: axis for axis, name in enumerate(names, 1)}
        for name, axis in self.axes.items():
            has_runs = ~np.isnan(places).all(axis=tuple(other for other in range(places.ndim) if other != axis))
            places = places.compress(has_runs, axis)
            self.names[name] = list(itertools.compress(names[name], has_runs))
        self.places = places
        self.factors = [name for name, levels in self.names.items() if len(levels) > 1 and name != PROBLEM]

    def tests(self) -> list[Row]:
        """A row a factor, and then a row a pair, with its p-value."""
        pairs = list(itertools.combinations(self.factors, 2))
        pairs += [(factor, PROBLEM) for factor in self.factors if len(self.names[PROBLEM]) > 1]
        terms = [term for term in (*zip(self.factors), *pairs) if self._matched(*term).seeds]
        names = ("factor", "by")
        return [dict.fromkeys(COLUMNS) | dict(zip(names, term, strict=False)) | {"p": self._p(*term)} for term in terms]

    def size(self, factor: str, by: str | None, is_found: bool) -> Row:
        """The effect between the levels that show it best. Unless it is found, its interval allows for that choice."""
        if not by:
            return self._widest_gap(factor, is_found)
        changes = [self._widest_change(*way, is_found) for way in _ways(factor, by)]
        return max(changes, key=lambda row: round(row["effect"], 9))

    def levels(self) -> Iterator[Row]:
        """For each level, the share of its matches at the factor's other levels that a run beats."""
        for factor in self.factors:
            if (matched := self._matched(factor)).seeds:
                for level, scores in zip(self.names[factor], np.moveaxis(matched.scores(2), 2, 0), strict=True):
                    shares = [None if end is None else end + 0.5 for end in matched.interval(scores)]
                    yield {"factor": factor, "level": level} | dict(zip(("wins", "low", "high"), shares, strict=True))

    def wins_by(self, factor: str, by: str) -> np.ndarray:
        """That share, with a row for each level of `factor` and a column for each level of `by`."""
        matched = self._matched(factor, by)
        return matched.mean(matched.scores(2)) + 0.5

    def rivals(self, factor: str, best: str) -> list[str]:
        """The levels that `best` is not shown to beat."""
        matched, names = self._matched(factor), self.names[factor]
        wins = (_wins(matched, names.index(best), other) for other in range(len(names)))
        lows = (matched.interval(each, len(names) - 1)[1] for each in wins)
        return [name for name, low in zip(names, lows, strict=True) if name != best and (low or 0) <= 0]

    def _matched(self, *names: str) -> Matched:
        return Matched.along(self.places, *(self.axes[name] for name in names))

    def _p(self, factor: str, by: str | None = None) -> float | None:
        freedom = math.prod(len(self.names[name]) - 1 for name in (factor, by) if name)
        if not by:
            return (matched := self._matched(factor)).p(matched.scores(2), freedom)
        matched = self._matched(factor, by)
        return matched.p(_doubly_centred(sum(map(matched.scores, (2, 3)[: len(_ways(factor, by))]))), freedom)

    def _widest_gap(self, factor: str, is_found: bool) -> Row:
        matched, names = self._matched(factor), self.names[factor]
        best, *_, worst = np.argsort(-matched.mean(matched.scores(2)), kind="stable")
        effect, low, high = matched.interval(_wins(matched, best, worst), 1 if is_found else math.comb(len(names), 2))
        sizes = {"effect": effect, "low": low, "high": high, "wins": effect + 0.5}
        return {"best": names[best], "worst": names[worst]} | sizes

    def _widest_change(self, factor: str, by: str, is_found: bool) -> Row:
        """Two levels of `factor`, and the two of `by` between which the one's wins over the other change most."""
        matched, names, others = self._matched(factor, by), self.names[factor], self.names[by]
        table = _doubly_centred(self.wins_by(factor, by))
        best = int(np.square(table).sum(axis=1).argmax())
        worst = max(set(range(len(names))) - {best}, key=lambda level: np.ptp(table[level] - table[best]))
        if (shares := matched.mean(_wins(matched, best, worst))).max() < -shares.min():
            best, worst, shares = worst, best, -shares
        wins, (at, *_, elsewhere) = _wins(matched, best, worst), np.argsort(-shares, kind="stable")
        choices = 1 if is_found else math.comb(len(names), 2) * math.comb(len(others), 2)
        twice = matched._replace(independent=2 * matched.independent)
        halves = twice.interval((wins[..., at] - wins[..., elsewhere]) / 2, choices)
        return {
            **{"factor": factor, "by": by, "best": names[best], "worst": names[worst]},
            **{key: half and 2 * half for key, half in zip(("effect", "low", "high"), halves, strict=True)},
            **{"wins": float(shares[at]) + 0.5, "at": others[at]},
            **{"wins_elsewhere": float(shares[elsewhere]) + 0.5, "elsewhere": others[elsewhere]},
        }


def _ways(factor: str, by: str) -> list[tuple[str, str]]:
    """Runs are ranked along each of two factors, since a strong one wins at every level of a weak one."""
    return [(factor, by)] if by == PROBLEM else [(factor, by), (by, factor)]


def _wins(matched: Matched, level: int, over: int) -> np.ndarray:
    """A half for each win, less a half for each loss."""
    return np.sign(matched.places[:, :, over] - matched.places[:, :, level]) / 2


def _doubly_centred(tables: Any) -> np.ndarray:
    rows = tables - tables.mean(axis=-1, keepdims=True)
    return rows - rows.mean(axis=-2, keepdims=True)
