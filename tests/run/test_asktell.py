import io

import numpy as np
import pandas as pd
import pytest

import islands
from islands import Archipelago, Boolean, Choice, InputError, Integer, Real

BOX = [(-5, 5)] * 3
MIXED = {"rate": Real(1e-3, 1, log=True), "t": Real(0, 1 / 3), "n": Integer(1, 400), "kind": Choice(["a", "b"])}
MIXED |= {"tied": Boolean()}


def sphere(x):
    return float(((x - 0.3) ** 2).sum())


def cost(x):
    return x["rate"] + x["t"] + abs(x["n"] - 7) + (x["kind"] == "a") + x["tied"]


@pytest.mark.parametrize(
    "settings", [{"algorithm": "GA", "population": 4, "n_islands": 2}, {}, {"parallel": 6, "algorithm": "ga"}]
)
def test_answers_in_any_order_and_across_processes_give_the_result_of_minimize(tmp_path, settings):
    settings, generator = settings | {"max_evals": 24, "seed": 4}, np.random.default_rng(0)
    Archipelago(BOX, maximize=True, out=tmp_path, **settings)
    while not (search := Archipelago(BOX, out=tmp_path, resume=True)).done:
        asked = search.ask()
        some = generator.permutation(asked)[: generator.integers(len(asked) // 2, len(asked)) + 1]
        search.tell(some, [*map(sphere, some)])
    expected = islands.maximize(sphere, BOX, keep_evaluations=True, **settings)
    for result in (search.result, islands.load(tmp_path)):
        assert (result.fun, result.nfev, result.stop) == (expected.fun, 24, "max_evals")
        assert result.evaluations["x"] == expected.evaluations["x"]


@pytest.mark.parametrize("digits", [None, "%.6g", "%.4f"])
def test_candidates_are_known_again_after_a_csv(digits):
    search = Archipelago(MIXED, parallel=12, max_evals=12, seed=0, keep_evaluations=True, algorithm="GA")
    asked = search.ask()
    frame = pd.DataFrame(asked).assign(value=[*map(cost, asked)])[::-1]
    frame = pd.read_csv(io.StringIO(frame.to_csv(float_format=digits)))
    search.tell(frame["value"][:5], x=frame[:5])
    search.tell(frame.iloc[5], frame["value"][5])
    search.tell(x=frame[6:].astype(str).to_dict("records"), values=frame["value"][6:])
    told = search.result.evaluations
    assert told["value"].to_pylist() == pytest.approx([*map(cost, told["x"].to_pylist())], abs=1e-3)
    assert (search.done, len(told)) == (True, 12)


def test_what_was_not_asked_or_is_told_twice_is_refused_and_changes_nothing():
    search = Archipelago(BOX, parallel=4, seed=0)
    asked = search.ask()
    search.tell(asked[0], 1.0)
    for x, values in [(asked[:2], [1, 1]), (asked[[1, 1]], [1, 1]), (asked[1] + 1e-3, 1), (asked[1:], [1, "a", 2])]:
        with pytest.raises(InputError, match=r"no value is awaited|one number"):
            search.tell(x, values)
    assert search.pending.tolist() == search.ask().tolist() == asked[1:].tolist()


def test_values_alone_answer_the_last_ask_of_another_process(tmp_path):
    asked = Archipelago(BOX, out=tmp_path, parallel=4).ask()
    assert islands.load(tmp_path).stop == "waiting"
    (search := Archipelago(BOX, out=tmp_path, resume=True)).tell([3, 1, 2, 4])
    assert search.result.x.tolist() == asked[1].tolist()


def test_an_object_that_is_behind_its_folder_does_not_write_over_it(tmp_path):
    old = Archipelago(BOX, out=tmp_path, parallel=2)
    old.ask()
    Archipelago(BOX, out=tmp_path, resume=True).tell([1, 2])
    with pytest.raises(InputError, match="has changed since"):
        old.tell([5, 6])
    assert islands.load(tmp_path).fun == 1


@pytest.mark.parametrize("algorithm", ["hgapso", "GA"])
def test_a_run_that_is_not_repeatable_never_waits_for_a_slow_answer(tmp_path, algorithm):
    settings = {"repeatable": False, "parallel": 8, "max_evals": 700, "algorithm": algorithm, "seed": 0}
    search, generator, told = Archipelago(BOX, keep_evaluations=True, **settings), np.random.default_rng(0), []
    slow, out = search.ask(1)[0], [*search.ask(7)]
    while out:
        told.append(x := out.pop(generator.integers(len(out))))
        search.tell(x, sphere(x))
        out += [*search.ask(1)]
        assert len(out) == min(7, 699 - len(told))
    assert not search.done
    search.tell(slow, -1.0)
    result = search.result
    assert (search.done, result.nfev, len(result.evaluations), result.fun) == (True, 700, 700, -1)
    assert min(map(sphere, told)) < 0.5


def test_slow_answers_are_still_awaited_after_a_resume(tmp_path):
    search = Archipelago(BOX, out=tmp_path, repeatable=False, algorithm="GA", n_islands=1, population=4, max_evals=12)
    asked = search.ask(12)
    search = Archipelago(BOX, out=tmp_path, resume=True)
    assert search.pending.tolist() == asked.tolist()
    search.tell([*map(sphere, asked)])
    assert (search.done, search.result.nfev, search.result.fun) == (True, 12, min(map(sphere, asked)))
