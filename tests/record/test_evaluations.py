"""The record of every call: its constraints, and its info of whatever keys and types."""

import random
import shutil
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import islands
from islands.record.info import info_column
from islands.record.tables import joined

KEPT = {"keep_evaluations": True, "seed": 1, "algorithm": "PSO", "n_islands": 2, "population": 4}


def simulate(x):
    if x[0] > 0.7:
        raise ValueError("diverged")
    info = {"mass": x[0], "steps": 3} | ({"warning": "coarse", "steps": "many"} if abs(x[0] - 0.4) < 0.003 else {})
    return islands.Outcome(abs(x[0] - 0.4), [x[1] - 0.5, -1][: 1 + (x[1] > 0.3)], info)


def test_each_row_has_its_own_constraints_and_info():
    result = islands.minimize(
        simulate, [(0, 1)] * 2, constraints=lambda x: x[0] - 2, on_error="skip", max_evals=100, **KEPT
    )
    rows = result.evaluations.to_pylist()
    for row in rows:
        a, b = row["x"]
        assert row["constraints"] == [a - 2, *([] if a > 0.7 else [b - 0.5, -1][: 1 + (b > 0.3)])]
        assert row["info"]["mass"] == (None if a > 0.7 else a)
    assert {len(row["constraints"]) for row in rows} == {1, 2, 3}


def test_a_resumed_runs_table_is_that_of_one_run(tmp_path):
    given = {"on_error": "skip", "max_evals": 600, "migration": islands.Migration(interval=1), **KEPT}
    whole = islands.minimize(simulate, [(0, 1)] * 2, **given).evaluations
    early = islands.minimize(simulate, [(0, 1)] * 2, out=tmp_path, callback=lambda so_far: True, **given)
    assert early.evaluations["info"].type != whole["info"].type
    islands.resume(tmp_path, simulate, callback=None)
    assert islands.load(tmp_path).evaluations["info"].equals(whole["info"])


def test_info_is_the_same_wherever_its_rows_were_split(tmp_path):
    values = [None, True, 3, 2.0, 0.5, np.inf, 10**30, "a", "\udc80", [1, 2], [], np.ones(2), {"k": [1]}, np.float32(1)]
    for seed in range(200):
        draw = random.Random(seed)
        pools = {key: draw.sample(values, 2) for key in ("a", 1, "\udc80")}
        infos = [{key: draw.choice(pool) for key, pool in pools.items() if draw.random() < 0.4} for _ in range(6)]
        cut = draw.randrange(7)
        first, second = (pa.table({"info": info_column(part)}) for part in (infos[:cut], infos[cut:]))
        pq.write_table(first, tmp_path / "part")
        assert joined(pq.ParquetFile(tmp_path / "part").read(), second).equals(pa.table({"info": info_column(infos)}))


def test_rows_of_format_1_go_on_with_nulls_in_the_new_columns(tmp_path):
    run = shutil.copytree(Path(__file__).parents[1] / "fixtures/runs-1/asynchronous", tmp_path / "run")
    before = islands.load(run)
    after = islands.resume(run, lambda x: islands.Outcome(x @ x, info={"n": 1}), max_evals=before.nfev + 300)
    assert len(after.evaluations) == after.nfev
    assert islands.load(run).evaluations["info"].to_pylist()[:: after.nfev - 1] == [{"n": None}, {"n": 1}]
