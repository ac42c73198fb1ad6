"""`islands train` and `islands predict`, and the same from Python."""

import csv
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import islands
from islands.neural import validation
from islands.neural.examples import load_examples
from islands.neural.fitting import Trainer
from islands.tables.columns import Column

QUICK = "--max-evals 500 --decay 0.1 --seed 1"
FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture
def model(command, rows, save):
    assert command(f"train {save(rows)} --folds 0 {QUICK}").code == 0
    return "table.model.json"


def test_training_reports_unseen_rows_and_never_overwrites_a_model(command, rows, save):
    first = command(f"train {save(rows)} --seed 1 --max-evals 500 --json").json
    assert first["accuracy"] == np.trace(first["confusion"]) / 60 > 0.9
    assert (first["classes"], first["nfev"]) == (["short", "tall"], 6 * 500)
    second = command("train table.csv --seed 1 --max-evals 500")
    assert "true \\ predicted  short  tall" in second.out
    assert Path("table.model.json").read_bytes() == Path("table-2.model.json").read_bytes()
    assert "exists" in command("train table.csv --out table.model.json").err


def test_random_labels_score_no_better_than_chance(rows, save):
    labels = np.random.default_rng(1).permutation([row[4] for row in rows[1:]])
    data = save([rows[0], *([*row[:4], label] for row, label in zip(rows[1:], labels, strict=True))])
    training = islands.neural.train(data, seed=1, max_evals=500, decay=0.001)
    assert (training.network.predict(data) == labels).mean() > 0.95
    assert training.scores["accuracy"] < 0.75


@pytest.mark.parametrize(
    "flags",
    [
        "--model matrix",
        "--model wang-mendel(rules=4)",
        "--hidden 6,4",
        "--algorithm backprop(epochs=200)",
        "--no-polish --max-evals 8000",
        "--algorithm GA --genes node --switches",
        "--algorithm pso --switches",
    ],
)
def test_each_model_and_trainer_learns(flags, command, rows, save):
    save([rows[0], *rows[41:]], "test.csv")
    facts = command(f"train {save(rows[:41])} --test test.csv --ignore offset --ignore 3 --seed 1 --json {flags}").json
    assert facts["accuracy"] >= 0.85
    assert np.sum(facts["confusion"]) == 20
    assert (facts["connections"] < facts["possible_connections"]) == ("--switches" in flags)


def test_regression_answers_in_the_labels_units(command, save):
    x = np.linspace(-2, 2, 80).tolist()
    save([["x", "y"], *([repr(value), repr(5000 + 100 * value**2)] for value in x)])
    assert command("train table.csv --folds 2 --max-evals 500 --seed 1 --json").json["r2"] > 0.99
    predicted = command(f"predict table.model.json {save([['x'], ['0'], ['1.5']], 'new.csv')}").out.split()
    assert [float(value) for value in predicted[1:]] == pytest.approx([5000, 5225], abs=5)


def test_scaling_and_words_come_from_the_training_rows_alone(save):
    examples = load_examples(save([line.split() for line in ["x c y", "1 p a", "3 q b", "1000 r a"]]))
    numbers, words = Trainer.of({"max_evals": 100}).fit(examples.take(np.arange(2)), 0).network.inputs
    assert (numbers.centre, numbers.scale, words.words) == (2, 1, ["p", "q"])


def test_splits_share_out_each_class():
    label = Column("y", np.repeat([0, 1, 2], [50, 25, 5]), ["a", "b", "c"])
    folds = validation.folds_of(label, 5, seed=1)
    assert [np.bincount(label.values[fold.unseen]).tolist() for fold in folds] == [[10, 5, 1]] * 5
    assert sorted(np.concatenate([fold.unseen for fold in folds])) == list(range(80))
    few = validation.few_of_each(label, 3, seed=1)
    assert np.bincount(label.values[few.training]).tolist() == [3, 3, 3]
    assert all(sorted([*split.training, *split.unseen]) == list(range(80)) for split in (*folds, few))


def test_ray_gives_the_same_weights(rows, save):
    here, there = (
        islands.neural.train(save(rows), folds=0, seed=1, max_evals=2000, workers=workers).network for workers in (0, 2)
    )
    assert here.weights.tolist() == there.weights.tolist()


def test_ctrl_c_ends_all_folds_and_resuming_gives_the_undisturbed_model(rows, save):
    options = {"folds": 2, "max_evals": 3000, "decay": 0.1}
    with pytest.raises(KeyboardInterrupt):
        islands.neural.train(save(rows), out="run", callback=lambda _: os.kill(os.getpid(), signal.SIGINT), **options)
    assert [path.name for path in Path("run").iterdir() if path.is_dir()] == ["fold-1"]
    with pytest.raises(islands.InputError, match="--resume"):
        islands.neural.train("table.csv", out="run", **options)
    resumed = islands.neural.train("table.csv", out="run", resume=True, **options)
    whole = islands.neural.train("table.csv", seed=resumed.facts["seed"], **options)
    assert islands.neural.load("run").weights.tolist() == whole.network.weights.tolist()
    assert resumed.scores == whole.scores


