"""One descent by sequential quadratic programming, with gradients from finite differences.

It has a damped BFGS model of the Lagrangian and a line search on an exact penalty (Powell, 1978). Second-order
corrections cost one evaluation where a gradient costs one a variable, so it makes several. Where the linearised
constraints cannot be met, it takes Levenberg-Marquardt steps on the violation alone.
"""

import math
from typing import Any

import numpy as np

from islands.algorithms.operators.hessian import Hessian
from islands.algorithms.operators.quadratic import lengths_of, nearest, times
from islands.algorithms.operators.sqp_gradients import FINEST, INSIDE, Linearisation

PROBING, STEPPING, LOCATING_JUMP, CONVERGED, GIVEN_UP = range(5)
PRECISION = 1e-11  # It has converged when the predicted gain is this share of the value.
MOST_CORRECTIONS, MOST_CUTS = 3, 7
HOPELESS = 30  # It gives up when the best known value is this many predicted gains away, twice running.
ELASTICITY = 0.1  # What a unit of slack is worth in distance, where constraints conflict.
CAUTIOUS = 0.9  # The share of the way to a bound that steps may go, once a call has failed there.
NEAR_ENOUGH = 0.2  # A relaxed descent ends once no whole number moves by more.
SHORT = 0.07  # A step that was cut to this share may have met a jump.


