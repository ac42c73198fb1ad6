"""Runs and checkpoints of every released format must open whole. Never write these fixtures again: migrate."""

import json
import shutil
from pathlib import Path

import pytest

import islands
from islands.algorithms import state
from islands.algorithms.presets import PRESETS
from islands.record.folder import Folder
from islands.record.tables import NAMES
from islands.run.search import Search
from islands.settings import Settings

FOLDERS = sorted(Path(__file__).parents[1].glob("fixtures/runs-*/*/"))


def design(x):
    if x["kind"] == "broken":
        raise ValueError("no such part")
    return islands.Outcome(x["rate"] + x["count"], [3 - x["count"]], {"kind": x["kind"]})


def sphere(x):
    return float(x @ x)


OBJECTIVES = {
    "finished": design,
    "constrained": lambda x: islands.Outcome(x @ x, [1 - x[0] * x[1]]),
    "discrete": lambda x: sum(abs(item - place) for place, item in enumerate(x["order"])) + x["use"].sum(),
    "front": lambda x: (x @ x, (x - 1) @ (x - 1)),
}


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: f"{folder.parent.name}/{folder.name}")
def test_a_released_run_loads_and_goes_on(folder, tmp_path):
    expected = json.loads((folder.parent / "expected.json").read_text())[folder.name]
    before = islands.load(shutil.copytree(folder, tmp_path / "run"))
    assert [before.summary()[name] for name in ("x", "fun", "nfev", "stop")] == expected["result"]
    assert [len(getattr(before, name)) for name in NAMES] == expected["rows"]

    limit = 40 if folder.name == "costly" else 4000
    after = islands.resume(tmp_path / "run", OBJECTIVES.get(folder.name, sphere), max_evals=limit)
    assert after.nfev == limit
    assert after.hypervolume > before.hypervolume if folder.name == "front" else after.fun < before.fun
    for name in ("migrations", "improvements"):
        assert {*map(str, getattr(before, name).to_pylist())} <= {*map(str, getattr(after, name).to_pylist())}


def test_there_are_released_runs():
    assert {folder.name for folder in FOLDERS} >= {"finished", "interrupted-portfolio", "interrupted-textbook"}


def test_a_recipe_whose_state_has_changed_goes_on_from_its_members(tmp_path):
    folder = Folder(shutil.copytree(FOLDERS[0].parent / "recipe-CMAES", tmp_path / "run"))
    run = folder.read_run()
    checkpoint, settings = folder.read_checkpoint(run), Settings.of(run["settings"])
    restored = Search(sphere, run["problem"]["bounds"], 1.0, settings, run).start(checkpoint)
    for island, stored in zip(restored, checkpoint["islands"], strict=True):
        assert not state.fits(island.population.state, stored["state"])
        assert sorted(island.population.recipe.members(island.population.state)[1]) == sorted(stored["members"][1])


def test_a_stored_run_keeps_its_islands_when_its_preset_changes(tmp_path, monkeypatch, assert_same):
    settings = {"max_evals": 3000, "seed": 1}
    undisturbed = islands.minimize(sphere, [(-5, 5)] * 3, **settings)
    islands.minimize(sphere, [(-5, 5)] * 3, out=tmp_path, callback=lambda result: result.epochs == 4, **settings)
    monkeypatch.setitem(PRESETS, "hgapso", PRESETS["ga"])
    assert_same(islands.resume(tmp_path, sphere), undisturbed)
