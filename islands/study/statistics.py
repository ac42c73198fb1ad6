"""What a study's runs show: medians, success rates, pairwise tests, ranks across problems and effects of factors.

On one problem, runs are put in one order. Those that reached the target come first, soonest first, so a tie at the
optimum is settled by speed and never by rounding. The rest follow by final value, and the infeasible by violation.
On a noisy problem only the final value counts, since an evaluation may pass the target by luck.
"""

import itertools
import math
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from islands.record.convergence import Columns, columns_of, costs_of
from islands.study.effects import LEVEL, PROBLEM, Effects
from islands.study.factors import Factors
from islands.study.inference import decided, holm, mann_whitney, median_with_interval
from islands.study.tables import MEASURES

LEVEL_ALONE = 0.001  # For a further test where the first found nothing, so that it adds next to nothing to LEVEL.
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
    """`summary`, `pairs`, `effects`, `levels` and `measures` are lists of rows.

    One family of tests decides whether there is anything to claim: the effects where several factors are crossed, and
    otherwise the pairs of settings.
    """

    def __init__(self, description: dict[str, Any], runs: Any) -> None:
        self.problems = {problem["label"]: problem for problem in description["problems"]}
        self.settings = [setting["label"] for setting in description["settings"]]
        self.runs = columns_of(runs.filter(runs["failure"].is_null()))
        self.cells = {problem: dict(self._cells(problem)) for problem in self.problems}
        self.cells = {problem: cells for problem, cells in self.cells.items() if cells}
        self.factors = Factors.of(description, runs)

    @cached_property
    def summary(self) -> list[dict[str, Any]]:
        return [self._summary(problem, setting) for problem, cells in self.cells.items() for setting in cells]

    @cached_property
    def measures(self) -> list[dict[str, Any]]:
        return list(filter(None, map(self._measures, self.settings)))

    @cached_property
    def pairs(self) -> list[dict[str, Any]]:
        every = {problem: itertools.combinations(cells, 2) for problem, cells in self.cells.items()}
        return decided([row for problem, pairs in every.items() for row in self._tested(problem, pairs)])

    @cached_property
    def by_factor(self) -> Effects:
        names = {PROBLEM: list(self.cells)} | self.factors.levels
        seeds = np.unique(self.runs["seed"])
        places = np.full((len(seeds), *map(len, names.values())), np.nan)
        for problem, cells in enumerate(self.cells.values()):
            for setting in cells.keys() & self.factors.places:
                runs, ranks = cells[setting]
                place: Any = seeds.searchsorted(runs["seed"]), problem, *self.factors.places[setting]
                places[place] = ranks
        return Effects(places, names)

    @cached_property
    def effects(self) -> list[dict[str, Any]]:
        return [row | self.by_factor.size(row["factor"], row["by"], bool(row["significant"])) for row in self.tests]

    @cached_property
    def tests(self) -> list[dict[str, Any]]:
        rows = self.by_factor.tests()
        tested = [row for row in rows if row["p"] is not None]
        level = LEVEL if not tested or self.is_factorial or self._a_pair_differs else LEVEL_ALONE
        for row, adjusted in zip(tested, holm([row["p"] for row in tested]), strict=True):
            row |= {"p_holm": adjusted, "significant": adjusted < level}
        return rows

    @cached_property
    def levels(self) -> list[dict[str, Any]]:
        return list(self.by_factor.levels())

    @cached_property
    def against_baselines(self) -> list[dict[str, Any]]:
        """Each baseline, as `b`, against the best of the other settings, which was one choice among them all."""
        ours = [s for s in self.friedman.ranks or self.settings if s not in self.factors.baselines]
        pairs = [(ours[0], baseline) for baseline in self.factors.baselines if ours]
        rows = [
            row for p, cells in self.cells.items() for row in self._tested(p, (x for x in pairs if {*x} <= {*cells}))
        ]
        return decided(rows, len(ours))

    @property
    def is_factorial(self) -> bool:
        return len(self.by_factor.factors) > 1

    @property
    def found_difference(self) -> bool:
        if any(row["significant"] for row in self.tests):
            return True
        if self.is_factorial:
            return any(row["better"] is not None for row in self.against_baselines)
        return self.friedman.significant or self._a_pair_differs

    @property
    def _a_pair_differs(self) -> bool:
        return any(row["better"] is not None for row in self.pairs)

    @property
    def seeds_needed(self) -> int | None:
        """Where no pair could differ whatever its runs gave, the fewest seeds with which one could."""
        sizes = [len(cell.ranks) for cells in self.cells.values() for cell in cells.values()]
        if not self.pairs:
            return None
        apart = (mann_whitney(np.arange(n)[None], np.arange(n, 2 * n)[None])[0][0] for n in itertools.count(1))
        needed = next(n for n, p in enumerate(apart, 1) if p * len(self.pairs) < LEVEL)
        return needed if max(sizes) < needed else None

    def is_noisy(self, problem: str) -> bool:
        return bool((self.runs["value_error"][self.runs["problem"] == problem] > 0).any())

    def standings(self, problem: str) -> list[str]:
        """The settings, best first."""
        return sorted(self.cells[problem], key=lambda setting: self.cells[problem][setting].ranks.mean())

    def beaten(self, problem: str, setting: str) -> list[str]:
        """The settings that `setting` is significantly better than."""
        wins = [row for row in self.pairs if row["problem"] == problem and row["better"] == setting]
        losers = {row["a"] if row["b"] == setting else row["b"] for row in wins}
        return [other for other in self.standings(problem) if other in losers]

    @cached_property
    def leaders(self) -> dict[str, list[str]]:
        """On each problem, the best setting and then those that it is not shown to beat."""
        found = {}
        for problem in self.cells:
            best, *others = self.standings(problem)
            if not self.is_factorial:
                behind = set(self.beaten(problem, best))
            else:  # Only pairs with the best are tested: correcting for all pairs would leave no power.
                rows = self._tested(problem, [(best, other) for other in others if self.found_difference])
                behind = {row["b"] for row in decided(list(rows)) if row["better"] == best}
            found[problem] = [best, *(other for other in others if other not in behind)]
        return found

    def _cells(self, problem: str) -> Iterator[tuple[str, Cell]]:
        runs = _where(self.runs, "problem", problem)
        if not (n := len(runs["run"])):
            return
        costs, times = costs_of(runs, "value", self.problems[problem]["sign"]), runs["evals_to_target"]
        if self.is_noisy(problem):
            times = np.full(n, np.nan)
        places = np.where(np.isnan(times), n + stats.rankdata(costs), stats.rankdata(np.nan_to_num(times)))
        ranks = (stats.rankdata(places) - 0.5) / n
        for setting in self.settings:
            if (own := runs["setting"] == setting).any():
                yield setting, Cell(_where(runs, "setting", setting), ranks[own])

    def _summary(self, problem: str, setting: str) -> dict[str, Any]:
        (runs, ranks), facts = self.cells[problem][setting], self.problems[problem]
        column, sign = ("value", facts["sign"]) if facts["optimum"] is None else ("gap", 1.0)
        costs = np.where(runs["violation"] > 0, HUGE, sign * runs[column])
        median, *ends = [sign * x if abs(x) < HUGE / 1e6 else None for x in median_with_interval(costs)]
        times, hit = runs["evals_to_target"], ~np.isnan(runs["evals_to_target"])
        spent = float(np.where(hit, times, runs["nfev"]).sum())
        has_target = facts["target"] is not None
        is_timed = has_target and not self.is_noisy(problem)
        best, *tied = self.leaders[problem]
        return {
            "problem": problem,
            "setting": setting,
            "runs": len(ranks),
            "measure": facts.get("measure", column) if column == "value" else column,
            "median": median,
            **dict(zip(("low", "high"), ends[:: int(sign)], strict=True)),
            "success_rate": float(hit.mean()) if has_target else None,
            "median_evals": float(np.median(np.where(hit, times, np.inf))) if is_timed else None,
            "ert": (spent / int(hit.sum()) if hit.any() else math.inf) if is_timed else None,
            "mean_rank": float(ranks.mean()),
            "standing": "best" if setting == best else "tied" if setting in tied else "behind",
        }

    def _tested(self, problem: str, wanted: Iterable[tuple[str, str]]) -> Iterator[dict[str, Any]]:
        """Pairs of equal sizes are tested in one call, which is far quicker."""
        ranks = {setting: cell.ranks for setting, cell in self.cells[problem].items()}
        for _, group in itertools.groupby(wanted, lambda pair: [len(ranks[s]) for s in pair]):
            pairs = list(group)
            tests = mann_whitney(*(np.array([ranks[pair[side]] for pair in pairs]) for side in (0, 1)))
            for (a, b), p, a12 in zip(pairs, *tests, strict=True):
                yield {"problem": problem, "a": a, "b": b, "a12": float(a12), "p": float(p)}

    @cached_property
    def friedman(self) -> Friedman:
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
        found = any(row["significant"] for row in self.tests) if self.is_factorial else self._a_pair_differs
        level = LEVEL if found else LEVEL_ALONE
        return Friedman(n, ranks, by_setting, float(p), float(nemenyi), bool(p < level))

    def _measures(self, setting: str) -> dict[str, Any] | None:
        """Medians over all of a setting's runs."""
        runs = _where(self.runs, "setting", setting)
        known = {name: runs[name][~np.isnan(runs[name])] for name in MEASURES}
        medians = {name: float(np.median(values)) if len(values) else None for name, values in known.items()}
        return {"setting": setting, "rank": self.friedman.ranks.get(setting)} | medians if len(runs["run"]) else None


def _where(rows: Columns, column: str, label: str) -> Columns:
    chosen = rows[column] == label
    return {name: values[chosen] for name, values in rows.items()}
