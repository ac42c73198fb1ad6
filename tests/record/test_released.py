"""Runs and checkpoints of every released format must open whole. Never write these fixtures again: migrate."""

import json
import shutil
from pathlib import Path

import pytest

import islands
from islands.record.tables import NAMES

FOLDERS = sorted(Path(__file__).parents[1].glob("fixtures/runs-*/*/"))


def design(x):
    if x["kind"] == "broken":
        raise ValueError("no such part")
    return islands.Outcome(x["rate"] + x["count"], [3 - x["count"]], {"kind": x["kind"]})


def sphere(x):
    return float(x @ x)


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: f"{folder.parent.name}/{folder.name}")
def test_a_released_run_loads_and_goes_on(folder, tmp_path):
    expected = json.loads((folder.parent / "expected.json").read_text())[folder.name]
    before = islands.load(shutil.copytree(folder, tmp_path / "run"))
    assert [before.summary()[name] for name in ("x", "fun", "nfev", "stop")] == expected["result"]
    assert [len(getattr(before, name)) for name in NAMES] == expected["rows"]

    after = islands.resume(tmp_path / "run", design if folder.name == "finished" else sphere, max_evals=4000)
    assert after.nfev == 4000
    assert after.fun < before.fun
    assert after.migrations[:20].equals(before.migrations[:20])


def test_there_are_released_runs():
    assert {folder.name for folder in FOLDERS} >= {"finished", "interrupted-portfolio", "interrupted-textbook"}