class Descent(Linearisation):
    """Call `begin`, and then `ask` and `tell` until it `is_over`."""

    jacobian: np.ndarray
    """The gradients of the outputs that are `kept`, a row each. `slopes` collects the next."""
    weights: np.ndarray
    """The penalty on each side, from its `multipliers`."""
    multipliers: np.ndarray
    step: np.ndarray
    """What is to be tried next: `share` of the `direction`, and any correction."""
    gain: float
    """What the whole direction should take off the merit."""
    best: Any
    """The merit, point and outputs of the best trial at this share, or None."""
    moved: np.ndarray
    refused: np.ndarray
    """The last step that was taken, and the last that was not."""

    def __init__(self, low: np.ndarray, high: np.ndarray, linear: Any) -> None:
        super().__init__(low, high, linear)
        self.task, self.hessian = GIVEN_UP, Hessian()

    @property
    def is_over(self) -> bool:
        return self.task >= CONVERGED

    @property
    def has_converged(self) -> bool:
        return self.task == CONVERGED

    def begin(self, point: np.ndarray, outputs: np.ndarray, free: np.ndarray, whole: np.ndarray, reach: float) -> None:
        """Descend in the genes `free`, with a first step of about `reach`."""
        self._start_at(point, outputs, free, whole)
        self.reach, self.approach, self.has_model = reach, 1.0, False
        self.weights = np.zeros(len(self.kept) - 1)
        self.iterations = self.slow = self.behind = self.failures = 0
        self.is_fenced = self.is_settling = self.is_restoring = self.stays_inside = False
        self._probe()

    def ask(self) -> np.ndarray:
        if self.task == STEPPING:
            return self._moved(self.point, self.step[None])
        if self.task == LOCATING_JUMP:
            return self._moved(self.point, np.diag(self.refused))
        return self._probes()

    def tell(self, genes: np.ndarray, outputs: np.ndarray, record: float) -> None:
        """`record` is the best feasible value that is known."""
        if outputs.shape[1] <= self.kept[-1]:  # A failed simulation gives no constraints.
            outputs = np.pad(outputs, ((0, 0), (0, self.kept[-1] + 1)), constant_values=np.nan)
        outputs = outputs[:, self.kept]
        self.stays_inside |= bool(np.isnan(outputs[:, 0]).any())
        with np.errstate(all="ignore"):
            if self.task == STEPPING:
                self._search_line(genes[0], outputs[0] + self._for_fractions(genes[0]))
            elif self.task == LOCATING_JUMP:
                self._bound_jump(outputs[:, 0])
            elif self._differentiate(genes, outputs, is_first=not self.iterations):
                self._iterate(record)

    def _probe(self) -> None:
        self.task = PROBING
        self._plan_probes()

    def _iterate(self, record: float) -> None:
        """With new gradients: update the Hessian, choose a direction, and give up if progress is too poor."""
        if self.has_model and not self.is_restoring:
            self.hessian.learn(self.moved, times((self.slopes - self.jacobian).T, np.append(1, self.multipliers)))
        self.jacobian, self.lengths, self.iterations = self.slopes, lengths_of(self.slopes), self.iterations + 1
        self.outputs, self.inside = self.measured + self._for_fractions(self.point), INSIDE * self.lengths[1:]
        if self.stays_inside:  # There are no values outside, so the probes must not cross.
            self.inside = self.inside + 1.5 * abs(self.jacobian[1:] * self.differences * ~self.whole).max(axis=1)
        if not self.has_model:
            self.hessian.reset(len(self.free), self.lengths[0] / self.reach)
            self.has_model = True
        self._choose_direction()
        if not self.is_restoring and self.task == STEPPING:
            self.behind = self.behind + 1 if self.outputs[0] - record > HOPELESS * self.gain else 0
        if (
            self.behind >= 2
            or self.slow >= 4
            or self.iterations > (20 if self.whole.any() else 100) + 2 * len(self.free)
        ):
            self.task = GIVEN_UP

    def _choose_direction(self) -> None:
        """Choose the step that the line search starts from."""
        self.task, self.share, self.cuts, self.corrections, self.best = STEPPING, 1.0, 0, 0, None
        normals, self.limits = self._limits()
        self.limits[: 2 * len(self.free)] *= self.approach
        self.normals = np.vstack([self.jacobian[1:], normals])
        excess, solved = np.maximum(self.outputs[1:], 0), None
        if np.isfinite(self.outputs[0]) and not self.is_settling:
            self.turned = np.einsum("ij,jk->ik", self.normals, self.hessian.factor)
            solved = self._solve(self.inside)
            if not solved and (solved := self._solve(-self.inside)):  # The feasible set may have no interior.
                self.inside = -self.inside
        self.is_restoring = not solved
        if solved:
            self.step, self.multipliers = solved[0], solved[1][: len(excess)]
            self.weights = np.maximum(1.5 * self.multipliers, (self.weights + 1.5 * self.multipliers) / 2)
            self.gain = float(times(self.weights, excess) - times(self.jacobian[0], self.step))
            if self.gain <= PRECISION * abs(self.outputs[0]) or abs(self.step).max() < FINEST / 100:
                self._finish()
        elif excess.any() and (step := self._restoring_step()) is not None:
            left = np.append(0, self.outputs[1:] + times(self.jacobian[1:], step))
            self.step, self.gain = step, self._merit(self.outputs) - self._merit(left)
            self.task = STEPPING if self.gain > 1e-4 * self._merit(self.outputs) else GIVEN_UP
        else:
            self.task = GIVEN_UP
        if self.task == STEPPING:
            self.direction = self.step

    def _finish(self) -> None:
        """A descent that ends just outside the constraints goes on to step inside."""
        if self.is_settling or not (self.outputs[1:] > 0).any():
            self.task = GIVEN_UP if self.is_settling else CONVERGED
        else:
            self.is_settling = True
            self._choose_direction()

    def _solve(self, shift: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
        """The quadratic program for `share` of a whole step, with the constraints moved inwards by `shift`."""
        limits = np.concatenate([-self.share * self.outputs[1:] - shift, self.share * self.limits])
        downhill = -self.share * times(self.hessian.factor.T, self.jacobian[0])
        solved = nearest(self.turned, limits - times(self.turned, downhill))
        return solved and (times(self.hessian.factor, solved[0] + downhill), solved[1])

    def _restoring_step(self) -> np.ndarray | None:
        """The shortest step to the linearised constraints or, if there is none, the one that comes closest."""
        limits = np.concatenate([-self.outputs[1:] - self.inside, self.limits])
        if self.is_settling and (solved := nearest(self.normals, limits)):
            return solved[0]
        close = np.flatnonzero(limits[: len(self.inside)] < 0)
        slack = np.zeros((len(limits), len(close)))
        slack[close, np.arange(len(close))] = -ELASTICITY * self.lengths[1 + close]
        solved = nearest(np.hstack([self.normals, slack]), limits)
        return solved and solved[0][: len(self.free)]

    def _violation(self, outputs: np.ndarray) -> float:
        """About how far the point lies from the constraints."""
        return math.sqrt(np.square(np.maximum(outputs[1:], 0) / self.lengths[1:]).sum())

    def _merit(self, outputs: np.ndarray) -> float:
        merit = self._violation(outputs) if self.is_restoring else outputs[0] + times(self.weights, outputs[1:].clip(0))
        return float(merit) if math.isfinite(merit) else math.inf

    def _is_newly_at_bound(self, point: np.ndarray) -> bool:
        gaps = [np.minimum(each - self.low, self.high - each) for each in (point, self.point)]
        return bool((gaps[0] < 0.01 * gaps[1]).any())

    def _search_line(self, point: np.ndarray, outputs: np.ndarray) -> None:
        """Correct the step, take it, or cut it."""
        merit, before = self._merit(outputs), self._merit(self.outputs)
        if helps := self.best is None or merit < self.best[0] or self.best[0] == math.inf:
            self.best = merit, point, outputs
        if not np.isfinite(outputs).all() and self.approach == 1 and self._is_newly_at_bound(point):
            self.approach = CAUTIOUS  # Logarithms and quotients often fail just there.
            return self._choose_direction()
        needed = before - 0.01 * self.share * self.gain
        if helps and not self.is_restoring and self._correct(point, outputs, merit < needed):
            return
        merit, point, outputs = self.best
        if merit < needed:
            return self._accept(point, outputs, before - merit)
        if self.cuts < MOST_CUTS:
            slope, self.refused = self.share * self.gain, (point - self.point)[self.free] / self.width
            self.share *= max(slope / 2 / (merit - before + slope), 0.1) if needed <= merit < math.inf else 0.5
            self.step, self.cuts, self.corrections, self.best = self.share * self.direction, self.cuts + 1, 0, None
        elif self.is_restoring:
            self.task = GIVEN_UP
        elif self.hessian.updates and self.failures < 2:  # The model may be at fault.
            self.failures, self.reach = self.failures + 1, max(abs(self.moved).max(), 1e-6)
            self.has_model = False
            self._iterate(math.inf)
        else:
            self._finish()

    def _correct(self, point: np.ndarray, outputs: np.ndarray, is_good: bool) -> bool:
        """A second-order correction: solve again with the constraints' measured curvature. False if it cannot help."""
        excess, step = np.maximum(outputs[1:], 0), (point - self.point)[self.free] / self.width
        if self.corrections >= MOST_CORRECTIONS or not np.isfinite(outputs[1:]).all():
            return False
        if not excess.any() and (is_good or self.corrections):
            return False
        bend = outputs[1:] - self.outputs[1:] - times(self.jacobian[1:], step)
        overshoot = excess * (0.5 if np.isnan(outputs[0]) else 0.1) * (self.share == 1)
        solved = self._solve(self.inside + bend + overshoot) or self._solve(self.inside + bend)
        if not solved or not 1e-3 * INSIDE < abs(solved[0] - step).max() < abs(step).max():
            return False
        if is_good or not self._merit(outputs) < math.inf or self._promises(solved[0] - step, outputs):
            self.step, self.corrections = solved[0], self.corrections + 1
            return True
        return False

    def _promises(self, change: np.ndarray, outputs: np.ndarray) -> bool:
        return self._merit(outputs + times(self.jacobian, change)) < self._merit(self.outputs)

    def _accept(self, point: np.ndarray, outputs: np.ndarray, gain: float) -> None:
        is_slow = gain < (0.03 * self._merit(self.outputs) if self.is_restoring else 1e-9 * abs(outputs[0]))
        self.moved, self.slow = (point - self.point)[self.free] / self.width, self.slow + 1 if is_slow else 0
        self.point, self.outputs, self.measured = point, outputs, outputs - self._for_fractions(point)
        is_near_enough = (
            self.whole.any() and not self.is_restoring and abs(self.moved * self.width)[self.whole].max() < NEAR_ENOUGH
        )
        if is_near_enough or (self.is_settling and not (outputs[1:] > 0).any()):
            self.task = CONVERGED
        elif self.share < SHORT and not (self.is_restoring or self.linear or self.whole.any()):
            self.task, self.refused = LOCATING_JUMP, self.refused - self.moved
        else:
            self._probe()

    def _bound_jump(self, values: np.ndarray) -> None:
        """`values` follow each gene's part of the last refused step. A gene where they jump or fail gets a bound."""
        errors = np.nan_to_num(abs(values - self.outputs[0] - self.jacobian[0] * self.refused), nan=np.inf)
        is_bound_jumpd: np.ndarray = np.arange(len(errors)) == errors.argmax()
        smooth = np.where(is_bound_jumpd, abs(self.jacobian[0] * self.refused) / 10, np.asarray(errors)).sum()
        if errors.max() > 100 * smooth:
            self.floor = np.where(is_bound_jumpd & (self.refused < 0), self.point[self.free], self.floor)
            self.ceiling = np.where(is_bound_jumpd & (self.refused > 0), self.point[self.free], self.ceiling)
            self.is_fenced = True
        self._probe()
