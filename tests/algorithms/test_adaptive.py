"""The parts of the adaptive recipes, against NumPy and against problems with known answers."""

import numpy as np
import pytest
from scipy.optimize import lsq_linear

import islands
from islands.algorithms.adapting import adapted
from islands.algorithms.operators import linear
from islands.evaluation.ranking import rank

DIM = 6
OPTIMUM = np.linspace(-2, 3, DIM)
ROTATION = np.linalg.qr(np.random.default_rng(0).normal(size=(DIM, DIM)))[0]
HESSIAN = ROTATION @ np.diag(np.logspace(0, 5, DIM)) @ ROTATION.T
OLDEST = islands.DifferentialEvolution(replace="oldest")


def ellipsoid(X):
    return np.einsum("ij,jk,ik->i", X - OPTIMUM, HESSIAN, X - OPTIMUM)


def started(recipe, budget, size=10, fixed=False, dim=DIM):
    low, discrete = np.full(dim, -5.0), np.zeros(dim, dtype=bool)
    return recipe.start(islands.Habitat(low, -low, discrete, size, fixed, budget, 1, np.empty((0, dim))))


def run(recipe, state, function, evaluations):
    """The size of each batch."""
    sizes = []
    while sum(sizes) < evaluations:
        sizes.append(len(candidates := recipe.ask(state)))
        recipe.tell(state, candidates, function(candidates))
    return sizes


def packed(matrix):
    """As `linear` keeps a lower triangle."""
    triangle = np.tril(matrix, -1)
    triangle[:, -1] = matrix.diagonal()
    return triangle


@pytest.mark.parametrize("n", [1, 2, 3, 10, 257])
def test_rank_sorts_ties_and_failures(n):
    costs, order = np.random.default_rng(n).choice([0.5, -1, np.inf, *range(50)], n), np.zeros(n, dtype=np.int64)
    rank(costs, order)
    assert sorted(order) == list(range(n))
    assert costs[order].tolist() == sorted(costs)


def test_the_linear_algebra_agrees_with_numpy():
    factor, block = np.zeros((DIM, DIM)), linear.block_for(DIM, 19)
    block[:, :19] = np.random.default_rng(1).normal(size=(DIM, 19))
    assert linear.cholesky(packed(HESSIAN), factor)
    np.testing.assert_allclose(factor, packed(np.linalg.cholesky(HESSIAN)), rtol=1e-8)
    moved = block.copy()
    linear.colour(factor, moved, 19)
    np.testing.assert_allclose(moved, np.linalg.cholesky(HESSIAN) @ block, rtol=1e-7)
    linear.whiten(factor, moved, 19)
    np.testing.assert_allclose(moved, block)
    covariance = packed(HESSIAN)
    linear.blend(covariance, 0.5, block, 2 * block, 19)
    np.testing.assert_allclose(covariance, packed(0.5 * HESSIAN + 2 * block @ block.T))
    assert not linear.cholesky(packed(HESSIAN - 2 * np.eye(DIM)), factor)


@pytest.mark.parametrize("recipe", [islands.AdaptivePSO(scope="local"), islands.CMAES(scope="local")])
def test_cmaes_learns_the_inverse_hessian(recipe):
    state = started(recipe, 10_000)
    run(recipe, state, ellipsoid, 2200)
    factor = np.tril(state.model.factor, -1) + np.diag(state.model.factor[:, -1])
    assert np.linalg.cond(factor.T @ HESSIAN @ factor) < 20  # From 100,000.


@pytest.mark.parametrize(
    ("recipe", "budget"), [(islands.Polish(), 2000), (islands.AdaptiveGA(), 8000), (OLDEST, 30_000)]
)
def test_a_rotated_ellipsoid_is_solved(recipe, budget):
    result = islands.minimize(ellipsoid, [(-5, 5)] * DIM, batch=True, algorithm=[recipe], max_evals=budget, seed=1)
    assert result.fun < 1e-10


