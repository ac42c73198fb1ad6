"""Quadratic models about a centre, and the step that they recommend within a ball and a box."""

from typing import NamedTuple

import numpy as np

from islands.algorithms.threads import one_thread

# Prior variances, beside 1 for any second derivative. Lengths are in radii of the region.
SLOPE, BOWL, SEPARABLE = 300.0, 0.2, 2.0  # Of slopes, of curvature alike in all directions, and of that along an axis.
CUBIC, QUARTIC, ROUGH, NUGGET = 1e-2, 2e-4, 1e-4, 1e-3  # Of higher terms, and of far and of near samples' own errors.


class Quadratics(NamedTuple):
    """A model a row: at a step s, it lies `slopes @ s + s @ hessians @ s / 2` above its value at the centre."""

    slopes: np.ndarray
    hessians: np.ndarray

    def rises(self, step: np.ndarray) -> np.ndarray:
        return (self.slopes + self.hessians @ step / 2) @ step

    def gradients(self, step: np.ndarray) -> np.ndarray:
        return self.slopes + self.hessians @ step


def fit(steps: np.ndarray, rises: np.ndarray, axes: np.ndarray, roughness: list[float]) -> tuple[Quadratics, float]:
    """Bayesian regression on any number of samples, with a model for each column of `rises`.

    What a quadratic cannot explain is expected to grow with the cube of a step's length, so near samples count most.
    How much of that there is follows the likeliest `roughness`, which is returned too. `axes` are the variables' own
    directions, a unit row each: many functions curve along them.
    """
    products, along = steps @ steps.T, (steps @ axes.T) ** 2
    squares, second = products.diagonal(), products * products
    smooth = SLOPE * products + second + BOWL * np.outer(squares, squares) + SEPARABLE * along @ along.T
    rough = CUBIC * second * products
    rough.flat[:: len(steps) + 1] += ROUGH * squares**3 + NUGGET * squares
    fits = []
    for amount in roughness:
        covariance = smooth + amount * rough + amount**2 * QUARTIC * second * second
        scale = covariance.diagonal()[:, None] ** -0.5
        covariance *= scale * scale.T
        covariance.flat[:: len(steps) + 1] += 1e-13
        weights = (scale * np.linalg.solve(covariance, scale * rises)).T
        surprise = 0.0
        if len(roughness) > 1:
            surprise = len(steps) * np.log(np.abs((weights * rises.T).sum(axis=1)) + 1e-300).mean()
            surprise += np.linalg.slogdet(covariance)[1] - 2 * np.log(scale).sum()
        fits.append((surprise, amount, weights))
    _, amount, weights = min(fits, key=lambda each: each[0])
    hessians = (steps.T * weights[:, None, :]) @ steps + SEPARABLE * (axes.T * (weights @ along)[:, None, :]) @ axes
    hessians += BOWL * (weights @ squares)[:, None, None] * np.eye(steps.shape[1])
    return Quadratics(SLOPE * weights @ steps, 2 * hessians), amount


def lowest_in_ball(slope: np.ndarray, hessian: np.ndarray, radius: float) -> np.ndarray:
    """Newton's method on the secular equation (Moré and Sorensen, 1983), in the Hessian's eigenvectors."""
    curvatures, vectors = np.linalg.eigh(hessian)
    pull = -slope @ vectors
    if not (strength := float(np.abs(pull).max())) > 0:
        return np.zeros(len(slope))
    pull, curvatures = pull / strength, curvatures / strength
    curvatures = curvatures - min(curvatures[0], 0.0)  # The shift starts below its root, and rises to it.
    shift = max(float((np.abs(pull) / radius - curvatures).max()), 1e-100)
    for _ in range(20):
        step = pull / (curvatures + shift)
        if (length := float(step @ step) ** 0.5) < 1.02 * radius:
            break
        shift += (length / radius - 1) * length**2 / float(step @ (step / (curvatures + shift)))
    return vectors @ step


def lowest_within_limits(
    models: Quadratics, margins: np.ndarray, radius: float, rows: np.ndarray, low: np.ndarray, high: np.ndarray
) -> np.ndarray:
    """Minimise the first model while `margins` plus the others stay below 0, and `low <= rows @ step <= high`.

    Where the ball holds no such step, the largest excess is made as small as it can be.
    """
    from scipy.optimize import minimize

    sizes = radius * np.linalg.norm(models.slopes, axis=1) + radius**2 * np.linalg.norm(models.hessians, axis=(1, 2))
    near = np.flatnonzero(np.append(True, (margins > -sizes[1:]) & (sizes[1:] > 0)))
    sizes = np.where(sizes > 0, sizes, 1.0)[near]
    unit = Quadratics(
        models.slopes[near] * radius / sizes[:, None], models.hessians[near] * radius**2 / sizes[:, None, None]
    )
    margins = margins[near[1:] - 1] / sizes[1:]
    margins, dim = np.minimum(margins, margins / max(margins.max(initial=0.0) / 3, 1)), rows.shape[1]
    lengths = radius * np.linalg.norm(rows, axis=1)
    walls = np.concatenate([rows, -rows]) * radius / np.tile(lengths, 2)[:, None]
    room = np.concatenate([high / lengths, -low / lengths])
    walls, room = walls[room < 1], room[room < 1]

    def slack(z: np.ndarray) -> np.ndarray:
        step = z[:dim]
        return np.concatenate([z[dim] - margins - unit.rises(step)[1:], [1 - step @ step, z[dim]], room - walls @ step])

    def slack_gradients(z: np.ndarray) -> np.ndarray:
        by_step = np.concatenate([-unit.gradients(z[:dim])[1:], [-2 * z[:dim], np.zeros(dim)], -walls])
        return np.column_stack([by_step, np.concatenate([np.ones(len(margins)), [0, 1], np.zeros(len(walls))])])

    with one_thread():
        found = minimize(
            lambda z: unit.rises(z[:dim])[0] + 30 * z[dim],
            np.append(np.zeros(dim), margins.max(initial=0.0)),
            jac=lambda z: np.append(unit.gradients(z[:dim])[0], 30),
            constraints={"type": "ineq", "fun": slack, "jac": slack_gradients},
            method="SLSQP",
            options={"maxiter": 30, "ftol": 1e-9},
        )
    step = np.nan_to_num(found.x[:dim])
    return radius * step / max(float(np.linalg.norm(step)), 1.0)
