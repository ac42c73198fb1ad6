"""Rows are scored together where they can be. Each must come out as it would alone."""

import numpy as np
import pytest
from scipy.optimize import NonlinearConstraint

from islands import Choice, InputError, Integer, Outcome, Real
from islands.evaluation.batch import Batch
from islands.evaluation.constraints import normalise
from islands.evaluation.objective import Objective
from islands.space.space import Space

GENES = np.random.default_rng(0).uniform(-1, 1, (12, 20))
BUFFER = np.empty(2)


def scored(function, constraints=(), genes=GENES, **options):
    objective = Objective(function, Space([(-1, 1)] * 20), constraints=[normalise(c) for c in constraints], **options)
    objective.score(scores := Batch.of(genes), island=0)
    return scores


def reusing(x):
    BUFFER[:] = x[:2]
    return BUFFER


def brittle(x):
    if x[0] > 0.5:
        raise ValueError("too far")
    return x[1]


@pytest.mark.parametrize(
    ("function", "constraints", "excess"),
    [
        (lambda x: x[0], [lambda x: x, lambda x: x[1]], lambda x: [*x, x[1]]),
        (
            lambda x: x[0],
            [NonlinearConstraint(reusing, -0.5, [0.25, 0.5])],
            lambda x: np.fmax(-0.5 - x[:2], x[:2] - [0.25, 0.5]),
        ),
        (lambda x: Outcome(x[0], reusing(x)), [], lambda x: x[:2]),
        (lambda x: Outcome(x[0], x[x > 0.5]), [lambda x: x[3]], lambda x: [x[3], *x[x > 0.5]]),
        (lambda x: Outcome(x[:1], [x[1]]) if x[2] > 0 else x[0], [], lambda x: x[1:2] if x[2] > 0 else []),
    ],
)
def test_values_violations_and_details(function, constraints, excess):
    scores = scored(function, constraints)
    assert scores.scored.all()
    assert scores.values.tolist() == GENES[:, 0].tolist()
    for row, x in enumerate(GENES):
        assert list(scores.details(row)["constraints"]) == list(excess(x))
        assert scores.violations[row] == pytest.approx(np.maximum(excess(x), 0).sum())
        assert scores.violations[row] == scored(function, constraints, x[None]).violations[0]


def test_a_failing_constraint_fails_its_own_row_and_the_rows_before_are_kept():
    failing = (GENES[:, 0] > 0.5).nonzero()[0].tolist()
    scores = scored(lambda x: x[0], [brittle], skip=True)
    assert scores.failures == dict.fromkeys(failing, "ValueError: too far")
    assert np.delete(scores.violations, failing).tolist() == np.delete(GENES[:, 1].clip(0), failing).tolist()

    objective = Objective(lambda x: x[0], Space([(-1, 1)] * 20), constraints=[normalise(brittle)])
    with pytest.raises(ValueError, match="too far") as caught:
        objective.score(scores := Batch.of(GENES), island=0)
    assert caught.value.x.tolist() == GENES[failing[0]].tolist()
    assert scores.scored.tolist() == [row < failing[0] for row in range(12)]


@pytest.mark.parametrize("bad", [True, np.False_, None, "0.5", [True, False]])
def test_one_answer_that_is_no_number_is_refused_among_good_ones(bad):
    with pytest.raises(InputError, match="a constraint must give numbers") as caught:
        scored(lambda x: x[0], [lambda x: bad if x[0] == GENES[5, 0] else x[1]], skip=True)
    assert caught.value.x[0] == GENES[5, 0]


def test_variables_that_are_decoded_together_come_out_as_each_would_alone():
    bit, scale = Integer(0, 1), Real(0.1, 7, log=True)
    bounds = [bit, bit, (2, 2), scale, Choice([1, 5]), Integer(0, 9), (0, 1), Integer(0, 1), scale, Choice([1.0, 5.0])]
    space = Space(bounds, x0=(x0 := [0, 1, 2, 3.0, 5, 4, 0.5, 1, 5.0, 1]))
    genes = np.random.default_rng(0).uniform(space.low, space.high, (20, 9))
    full = np.insert(genes, 2, 2, axis=1)
    expected = [variable.decode(column).tolist() for variable, column in zip(space.variables, full.T, strict=True)]
    assert [column.tolist() for column in space.columns(genes)] == expected
    assert space.batch(genes).T.tolist() == expected
    assert space.batch(space.x0).tolist() == [x0]
