"""The problems, each from its own library, behind one interface that keeps every feasible evaluation."""

import numpy as np

SUITES = {
    "ZDT and DTLZ": [*(f"zdt{n}" for n in (1, 2, 3, 4, 6)), *(f"dtlz{n}" for n in range(1, 8))],
    "WFG": [f"wfg{n}" for n in range(1, 10)],
    "bbob-biobj": [f"biobj{n}" for n in range(2, 56, 5)],
    "bbob-biobj, unseen": [f"biobj{n}" for n in (5, 14, 23, 33, 41, 50)],
    "designs": ["bnh", "srn", "tnk", "osy", "truss2d", "welded_beam", "carside"],
}


class Recorded:
    """Call it with a matrix, for the objectives and the constraints (at most 0 where they hold) of each row."""

    def __init__(self, name):
        self.seen, self.count, self.constraints, self.nadir = [], 0, 0, None
        family = name.rstrip("0123456789")
        if family in ("zdt", "dtlz", "wfg"):
            self._from_pygmo(family, int(name[len(family) :]))
        elif family == "biobj":
            self._from_coco(int(name[len(family) :]))
        else:
            self._from_pymoo(name)

    def __call__(self, x):
        values, excess = self._evaluate(np.asarray(x, dtype=float))
        self.count += len(values)
        self.seen.append(values[(excess <= 0).all(axis=1) & np.isfinite(values).all(axis=1)])
        return values, excess

    def _each(self, function):
        self._evaluate = lambda rows: (np.array([function(x) for x in rows]), np.empty((len(rows), 0)))

    def _from_pygmo(self, family, number):
        """WFG has two objectives at odd numbers and three at even ones."""
        import pygmo

        if family == "zdt":
            problem = pygmo.zdt(number, 30 if number < 4 else 10)
        elif family == "dtlz":
            problem = pygmo.dtlz(number, {1: 7, 7: 22}.get(number, 12), 3)
        else:
            problem = pygmo.wfg(number, 24, 3 - number % 2, 4)
        problem = pygmo.problem(problem)
        (self.low, self.high), self.objectives = problem.get_bounds(), problem.get_nobj()
        self._each(problem.fitness)

    def _from_coco(self, number):
        """Instance 1, in 10 variables."""
        import cocoex

        self._suite = cocoex.Suite("bbob-biobj", "instances: 1", f"dimensions: 10 function_indices: {number}")
        problem = self._suite[0]
        self.low, self.high, self.objectives = np.full(10, -5.0), np.full(10, 5.0), 2
        self.nadir = np.array(problem.largest_fvalues_of_interest)
        self._each(problem)

    def _from_pymoo(self, name):
        from pymoo.problems import get_problem

        problem = get_problem(name)
        self.low, self.high, self.objectives = problem.xl, problem.xu, problem.n_obj
        self.constraints = problem.n_ieq_constr

        def evaluate(rows):
            with np.errstate(all="ignore"):
                problem._evaluate(rows, out := {})
            return [np.column_stack(v) if isinstance(v, list) else v.reshape(len(rows), -1) for v in map(out.get, "FG")]

        self._evaluate = evaluate
