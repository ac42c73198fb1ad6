"""Experiments from TOML files: the two that ship, cut down and on a small table, and a user's own."""

from pathlib import Path

import pytest

from islands.neural.experiment import Experiment
from islands.neural.fitting import Trainer
from islands.study import load

RUNS = Path(__file__).parents[2] / "runs"
OWN = """
data = "table.csv"
seeds = 2
per_class = 15
polish = false
max_evals = 3000
target = 0.2
[trainers]
gradient = { algorithm = "backprop(epochs=100)" }
starved = { max_evals = 20, model = "matrix(limit=0.01)" }
whole = { without = ["target"] }
evolved = {}
"""


@pytest.mark.parametrize("name", ["thesis", "paper"])
def test_every_shipped_trainer_is_valid(name, rows, save):
    save(rows)
    trainers = Experiment.read(RUNS / f"{name}.toml", {"data": str(Path("table.csv").absolute())}).trainers
    assert len({repr(Trainer.of(options)) for options in trainers.values()}) == len(trainers) > 8


def test_an_experiment_gives_each_trainer_its_own_settings(command, rows, save):
    save(rows)
    Path("mine.toml").write_text(OWN)
    results = command("train mine.toml --json").json["results"]
    fits = {row["trainer"]: row["fits"][0] for row in results}
    assert [row["seed"] for row in results] == [1, 2] * 4
    assert [fit["reached"] for fit in fits.values()] == [None, False, None, True]
    assert [fit["nfev"] for fit in fits.values()][:3] == [0, 20, 3000]
    assert fits["evolved"]["loss"] <= 0.2
    assert "| 2 of 2 |" in command("train mine.toml").out.splitlines()[-1]


def test_an_experiment_is_a_study_with_a_folder_and_a_report(command, rows, save):
    save(rows)
    Path("mine.toml").write_text(OWN)
    first = command("train mine.toml --json --out kept").json["results"]
    assert load("kept").runs["value"].to_pylist() == [row["score"] for row in first]
    assert "median accuracy" in Path("kept/report.html").read_text(encoding="utf-8")
    assert command("study mine.toml --json --workers 0 --out kept --no-report").json["new_runs"] == 0
    save(rows[:-1])
    assert command("study mine.toml --json --dry-run --out kept").json["new_runs"] == 8


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("seeds", "sedes", "did you mean 'seeds'"),
        ("model", "modle", "trainer 'starved': unknown key 'modle'"),
        ('"table.csv"', "3", "needs data"),
        ("15", "50", "more rows than that"),
    ],
)
def test_a_fault_in_the_file_is_named(old, new, cause, command, rows, save):
    save(rows)
    Path("mine.toml").write_text(OWN.replace(old, new))
    refused = command("train mine.toml")
    assert (refused.code, cause in refused.err) == (2, True)
