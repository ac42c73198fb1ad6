"""A study that is run again keeps exactly the runs whose problem and setting are still the same."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import islands
from islands.study import Study, load

SMALL = {"algorithm": "PSO", "n_islands": 2, "population": 6, "max_evals": 120}


def study(name, folder=".", settings=None, **more):
    return Study(
        [{"name": name, "bounds": [(-2, 2)] * 2} | more], settings=SMALL | (settings or {}), seeds=2, folder=folder
    )


@pytest.mark.parametrize("workers", [0, 2])
def test_a_constant_in_a_folder_counts(tmp_path, workers):
    def reads(x, folder):
        return x @ x + float(Path(folder, "k").read_text())

    (data := tmp_path / "data").mkdir()
    for constant, new_runs in ((0, 2), (0, 0), (5, 2), (5, 0), (0, 0)):
        (data / "k").write_text(str(constant))
        results = study(reads, args=[str(data)]).run(tmp_path / "out", workers=workers)
        assert results.new_runs == new_runs and round(results.runs["value"][0].as_py()) == constant


def test_a_constraint_that_changes_out_of_sight_counts(tmp_path, monkeypatch):
    limited = Study(
        ["sphere(dim=2)"], settings=SMALL | {"constraints": [lambda x: float(os.getenv("LOW")) - x[0]]}, seeds=1
    )
    for low, new_runs in (("1", 1), ("1", 0), ("2", 1)):
        monkeypatch.setenv("LOW", low)
        assert limited.run(tmp_path).new_runs == new_runs


def test_a_file_edited_within_one_process_counts_but_its_comments_do_not(tmp_path):
    (file := tmp_path / "m.py").write_text("K = 0\ndef f(x): return x @ x + K")
    (stated := study("m.py:f", tmp_path)).run(tmp_path / "out")
    file.write_text("K = 5\ndef f(x): return x @ x + K")
    assert min(stated.run(tmp_path / "out").runs["value"].to_pylist()) >= 5
    file.write_text("# Five.\nK = 5\nOTHER = 1\ndef f(x): return x @ x + K")
    assert study("m.py:f", tmp_path).run(tmp_path / "out").new_runs == 0


def test_a_file_edited_during_a_study_does_not_mix_its_runs(tmp_path):
    source = (
        "import pathlib\ndef g(x):\n    (me := pathlib.Path(__file__)).write_text('def g(x): return 1')\n    return 0"
    )
    (tmp_path / "limits.py").write_text(source)
    results = study(lambda x: x @ x, tmp_path, constraints=["limits.py:g"]).run()
    assert results.runs["violation"].to_pylist() == [0, 0]


def test_an_edited_recipe_counts(tmp_path):
    for inertia, new_runs in ((0.5, 2), (0.5, 0), (0.6, 2)):
        (tmp_path / "swarm.py").write_text(f"import islands\nmine = islands.PSO(inertia={inertia})")
        assert study(sum, tmp_path, {"algorithm": "swarm.py:mine"}).run(tmp_path / "out").new_runs == new_runs


def test_a_noisy_problem_keeps_its_runs(tmp_path):
    noisy = study(lambda x: x @ x + np.random.default_rng().random())
    assert [noisy.run(tmp_path).new_runs for _ in range(2)] == [2, 0]


def test_a_study_of_format_1_can_be_run_again(tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "fixtures" / "study-1", tmp_path / "study")
    study(sum).run(folder)
    assert len(load(folder).runs) == 2


def test_a_mixed_space_keeps_its_runs(tmp_path):
    space = {"a": islands.Real(1e-3, 7.3, log=True), "n": islands.Integer(1, 4), "z": (1, 1)}
    for choices in ([1, 2], [np.ones(2), np.zeros(2)]):
        mixed = study(lambda p: p["n"] - p["a"] + np.sum(p["c"]), bounds=space | {"c": islands.Choice(choices)})
        assert [mixed.run(tmp_path).new_runs for _ in range(2)] == [2, 0]


def test_an_edit_to_any_of_our_source_counts(tmp_path):
    shutil.copytree(Path(islands.__file__).parent, tmp_path / "islands")
    code = (
        f"from islands.study import Study; print(Study(['sphere(dim=2)'], None, {SMALL}, seeds=1).run('out').new_runs)"
    )
    for edit in ("", "EDITED = 1\n"):
        with (tmp_path / "islands" / "run" / "search.py").open("a") as file:
            file.write(edit)
        assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path).strip() == b"1"
