"""What a study's runs show: medians, success rates, pairwise tests and ranks across problems.

On one problem, runs are put in one order. Those that reached the target come first, soonest first, so a tie at the
optimum is settled by speed and never by rounding. The rest follow by final value, and the infeasible by violation.
"""

import itertools
import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from islands.record.convergence import Columns, columns_of, costs_of
from islands.study.tables import MEASURES

LEVEL = 0.05
LEVEL_ALONE = 0.001  # For Friedman's test where no pair differs, so that it adds next to nothing to LEVEL.
FEWEST_FOR_INTERVAL = 6  # With fewer, even the range of the runs holds the median less than 95% of the time.
FEWEST_PROBLEMS = 3
HUGE = 1e300  # Stands for an infeasible run's value, which NaN would spread through a median.


class Cell(NamedTuple):
    """The finished runs of one setting on one problem."""

    runs: Columns
    ranks: np.ndarray
    """Their places among all the runs on that problem, as shares from 0, the best, to 1."""


class Friedman(NamedTuple):
    problems: int
    ranks: dict[str, float]
    """Each setting's mean rank, best first."""
    places: dict[str, np.ndarray]
    p: float | None
    critical_difference: float | None
    significant: bool


class Analysis:
    """`summary`, `pairs` and `measures` are lists of rows."""

    def __init__(self, description: dict[str, Any], runs: Any) -> None:
        self.problems = {problem["label"]: problem for problem in description["problems"]}
        self.settings = [setting["label"] for setting in description["settings"]]
        self.runs = columns_of(runs.filter(runs["failure"].is_null()))
        self.cells = {problem: dict(self._cells(problem)) for problem in self.problems}
        self.cells = {problem: cells for problem, cells in self.cells.items() if cells}
        self.pairs = [row for problem in self.cells for row in self._pairs(problem)]
        for row, adjusted in zip(self.pairs, holm([row["p"] for row in self.pairs]), strict=True):
            better = row["a"] if row["a12"] > 0.5 else row["b"]
            row |= {"p_holm": adjusted, "better": better if adjusted < LEVEL else None}
        self.friedman = self._friedman()
        self.measures = list(filter(None, map(self._measures, self.settings)))

    @cached_property
    def summary(self) -> list[dict[str, Any]]:
        return [self._summary(problem, setting) for problem, cells in self.cells.items() for setting in cells]

    @property
    def found_difference(self) -> bool:
        return self.friedman.significant or any(row["better"] is not None for row in self.pairs)

    @property
    def seeds_needed(self) -> int | None:
        """Where no pair could differ whatever its runs gave, the fewest seeds with which one could."""
        sizes = [len(cell.ranks) for cells in self.cells.values() for cell in cells.values()]
        if not self.pairs:
            return None
        apart = (_mann_whitney(np.arange(n)[None], np.arange(n, 2 * n)[None])[0][0] for n in itertools.count(1))
        needed = next(n for n, p in enumerate(apart, 1) if p * len(self.pairs) < LEVEL)
        return needed if max(sizes) < needed else None

    def standings(self, problem: str) -> list[str]:
        """The settings, best first."""
        return sorted(self.cells[problem], key=lambda setting: self.cells[problem][setting].ranks.mean())

    def beaten(self, problem: str, setting: str) -> list[str]:
        """The settings that `setting` is significantly better than."""
        wins = [row for row in self.pairs if row["problem"] == problem and row["better"] == setting]
        losers = {row["a"] if row["b"] == setting else row["b"] for row in wins}
        return [other for other in self.standings(problem) if other in losers]

    def _cells(self, problem: str) -> Iterator[tuple[str, Cell]]:
        runs = _where(self.runs, "problem", problem)
        if not (n := len(runs["run"])):
            return
        costs, times = costs_of(runs, "value", self.problems[problem]["sign"]), runs["evals_to_target"]
        places = np.where(np.isnan(times), n + stats.rankdata(costs), stats.rankdata(np.nan_to_num(times)))
        ranks = (stats.rankdata(places) - 0.5) / n
        for setting in self.settings:
            if (own := runs["setting"] == setting).any():
                yield setting, Cell(_where(runs, "setting", setting), ranks[own])

    def _summary(self, problem: str, setting: str) -> dict[str, Any]:
        (runs, ranks), facts = self.cells[problem][setting], self.problems[problem]
        measure, sign = ("value", facts["sign"]) if facts["optimum"] is None else ("gap", 1.0)
        costs = np.where(runs["violation"] > 0, HUGE, sign * runs[measure])
        median, *ends = [sign * x if abs(x) < HUGE / 1e6 else None for x in median_with_interval(costs)]
        times, hit = runs["evals_to_target"], ~np.isnan(runs["evals_to_target"])
        spent = float(np.where(hit, times, runs["nfev"]).sum())
        has_target = facts["target"] is not None
        return {
            "problem": problem,
            "setting": setting,
            "runs": len(ranks),
            "measure": measure,
            "median": median,
            **dict(zip(("low", "high"), ends[:: int(sign)], strict=True)),
            "success_rate": float(hit.mean()) if has_target else None,
            "median_evals": float(np.median(np.where(hit, times, np.inf))) if has_target else None,
            "ert": (spent / int(hit.sum()) if hit.any() else math.inf) if has_target else None,
            "mean_rank": float(ranks.mean()),
        }

    def _pairs(self, problem: str) -> Iterator[dict[str, Any]]:
        """Pairs of equal sizes are tested in one call, which is far quicker."""
        ranks = {setting: cell.ranks for setting, cell in self.cells[problem].items()}
        for _, group in itertools.groupby(itertools.combinations(ranks, 2), lambda pair: [len(ranks[s]) for s in pair]):
            pairs = list(group)
            tests = _mann_whitney(*(np.array([ranks[pair[side]] for pair in pairs]) for side in (0, 1)))
            for (a, b), p, a12 in zip(pairs, *tests, strict=True):
                yield {"problem": problem, "a": a, "b": b, "a12": float(a12), "p": float(p)}

    def _friedman(self) -> Friedman:
        """Over the problems on which every setting has runs."""
        settings = [s for s in self.settings if any(s in cells for cells in self.cells.values())]
        whole = [cells for cells in self.cells.values() if len(cells) == len(settings)]
        if not whole:
            return Friedman(0, {}, {}, None, None, False)
        places = stats.rankdata([[round(cells[s].ranks.mean(), 12) for s in settings] for cells in whole], axis=1)
        ranks = dict(sorted(zip(settings, places.mean(axis=0).tolist(), strict=True), key=lambda pair: pair[1]))
        by_setting, (n, k) = dict(zip(settings, places.T, strict=True)), places.shape
        if n < FEWEST_PROBLEMS or k < 2:
            return Friedman(n, ranks, by_setting, None, None, False)
        if not np.ptp(places):
            p = 1.0
        elif k == 2:  # For two settings it is the sign test.
            p = stats.binomtest(int((places[:, 0] == 1).sum()), int((places[:, 0] != 1.5).sum())).pvalue
        else:
            p = stats.friedmanchisquare(*places.T).pvalue
        nemenyi = stats.studentized_range.ppf(1 - LEVEL, k, np.inf) * math.sqrt(k * (k + 1) / (12 * n))
        level = LEVEL if any(row["better"] is not None for row in self.pairs) else LEVEL_ALONE
        return Friedman(n, ranks, by_setting, float(p), float(nemenyi), bool(p < level))

    def _measures(self, setting: str) -> dict[str, Any] | None:
        """Medians over all of a setting's runs."""
        runs = _where(self.runs, "setting", setting)
        known = {name: runs[name][~np.isnan(runs[name])] for name in MEASURES}
        medians = {name: float(np.median(values)) if len(values) else None for name, values in known.items()}
        return {"setting": setting, "rank": self.friedman.ranks.get(setting)} | medians if len(runs["run"]) else None


