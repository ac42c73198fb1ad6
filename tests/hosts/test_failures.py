"""Objectives that give NaN, raise, hang or kill their worker."""

import os
import subprocess
import time

import numpy as np
import psutil
import pytest

import cluster
import islands

BOX = [(-5, 5)] * 3
SMALL = {"algorithm": islands.PSO(), "n_islands": 2, "population": 8, "seed": 1, "migration": islands.Migration(2)}
ANYWHERE = pytest.mark.parametrize("workers", [0, 2])


def sphere(x):
    return float(x @ x)


def nth_candidate(n, **settings):
    return np.array(islands.minimize(sphere, BOX, keep_evaluations=True, **settings).evaluations["x"][n].as_py())


def first_time(path):
    try:
        path.touch(exist_ok=False)
    except FileExistsError:
        return False
    return True


def is_gone(pid):
    try:
        psutil.Process(pid).wait(5)
    except psutil.NoSuchProcess:
        return True
    except psutil.TimeoutExpired:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    return True


@ANYWHERE
def test_nan_in_half_the_space_is_counted_and_passed_over(workers):
    result = islands.minimize(lambda x: np.nan if x[0] > 0 else sphere(x + 1), BOX, workers=workers, seed=1)
    assert result.success
    assert result.fun < 1e-6
    assert result.n_failures > 0


@ANYWHERE
def test_nan_everywhere_fails_early_and_clearly(workers):
    result = islands.minimize(lambda x: np.nan, BOX, workers=workers, seed=1)
    assert not result.success
    assert result.nfev < 10_000
    assert "NaN" in result.message


class Diverged(Exception):
    def __init__(self, step, reason):
        super().__init__(f"step {step}: {reason}")


@ANYWHERE
@pytest.mark.parametrize("row", [3, 300])
def test_the_objectives_own_exception_arrives_with_its_island_and_input(workers, row):
    fatal = nth_candidate(row, max_evals=400, **SMALL)

    def fragile(x):
        if np.array_equal(x, fatal):
            raise Diverged(3, "too stiff")
        return sphere(x)

    with pytest.raises(Diverged, match="step 3: too stiff") as caught:
        islands.minimize(fragile, BOX, workers=workers, max_evals=400, **SMALL)
    assert caught.value.x.tolist() == fatal.tolist()
    assert f"island {caught.value.island} for x = {fatal.tolist()}" in caught.value.__notes__[0]


@pytest.mark.parametrize("batch", [False, True])
def test_skipped_failures_are_recorded_alike_everywhere(batch, assert_same):
    def fragile(x):
        if np.any(x[..., 0] > 2):
            raise ValueError("too far")
        return (x * x).sum(axis=-1)

    settings = SMALL | {"on_error": "skip", "batch": batch, "max_evals": 400}
    result = islands.minimize(fragile, BOX, **settings)
    failures = result.failures.to_pylist()
    assert len(failures) == result.n_failures > 0
    assert all(row["x"][0] > 2 and row["error"] == "ValueError: too far" for row in failures)
    assert_same(islands.minimize(fragile, BOX, workers=2, **settings), result)


@ANYWHERE
def test_a_flaky_call_is_retried(workers, tmp_path, assert_same):
    def flaky(x):
        if first_time(tmp_path / x.tobytes().hex()):
            x[:] = 0
            raise OSError("licence server busy")
        return sphere(x)

    result = islands.minimize(flaky, BOX, workers=workers, retries=1, max_evals=100, **SMALL)
    assert_same(result, islands.minimize(sphere, BOX, max_evals=100, **SMALL))


@pytest.mark.parametrize("row", [5, 1500])
def test_a_worker_that_dies_once_changes_nothing(row, tmp_path, assert_same):
    settings = SMALL | {"max_evals": 2000}
    fatal = nth_candidate(row, **settings)

    def crashing(x):
        if np.array_equal(x, fatal) and first_time(tmp_path / "died"):
            os._exit(1)
        return sphere(x)

    assert_same(islands.minimize(crashing, BOX, workers=2, **settings), islands.minimize(sphere, BOX, **settings))
    assert (tmp_path / "died").exists()


def test_an_input_that_always_kills_its_worker_is_named():
    settings = SMALL | {"max_evals": 600}
    fatal = nth_candidate(500, **settings)

    def crashing(x):
        return os._exit(1) if np.array_equal(x, fatal) else sphere(x)

    result = islands.minimize(crashing, BOX, workers=2, on_error="skip", **settings)
    assert result.nfev == 600
    assert result.failures["x"].to_pylist() == [fatal.tolist()]


def test_a_hung_call_is_killed_with_its_children_and_retried(tmp_path, assert_same):
    settings = SMALL | {"max_evals": 200}
    fatal = nth_candidate(100, **settings)

    def hanging(x):
        if np.array_equal(x, fatal) and first_time(tmp_path / "hung"):
            child = subprocess.Popen(["sleep", "600"], start_new_session=True)
            (tmp_path / "hung").write_text(f"{os.getpid()} {child.pid}")
            time.sleep(600)
        return sphere(x)

    result = islands.minimize(hanging, BOX, timeout=0.5, retries=1, **settings)
    assert_same(result, islands.minimize(sphere, BOX, **settings))
    assert all(is_gone(int(pid)) for pid in (tmp_path / "hung").read_text().split())


def test_a_call_stuck_in_compiled_code_times_out_too():
    with pytest.raises(TimeoutError, match=r"timeout of 0\.2 s") as caught:
        islands.minimize(lambda x: sum(range(10**12)), BOX, timeout=0.2, x0=[1, 2, 3], **SMALL)
    assert caught.value.x.tolist() == [1, 2, 3]


def test_a_batch_that_times_out_is_split_to_the_row_at_fault():
    def hanging(X):
        time.sleep(600 * np.any(X[:, 0] == 1))
        return (X * X).sum(axis=1)

    settings = SMALL | {"population": 2, "max_evals": 4, "x0": [1, 2, 3]}
    result = islands.minimize(hanging, BOX, batch=True, timeout=0.3, on_error="skip", workers=2, **settings)
    assert result.failures["x"].to_pylist() == [[1, 2, 3]]


def test_an_error_in_setup_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        islands.minimize(sphere, BOX, workers=2, setup=lambda: 1 / 0)


def test_a_resource_that_no_node_has_is_refused():
    with pytest.raises(cluster.ClusterError, match="needs 64 GPU"):
        islands.minimize(sphere, BOX, workers=1, resources={"GPU": 64})


def test_many_small_runs_leak_nothing():
    def census():
        me = psutil.Process()
        return {child.pid for child in me.children(recursive=True)}, me.num_fds()

    islands.minimize(sphere, BOX, workers=2, max_evals=50)
    processes, handles = census()
    for run in range(30):
        if run % 3:
            islands.minimize(sphere, BOX, workers=2, max_evals=50)
        else:
            with pytest.raises(ZeroDivisionError):
                islands.minimize(lambda x: 1 / 0, BOX, workers=2)
    assert len(census()[0]) <= len(processes) + 1
    assert census()[1] <= handles + 4
