"""The kernel cache, seen from fresh processes."""

import ctypes
import importlib
import os
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numba
import numpy as np
import pytest

from islands.compiling import cache, cache_key, jit
from islands.compiling.states import packed
from islands.evaluation.ranking import rank

CALLEE = """
import numpy as np
from islands.compiling.jit import kernel
STEP, TABLE = 1, np.array([0])

@kernel
def step(x):
    return x + STEP + TABLE[np.argmin(TABLE)]
"""
CALLER = """
import callee
from islands.compiling.jit import kernel

@kernel
def twice(x):
    return 2 * callee.step(x)

def scaled(factor):
    return kernel(lambda x: x * factor)
"""
MAIN = """
import sys, caller
from islands.compiling import cache
compiled = []
cache.on_compile.append(lambda: compiled.append(1))
print({call}, len(compiled), "scipy.linalg" in sys.modules)
"""


@pytest.fixture
def project(tmp_path):
    (folder := tmp_path / "code").mkdir()
    (folder / "callee.py").write_text(CALLEE)
    (folder / "caller.py").write_text(CALLER)
    return folder


def run(project, call="caller.twice(1)", **variables):
    """What the call gave, how many kernels were compiled, and whether the compiler's imports were loaded."""
    variables = os.environ | {"ISLANDS_CACHE": str(project.parent / "cache")} | variables
    command = [sys.executable, "-B", "-c", MAIN.format(call=call)]
    return subprocess.run(
        command, cwd=project, env=variables, check=True, capture_output=True, text=True
    ).stdout.split()


def test_a_read_only_install_loads_from_the_cache_and_survives_damage_and_edits(project):
    project.chmod(0o555)
    assert run(project)[:2] == ["4", "1"]
    assert run(project) == ["4", "0", "False"]
    assert sorted(path.name for path in project.iterdir()) == ["callee.py", "caller.py"]
    project.chmod(0o755)

    [twice] = (project.parent / "cache/kernels").iterdir()
    content = bytearray(twice.read_bytes())
    content[500] ^= 0xFF
    twice.write_bytes(content)
    assert run(project)[:2] == ["4", "1"]
    twice.write_bytes(b"")
    assert run(project)[:2] == ["4", "1"]
    assert run(project)[:2] == ["4", "0"]

    (project / "callee.py").write_text(CALLEE.replace("x + STEP", "x - STEP"))
    assert run(project)[:2] == ["0", "1"]


def test_an_edit_to_how_kernels_are_vectorised_compiles_them_again(project):
    shutil.copytree(Path(jit.__file__).parents[1], project / "islands")
    assert run(project)[:2] == ["4", "1"]
    vectors = project / "islands" / "compiling" / "pipelines.py"
    vectors.write_text(vectors.read_text().replace('"512"', '"256"'))
    assert run(project)[:2] == ["4", "1"]


def test_with_nowhere_to_write_kernels_still_run(project):
    assert run(project, ISLANDS_CACHE=str(project / "callee.py" / "cache"))[:2] == ["4", "1"]


def test_closures_that_two_processes_cached_stay_apart_in_a_third(project):
    run(project, "caller.scaled(2)(1)")
    run(project, "caller.scaled(3)(1)")
    assert run(project, "caller.scaled(2)(1), caller.scaled(3)(1)")[:3] == ["2", "3", "0"]


@pytest.mark.parametrize(
    ("old", "new", "same"),
    [
        ("= 1,", "= 2,", False),
        ("[0])", "[5])", False),
        ("@kernel", "@kernel(reorder=True)", False),
        ("@kernel", "UNUSED = 3\n# A comment.\n@kernel", True),
    ],
)
def test_the_digest_follows_what_a_callee_is_made_from(project, monkeypatch, old, new, same):
    monkeypatch.syspath_prepend(project)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    digests = []
    for source in (CALLEE, CALLEE.replace(old, new)):
        (project / "callee.py").write_text(source)
        digests.append(cache_key.digest(importlib.import_module("caller").twice.py_func))
        del sys.modules["caller"], sys.modules["callee"]
    assert (digests[0] == digests[1]) == same


