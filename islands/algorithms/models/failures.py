"""A plane that separates failed calls from successful ones, as a constraint for the trust region."""

import numpy as np

RIDGE = 0.01
CAUTION = 1.0  # The plane lies where the odds of success are e to this power.


def failure_plane(steps: np.ndarray, failed: np.ndarray) -> tuple[np.ndarray, float] | None:
    """Logistic regression on steps from a centre, in radii. Calls should succeed where `normal @ step + offset <= 0`.

    None where failures are few, or no plane explains them, as when they come at random.
    """
    squares = np.einsum("ij,ij->i", steps, steps)
    if np.count_nonzero(failed & (squares < 9)) < 2:
        return None
    near = squares.argsort(kind="stable")[: 12 * steps.shape[1]]
    rows, failed = np.column_stack([steps[near], np.ones(len(near))]), failed[near]
    rows /= np.maximum(np.sqrt(squares[near]) / 2, 1)[:, None]
    weights = np.zeros(rows.shape[1])
    for _ in range(7):
        chances = (1 + np.tanh(rows @ weights / 2)) / 2
        curvature = (rows.T * (chances * (1 - chances))) @ rows + RIDGE * np.eye(len(weights))
        weights += np.linalg.solve(curvature, rows.T @ (failed - chances) - RIDGE * weights)
    right = (rows @ weights > 0) == failed
    if failed.all() or not failed.any() or min(right[failed].mean(), right[~failed].mean()) < 0.8:
        return None
    return weights[:-1], min(float(weights[-1]) + CAUTION, 0.0)
