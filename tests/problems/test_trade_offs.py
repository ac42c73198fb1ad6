"""The ZDT and DTLZ problems."""

import moocore
import numpy as np
import pytest

from islands import InputError, problems

# At x = (0.9, 0.7, 0.4, 0.2, 0.1), as pymoo 0.6 gives them.
VALUES = {
    "zdt1": [0.9, 2.217385191],
    "zdt2": [0.9, 3.954819277],
    "zdt3": [0.9, 2.217385191],
    "zdt4": [0.9, 44.8787098],
    "zdt6": [0.9797801552, 7.801274288],
    "dtlz1": [8.505, 3.645, 1.35],
    "dtlz2": [0.08948489881, 0.1756240025, 1.244487309],
    "dtlz3": [1.917533546, 3.763371482, 26.6675852],
    "dtlz4": [1.259999999, 6.401686808e-16, 5.257041022e-05],
    "dtlz5": [0.1300543047, 0.148112171, 1.244487309],
    "dtlz6": [0.2954438402, 0.471729876, 3.514305435],
    "dtlz7": [0.9, 0.7, 9.755572809],
}


@pytest.mark.parametrize("name", problems.TRADE_OFFS)
def test_values_are_the_published_ones(name):
    assert problems.get(name, 5)([0.9, 0.7, 0.4, 0.2, 0.1]) == pytest.approx(VALUES[name], rel=1e-8)


@pytest.mark.parametrize("name", problems.TRADE_OFFS)
def test_the_front_spans_from_ideal_to_nadir(name):
    problem, line = problems.get(name, 6), np.linspace(0, 1, 10_001 if name.startswith("zdt") else 201)
    free = np.stack(np.meshgrid(*[line] * (problem.objectives - 1)), axis=-1).reshape(-1, problem.objectives - 1)
    rest = 0.5 if name.startswith("dtlz") and name < "dtlz6" else 0.0
    front = moocore.filter_dominated(problem(np.column_stack([free, np.full((len(free), 6 - free.shape[1]), rest)])))
    assert front.min(axis=0) == pytest.approx(problem.ideal, abs=2e-3)
    assert front.max(axis=0) == pytest.approx(problem.nadir, abs=2e-3)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("zdt1", {"objectives": 3}, "has 2"),
        ("dtlz2", {"objectives": 6}, "at least 6"),
        ("zdt1", {"shift": 1}, "no shift"),
    ],
)
def test_impossible_problems_are_refused(name, options, message):
    with pytest.raises(InputError, match=message):
        problems.get(name, 5, **options)
