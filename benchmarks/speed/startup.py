"""A whole small script in a fresh interpreter, beside the same with SciPy."""

import functools
import os
import subprocess
import sys
import tempfile

from benchmarks.speed.race import race, seconds, table

PROBLEM = "import numpy as np\nfun, bounds = lambda x: np.sum(x * x), [(-5, 5)] * 5\n"
OURS = "import islands\nassert islands.minimize(fun, bounds, max_evals=2000, seed=1).nfev == 2000"
SCIPY = (
    "from scipy.optimize import differential_evolution as de\n"
    "assert de(fun, bounds, popsize=16, maxiter=24, tol=0, polish=False, rng=1).nfev == 2000"
)


def script(smoke: bool) -> None:
    contestants = {"ours": functools.partial(_run, OURS), "scipy": functools.partial(_run, SCIPY)}
    race(contestants, 1)
    own, peer = race(contestants, 1 if smoke else 7).values()
    with tempfile.TemporaryDirectory() as empty:
        cold = "not run" if smoke else _run(OURS, ISLANDS_CACHE=empty)
    table(
        "A whole small script",
        "Seconds to start Python, import, and make 2,000 evaluations of 5 variables with the default.",
        ["Ours", "SciPy's `differential_evolution`", "Times its time", "Our first run after installing"],
        [[own, peer, own / peer, cold]],
    )


def _run(search: str, **variables: str) -> float:
    command = [sys.executable, "-c", PROBLEM + search]
    variables |= {"PYTHONDONTWRITEBYTECODE": ""}  # An installed package has its bytecode, and a clone must write it.
    return seconds(lambda: subprocess.run(command, env=os.environ | variables, check=True))