@pytest.mark.parametrize("seed", range(3))
def test_the_polish_solves_ill_conditioned_least_squares_whose_answer_lies_on_bounds(seed):
    rng, dim = np.random.default_rng(seed), 30
    A = np.logspace(0, 3, dim)[:, None] * np.linalg.qr(rng.normal(size=(dim, dim)))[0]
    b = A @ rng.uniform(-6, 6, dim)
    exact = lsq_linear(A, b, (-5, 5), method="bvls")
    assert exact.active_mask.any()
    settings = {"batch": True, "algorithm": [islands.Polish()], "max_evals": 600 * dim, "seed": seed}
    result = islands.minimize(lambda X: ((X @ A.T - b) ** 2).sum(axis=1), [(-5, 5)] * dim, **settings)
    assert result.fun == pytest.approx(2 * exact.cost, rel=1e-6)


def test_the_polish_solves_a_separable_multimodal_problem_gene_by_gene():
    problem = islands.problems.get("rastrigin", 20, shift=1)
    assert islands.minimize(problem, algorithm=[islands.Polish()], max_evals=10_000, seed=1).fun < 1e-8


@pytest.mark.parametrize("recipe", [islands.AdaptiveGA(), islands.AdaptivePSO()])
def test_a_free_size_shrinks_with_the_budget_and_grows_again_past_it(recipe):
    noise, state = np.random.default_rng(0), started(recipe, 8000)
    sizes = run(recipe, state, lambda X: noise.random(len(X)), 7990)
    assert sizes == sorted(sizes, reverse=True)
    assert sizes[0] >= 40 > 10 == sizes[-1]
    assert max(run(recipe, state, lambda X: noise.random(len(X)), 200)) >= 40


@pytest.mark.parametrize("recipe", [islands.AdaptiveGA(), islands.AdaptivePSO(), islands.Polish(), OLDEST])
def test_a_fixed_size_is_the_size_of_every_batch(recipe):
    assert set(run(recipe, started(recipe, 8000, size=24, fixed=True), ellipsoid, 9000)) == {24}


@pytest.mark.parametrize("recipe", [islands.AdaptiveGA(), islands.AdaptivePSO()])
def test_with_many_variables_a_state_grows_only_as_they_do(recipe):
    state = started(recipe, 10**6, dim=1000)
    assert getattr(state, "model", state).covariance.shape == (1000, 1)


def test_children_replace_the_oldest_members_but_not_the_best():
    state = started(OLDEST, 8000, size=6, fixed=True)
    for costs in ([5, 4, 1, 6, 7, 8], [9, 9, 9, 9, 3, 2]):
        OLDEST.tell(state, children := OLDEST.ask(state).copy(), np.array(costs, dtype=float))
    assert state.costs.tolist() == [5, 3, 1, 2, 7, 8]
    assert state.positions[[1, 3]].tolist() == children[4:].tolist()


def test_under_constraints_a_child_replaces_its_parent():
    assert adapted(OLDEST, constrained=True, noisy=False) == islands.DifferentialEvolution()


@pytest.mark.parametrize("recipe", [islands.DifferentialEvolution(), OLDEST])
@pytest.mark.parametrize("then", [3000, 15_000])
def test_one_course_takes_all_that_is_expected_even_if_that_changes(recipe, then):
    low, noise = np.full(DIM, -5.0), np.random.default_rng(0)
    habitat = islands.Habitat(low, -low, low > 0, 6, False, 10**5, 1, np.empty((0, DIM)), budget_varies=True)
    state, sizes = recipe.start(habitat), []
    for expected, made in ((10_000, 2000), (then, then - 10)):
        recipe.expect(state, expected)
        sizes += run(recipe, state, lambda X: noise.random(len(X)) - state.scalars["spent"], made)
    assert sizes == sorted(sizes, reverse=True)
    assert sizes[0] >= 45 > 6 == sizes[-1]


def test_bad_options_are_refused():
    with pytest.raises(islands.InputError, match="oldest"):
        islands.DifferentialEvolution(replace="old")
    with pytest.raises(islands.InputError, match="local"):
        islands.AdaptivePSO(scope="locl")
    with pytest.raises(islands.InputError, match="population"):
        islands.Polish(population=0)