def holm(p: list[float]) -> list[float]:
    """P-values adjusted so that the chance of any false finding among them stays within the level."""
    order = np.argsort(p, kind="stable")
    stepped = np.maximum.accumulate(np.array(p)[order] * np.arange(len(p), 0, -1))
    return np.minimum(stepped, 1)[np.argsort(order)].tolist()


def median_with_interval(values: np.ndarray) -> tuple[float, float, float]:
    """The 95% percentile bootstrap, from a fixed seed. NaN where there are too few values."""
    median = float(np.median(values))
    if len(values) < FEWEST_FOR_INTERVAL:
        return median, math.nan, math.nan
    with np.errstate(over="ignore"):  # In the standard error, which is not used.
        found = stats.bootstrap((values,), np.median, n_resamples=2000, method="percentile", rng=0)
    return median, float(found.confidence_interval.low), float(found.confidence_interval.high)


def _mann_whitney(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the two-sided p-value, and Vargha and Delaney's chance that a run of `a` beats one of `b`."""
    n, m = a.shape[1], b.shape[1]
    test = stats.mannwhitneyu(b, a, axis=1)
    least = 2 / math.comb(n + m, n)  # With ties and few runs, the normal approximation falls below what is possible.
    return np.clip(np.nan_to_num(test.pvalue, nan=1.0), least, 1), test.statistic / (n * m)


def _where(rows: Columns, column: str, label: str) -> Columns:
    chosen = rows[column] == label
    return {name: values[chosen] for name, values in rows.items()}
