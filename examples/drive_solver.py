"""Drive a solver from a template, through its crashes, a stop and a resume.   python examples/drive_solver.py"""

import sys
import tempfile
from pathlib import Path

import islands

HERE = Path(__file__).parent / "solver"


def read(folder):
    listing = {name: float(number) for name, number in map(str.split, (folder / "beam.out").read_text().splitlines())}
    limits = [listing["stress"] / 200 - 1, listing["deflection"] / 5 - 1, listing["slenderness"] / 4 - 1]
    return islands.Outcome(listing["mass"], constraints=limits, info=listing)


solver = islands.Program([sys.executable, "-S", HERE / "beam.py", "beam.in"], templates=[HERE / "beam.in"], read=read)
space = {"width": islands.Real(5, 60), "height": islands.Real(20, 150)}
out = Path(tempfile.mkdtemp(prefix="beam-", dir="."))
settings = {"max_evals": 80, "on_error": "skip", "keep_evaluations": True, "seed": 1}

# The callback stands in for Ctrl-C, or for a batch job's time limit.
stopped = islands.minimize(solver, space, out=out, callback=lambda so_far: so_far.nfev >= 30, **settings)
print(f"stopped after {stopped.nfev} calls, at {stopped.fun:.2f} kg")

result = islands.resume(out, solver, callback=None)
print(f"resumed up to {result.nfev} calls: {result.fun:.2f} kg, with {result.x}")
print(f"{result.n_failures} calls crashed. The first:\n{result.failures['error'][0]}")
print(f"See each call with: islands report {out}")