def test_a_training_problem_is_an_ordinary_objective(rows, save):
    problem = islands.neural.training_problem(save(rows), label="kind", hidden=3)
    assert len(problem.bounds) == 7 * 3 + 4 * 2
    assert islands.minimize(problem, problem.bounds, batch=True, max_evals=3000, seed=1).fun < 0.3


def test_prediction_finds_columns_by_name_or_position(model, command, rows, save):
    def answers(table):
        return command(f"predict {model} {save(table, 'new.csv')} --probabilities").out.splitlines()[1:]

    expected = answers(rows)
    assert [line.split(",")[0] for line in expected] == [row[4] for row in rows[1:]]
    assert (
        answers([["Note", "COUNT", "offset", "Stem Length", "colour"], *(["x", *row[3::-1]] for row in rows[1:])])
        == expected
    )
    assert answers(rows[1:]) == answers([row[:4] for row in rows[1:]]) == expected
    assert answers([rows[0], rows[5]]) == answers([rows[5][:4]]) == expected[4:5]


def test_prediction_names_what_is_missing_or_new(model, command, rows, save):
    lacking = command(f"predict {model} {save([['color', *rows[0][1:]], *rows[1:]], 'new.csv')}")
    assert lacking.code == 2
    assert "lacks the model's column 'colour': is it 'color'?" in lacking.err
    odd = command(f"predict {model} {save([rows[0], rows[1], ['pink', '', '1e9', '5', '']], 'new.csv')}")
    assert len(odd.out.splitlines()) == 3
    assert all(cause in odd.err for cause in ("did not have: 1, from line 3", "empty cells", "standard deviations"))


def test_labels_and_kept_cells_never_become_formulas(command, save):
    labels = ["=1+1", "@SUM(A1)", "-2", "-2+3", "grün"]
    save([["x", "=y"], *([str(n), label] for n, label in enumerate(labels) for _ in range(4))])
    command(f"train table.csv --folds 0 --text x {QUICK}")
    command("predict table.model.json table.csv --keep =y --out answers.csv")
    with open("answers.csv", encoding="utf-8") as file:
        header, *written = csv.reader(file)
    assert header == ["'=y", "prediction"]
    assert written[::4] == [[cell, cell] for cell in ["'=1+1", "'@SUM(A1)", "-2", "'-2+3", "grün"]]
    assert command("predict table.model.json table.csv --json").json["predictions"][::4] == labels


def test_a_saved_model_predicts_identically_in_a_fresh_process(rows, save):
    network = islands.neural.train(save(rows), folds=0, max_evals=500, out="run").network
    words = [sys.executable, "-m", "islands", "predict", "run", "table.csv", "--probabilities", "--json"]
    fresh = json.loads(subprocess.run(words, capture_output=True, check=True).stdout)
    assert list(fresh["probabilities"].values()) == network.answers(load_examples("table.csv").inputs).T.tolist()


@pytest.mark.parametrize("name", ["perceptron", "wang-mendel", "matrix"])
def test_models_of_format_1_still_give_their_stored_answers(name, command):
    """These files stand for users' saved models. Never make them again."""
    folder, classifies = FIXTURES / "models-1", name != "matrix"
    flags = ["--json", *["--probabilities"] * classifies]
    facts = command("predict", str(folder / f"{name}.json"), str(folder / "plants.csv"), *flags).json
    answers = facts["probabilities"]["tall"] if classifies else facts["predictions"]
    assert answers == pytest.approx(json.loads((folder / "answers.json").read_text())[name], abs=1e-5)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": 99}, "later release"),
        ({"weights": [1.0]}, "do not fit"),
        ({"inputs": None}, "not a model"),
        ({"model": {"name": "trap.py:Model"}}, "kind of network is unknown"),
    ],
)
def test_a_damaged_model_is_refused(change, cause, model, command):
    Path(model).write_text(json.dumps(json.loads(Path(model).read_text()) | change))
    refused = command(f"predict {model} table.csv")
    assert (refused.code, cause in refused.err) == (2, True)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--model matrx", "did you mean 'matrix'"),
        ("--hidden 0", "hidden"),
        ("--model matrix --hidden 4", "no hidden layers"),
        ("--folds 1", "at least 2"),
        ("--folds 61", "there are 60"),
        ("--folds 3 --test table.csv", "not both"),
        ("--algorithm backprop --max-evals 9", "is for evolution"),
        ("--algorithm backprob", "did you mean 'backprop'"),
        ("--out nowhere/model.json", "cannot write"),
        ("--label count --task classification --ignore 0 --ignore 1 --ignore 2 --ignore 4", "no column to learn"),
    ],
)
def test_bad_input_is_named_and_leaves_nothing(flags, cause, command, rows, save):
    refused = command(f"train {save(rows)} {flags}")
    assert (refused.code, cause in refused.err) == (2, True)
    assert os.listdir() == ["table.csv"]