def test_the_digest_tells_the_order_of_a_states_fields():
    states = [NamedTuple("State", [(name, float) for name in names])(1.0, 2.0) for names in ("ab", "ba")]
    assert len({cache_key.digest(lambda state: state.a, numba.typeof(state)) for state in states}) == 2


def test_a_scripts_own_kernel_runs_and_is_not_stored(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "FOLDER", tmp_path)
    script = {"__name__": "__main__"}
    exec("def first(x): return x[0]", script)
    assert jit.kernel(script["first"])(np.array([7.0])) == 7
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(platform.machine() != "x86_64", reason="compiles for an Intel CPU")
def test_kernels_use_wide_vectors_and_the_users_functions_are_left_alone(project):
    (project / "caller.py").write_text("""
import numba
from islands.compiling.jit import kernel

def double(x):
    for j in range(len(x)):
        x[j] *= 2

def is_wide(compiled):
    compiled.compile("(float64[::1],)")
    return "zmm" in compiled.inspect_asm(compiled.signatures[0])

ours, theirs = is_wide(kernel(double)), is_wide(numba.njit(double))
""")
    intel = {"NUMBA_CPU_NAME": "skylake-avx512", "NUMBA_CPU_FEATURES": ""}
    assert run(project, "caller.ours, caller.theirs", **intel)[:2] == ["True", "False"]


def test_a_kernel_calls_its_own_copy_of_a_callee_whichever_a_process_loaded_first(tmp_path, monkeypatch):
    @jit.kernel(allocates=False)
    def caller(costs, order):
        rank(costs, order)
        rank(costs[1:], order[1:])

    monkeypatch.setattr(cache, "FOLDER", tmp_path)
    caller(np.ones(3), np.zeros(2, dtype=np.int64))
    linkages = re.findall(r"^define (\w+) .*@_ZN7islands", caller.inspect_llvm(caller.signatures[0]), re.MULTILINE)
    assert set(linkages) == {"private"}


class Inner(NamedTuple):
    pair: tuple
    table: np.ndarray


class Outer(NamedTuple):
    nothing: None
    is_on: bool
    inner: Inner
    column: np.ndarray
    weight: float
    count: int


def test_a_function_reads_and_writes_a_packed_state_as_it_would_the_tuple():
    def change(state):
        (first, second), table = state.inner.pair, state.inner.table
        for i in range(state.count * state.is_on):
            table[i, -1] += state.weight * state.column[i] + first[i] * second
        return table.size

    def fresh():
        return Outer(None, True, Inner((np.arange(3), -2.5), np.ones((3, 2))), np.eye(3)[:, 1], -0.125, 3)

    state, expected = fresh(), fresh()
    kind, words = packed(state)
    function = jit.CFunction(change, numba.int64(kind))
    assert ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p)(function.address)(words.ctypes.data) == change(expected)
    assert state.inner.table.tolist() == expected.inner.table.tolist() == [[1, 1], [1, -1.625], [1, -4]]


@pytest.mark.parametrize(
    ("python", "cpus", "compiled_here"),
    [("sys.executable", "2", "1"), ("'/bin/false'", "2", "2"), ("sys.executable", "1", "2")],
    ids=["a spare core", "its process fails", "none is allotted"],
)
def test_a_spare_core_compiles_ahead_or_else_we_do(project, python, cpus, compiled_here):
    (project / "caller.py").write_text(f"""
import sys, numba
from islands.compiling.ahead import compiling_ahead
from islands.compiling.jit import CFunction

one, two = CFunction(lambda: 1, numba.int64()), CFunction(lambda: 2, numba.int64())

def second():
    return two.address

def both():
    sys.executable = {python}
    with compiling_ahead({{one.path: None, two.path: second}}):
        return one.address != two.address
""")
    assert run(project, "caller.both()", NUMBA_NUM_THREADS="2", SLURM_CPUS_PER_TASK=cpus)[:2] == ["True", compiled_here]
