"""Finding out whether values are noisy, and what the coordinator does about it."""

import dataclasses
import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from islands.algorithms.adapting import adapted
from islands.algorithms.averaging_cmaes import ESTIMATE, AveragingCMAES
from islands.algorithms.cmaes import CMAES
from islands.algorithms.layout import prior_at
from islands.archipelago import mail
from islands.archipelago.messages import Report
from islands.archipelago.plan import Plan
from islands.archipelago.repeat import OTHERS, SIZE, VALUE, others_of
from islands.archipelago.statistics import BEST, BEST_COST, BEST_VALUE, HALT, MAX_GENERATIONS, MEAN, NFEV, point_of
from islands.evaluation.ranking import INFEASIBLE

REPEATS_AT = (0.0, 0.15, 0.7)  # Shares of the budget at which the best so far is evaluated again.
LEAST_BUDGET = 30  # A run with less spends nothing on finding out.
LAST_DIGITS = 1e-6  # A difference of this share of the value is jitter,
NEVER_JITTER, ALWAYS_JITTER = 1e-3, 1e-10  # within these shares of the first values' spread.
FAINT = 1e-5  # Noise below this share of that spread leaves some budget to the islands that explore:
EXPLORING = (0.03, 0.35)  # this much for noise that is not faint, and for noise that is.


@dataclass
class Noise:
    """What is known of noise. `sent` and `heard` count the repeated evaluations that were requested and reported."""

    found: bool = False
    is_faint: bool = False
    is_told: bool = False
    """Whether the islands have been told."""
    sent: int = 0
    heard: int = 0
    spread: float = math.nan
    """The range of the values in the first epoch that had any."""
    estimates: dict[int, tuple[float, np.ndarray]] = field(default_factory=dict)
    """For each island that averages, its typical cost and its answer."""

    @property
    def is_awaited(self) -> bool:
        return self.sent > self.heard

    @property
    def is_unknown(self) -> bool:
        """Whether the run looks for noise, and has yet to hear of its first repeat."""
        return self.is_awaited and not (self.heard or self.found)

    def hear(self, report: Report, plan: Plan) -> Report:
        """Read a report's repeated evaluations and averaged answers. Returns it without the repeats."""
        if math.isnan(self.spread) and (best := report.summaries[:, BEST_COST].min()) < INFEASIBLE:
            means = report.summaries[:, MEAN]
            self.spread = float(means[means < INFEASIBLE].max(initial=best) - best)
        if self.found:
            for row in report.exchanged[report.exchanged[:, mail.KIND] == mail.FOUND]:
                if row[mail.ORIGIN] == ESTIMATE:
                    self.estimates[int(row[mail.SOURCE])] = (
                        float(row[mail.COST]),
                        row[mail.HEADER :][: plan.space.dim].copy(),
                    )
        if not (repeats := report.exchanged[:, mail.KIND] == mail.REPEAT).any():
            return report
        for changes in report.exchanged[repeats][:, [VALUE, OTHERS, SIZE]].tolist():
            self.judge(*changes)
        return report._replace(exchanged=report.exchanged[~repeats])

    def judge(self, change: float, others: float, size: float) -> None:
        """Take in what `changes_in` found on a repeated evaluation."""
        spread = self.spread if self.spread > 0 else math.nan
        jitter = np.fmax(np.fmin(LAST_DIGITS * size, NEVER_JITTER * spread), ALWAYS_JITTER * spread)
        self.heard = self.sent
        if not self.found and (change > jitter or others > LAST_DIGITS):
            self.found, self.is_faint = True, bool(change < FAINT * spread and not others > LAST_DIGITS)

    def requests(self, plan: Plan, summaries: np.ndarray, details: Any, budget: float) -> np.ndarray | None:
        """Rows of mail that tell the islands of noise, or that ask one to evaluate the best again."""
        width = mail.HEADER + plan.space.dim + plan.traits
        if self.found and not self.is_told:
            changed = [adapted(each, False, True) != adapted(each, False, False) for each in plan.recipes]
            targets = np.flatnonzero(np.logical_or(changed, plan.shares_evaluations))
            self.is_told, rows = True, np.zeros((len(targets), width))
            rows[:, mail.KIND], rows[:, mail.SOURCE], rows[:, mail.TARGET] = mail.NOISY, -2, targets
            rows[:, VALUE] = summaries[:, BEST_VALUE][summaries[:, BEST_COST].argmin()]
            rows[:, mail.HEADER :][:, : plan.space.dim] = point_of(summaries[summaries[:, BEST_COST].argmin()], BEST)
            return rows
        if self.found or self.is_awaited or self.sent == len(REPEATS_AT) or budget < LEAST_BUDGET:
            return None
        if summaries[:, NFEV].sum() < REPEATS_AT[self.sent] * budget:
            return None
        self.sent, row, leader = self.sent + 1, np.zeros(width), int(summaries[:, BEST_COST].argmin())
        shares = (
            prior_at(np.array(plan.priors), summaries[:, NFEV].sum() / plan.space.dim) if plan.priors else plan.weights
        )
        busiest = np.argmax(np.where(summaries[:, HALT] < MAX_GENERATIONS, shares, -1))
        row[[mail.KIND, mail.SOURCE, mail.TARGET, VALUE]] = mail.REPEAT, -1, busiest, summaries[leader, BEST_VALUE]
        row[OTHERS] = others_of(details.get(leader))
        row[mail.HEADER :][: plan.space.dim] = point_of(summaries[leader], BEST)
        return row[None]

    def plan_for(self, plan: Plan) -> Plan:
        """The plan by which the budget is shared. Averaging needs one large population, so one island gets most."""
        averaging = [island for island in range(plan.n_islands) if averages(plan, island)] if self.found else []
        if not (averaging and plan.priors):
            return plan
        main = next(
            (i for i in averaging if isinstance(r := plan.recipes[i], CMAES) and r.scope == "wide"), averaging[0]
        )
        priors = np.array(plan.priors)
        priors[averaging] = 0
        priors *= EXPLORING[self.is_faint] * (priors.sum(axis=0) > 0) / np.maximum(priors.sum(axis=0), 0.2)
        priors[main] = 1 - priors.sum(axis=0)
        return dataclasses.replace(plan, priors=priors.tolist())

    def credited(self, summaries: np.ndarray) -> np.ndarray:
        """The summaries as the budget should see them: under noise that is not faint, a record is only luck."""
        if not self.found or self.is_faint:
            return summaries
        summaries = summaries.copy()
        summaries[:, BEST_COST] = np.inf
        return summaries


def averages(plan: Plan, island: int) -> bool:
    return isinstance(adapted(plan.recipes[island], constrained=False, noisy=True), AveragingCMAES)
