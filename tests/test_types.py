"""What a type checker sees of the public names."""

import subprocess
import sys
from pathlib import Path

from islands.settings import FIELDS, Keywords

SCRIPT = """
import islands
result = islands.minimize(sum, [(0, 1)], max_evals=1e4, algorithm=islands.PSO(inertia=0.5))
reveal_type(result.nfev)
islands.minimize(sum, [(0, 1)], max_eval=5)
"""


def test_every_setting_has_a_type():
    assert {*Keywords.__annotations__, "args"} == set(FIELDS)


def test_mypy_knows_the_result_and_flags_a_misspelt_keyword():
    command = [sys.executable, "-m", "mypy", "--config-file=", "--follow-imports=silent", "-c", SCRIPT]
    said = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True).stdout
    lines = [line for line in said.splitlines() if line.startswith("<string>")]
    assert said.count("error:") == 1 and 'int"' in lines[0] and 'Unexpected keyword argument "max_eval"' in lines[1]
