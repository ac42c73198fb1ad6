"""The compiled passes against plain NumPy in double precision, and the encodings."""

import itertools
import pickle

import numpy as np
import pytest
from scipy.special import log_softmax, softmax

from islands import InputError
from islands.neural import Backprop, Matrix, Perceptron, TrainingProblem, WangMendel
from islands.neural.descent import polish

MODELS = [Perceptron((5,)), Perceptron((7, 1, 4)), Matrix(), WangMendel(3)]


def make(model, classifies=True, n=150, **options):
    random = np.random.default_rng(0)
    inputs = random.normal(size=(n, 4))
    targets = np.eye(3)[inputs[:, :3].argmax(axis=1)] if classifies else np.sin(inputs[:, :1])
    return TrainingProblem(inputs, targets, classifies, model, **options), inputs, targets


def plain_loss(problem, inputs, targets, weights):
    sizes = problem.wiring.sizes
    if problem.model.fuzzy:
        n, rules, _ = sizes
        centres, sharpness = weights[: 2 * n * rules].reshape(2, n, rules)
        log_firing = -(((inputs[:, :, None] - centres) * sharpness) ** 2).sum(axis=1)
        outputs, links = softmax(log_firing, axis=1) @ weights[2 * n * rules :].reshape(rules, -1), [sharpness]
    else:
        values, links = inputs, []
        for n, m in itertools.pairwise(sizes):
            matrix, weights = weights[: (n + 1) * m].reshape(n + 1, m), weights[(n + 1) * m :]
            outputs = values @ matrix[:-1] + matrix[-1]
            values, links = np.tanh(outputs), [*links, matrix[:-1]]
    errors = -log_softmax(outputs, axis=1) * targets if problem.classifies else (outputs - targets) ** 2 / 2
    return (errors.sum() + problem.decay / 2 * sum((each**2).sum() for each in links)) / len(inputs)


@pytest.mark.parametrize("classifies", [True, False])
@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("n", [1, 64, 150])
def test_losses_match_numpy_for_small_and_huge_weights(model, classifies, n):
    problem, inputs, targets = make(model, classifies, n, decay=0.5)
    population = np.random.default_rng(1).normal(size=(3, len(problem.wiring.owner))) * [[0.1], [1], [20]]
    expected = [plain_loss(problem, inputs, targets, weights) for weights in population]
    np.testing.assert_allclose(problem.losses(population), expected, rtol=5e-5)


@pytest.mark.parametrize("classifies", [True, False])
@pytest.mark.parametrize("model", MODELS)
def test_gradients_match_finite_differences(model, classifies):
    problem, inputs, targets = make(model, classifies, decay=0.5)
    weights = np.random.default_rng(1).normal(0, 0.7, len(problem.wiring.owner))
    ahead, behind = (
        np.array([plain_loss(problem, inputs, targets, weights + step) for step in size * np.eye(len(weights))])
        for size in (1e-6, -1e-6)
    )
    value, slope = problem.gradient(weights)
    np.testing.assert_allclose(slope, (ahead - behind) / 2e-6, atol=1e-5)
    assert value == pytest.approx(plain_loss(problem, inputs, targets, weights), rel=1e-5)
    by_block = [problem.gradient(weights, block)[1] for block in range(3)]
    np.testing.assert_allclose(np.mean(by_block, axis=0), slope, atol=1e-12)


@pytest.mark.parametrize("model", MODELS)
def test_a_value_depends_neither_on_its_batch_nor_on_pickling(model):
    problem = make(model, genes="node", switches=True, decay=0.5)[0]
    genes = np.random.default_rng(1).uniform(problem.encoding.low, problem.encoding.high, (9, len(problem.bounds)))
    copy = pickle.loads(pickle.dumps(problem))
    assert problem(genes).tolist() == [copy(row[None])[0] for row in genes]


def test_genes_by_connection_go_input_after_input_and_by_node_unit_after_unit():
    by_connection, by_node = (make(Matrix(), genes=genes)[0].encoding for genes in ("connection", "node"))
    genes = np.arange(15.0)[None]
    assert by_connection.weights(genes).reshape(5, 3)[0].tolist() == [0, 1, 2]
    assert by_node.weights(genes).reshape(5, 3)[:, 0].tolist() == [0, 1, 2, 3, 4]
    assert by_node.groups.tolist() == [5, 5, 5]


def test_a_connections_switch_follows_its_weight():
    encoding = make(Matrix(), switches=True)[0].encoding
    genes = np.ones(12 * 2 + 3)
    genes[3] = -0.5
    assert np.flatnonzero(encoding.weights(genes[None])[0] == 0).tolist() == [1]
    assert np.flatnonzero(~encoding.in_use(genes)).tolist() == [1]


@pytest.mark.parametrize(
    ("whole", "smaller", "run"), [(Perceptron(3), Perceptron(2), 6), (WangMendel(3), WangMendel(2), 12)]
)
def test_a_node_that_is_switched_off_is_as_if_absent(whole, smaller, run):
    problem, lesser = make(whole, genes="node", switches=True, decay=1.0)[0], make(smaller, decay=1.0)[0]
    genes = np.random.default_rng(1).uniform(0.1, 1, len(problem.bounds))
    genes[run - 1] = -1
    left = problem.encoding.weights(genes[None])[:, problem.encoding.in_use(genes)]
    assert problem(genes[None]) == pytest.approx(lesser.losses(left), rel=1e-6)


def test_the_papers_matrix_has_a_gene_for_each_input_and_class():
    assert make(Matrix(bias=False, limit=0.5))[0].bounds == [(-0.5, 0.5)] * 12


def test_polish_finds_the_least_squares_line_and_leaves_fixed_weights():
    problem, inputs, targets = make(Matrix(), classifies=False)
    free = np.array([True, True, False, True, True])
    weights, _ = polish(problem, np.zeros(5), free, 100)
    exact = np.linalg.lstsq(np.column_stack([inputs, np.ones(150)])[:, free], targets[:, 0])[0]
    np.testing.assert_allclose(weights[free], exact, atol=1e-3)
    assert weights[2] == 0


@pytest.mark.parametrize("model", [Perceptron(), WangMendel()])
def test_backprop_learns_and_momentum_speeds_it(model):
    problem = make(model)[0]
    slow, quick = (
        problem.gradient(Backprop(momentum=momentum, epochs=100).train(problem, np.random.default_rng(0)))[0]
        for momentum in (0, 0.9)
    )
    assert quick < min(0.2, slow / 2)


def test_a_network_past_the_limit_is_refused():
    with pytest.raises(InputError, match="limit is 100,000"):
        make(Perceptron((10**9,)))
