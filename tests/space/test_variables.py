"""What each kind of variable gives the objective, and how a space counts, stores and reads its candidates."""

import json
import math
import tomllib

import numpy as np
import pytest

import islands
from islands import Boolean, Choice, Integer, Permutation, Real
from islands.config import spaces
from islands.errors import InputError
from islands.space.columns import column_of
from islands.space.features import features
from islands.space.space import Space

KERNELS = Choice({"linear": {}, "poly": {"degree": Integer(2, 4)}})
MODELS = {
    "model": Choice({"svc": {"C": Integer(1, 9, log=True), "kernel": KERNELS}, "knn": {"C": Choice(["a", "b"])}}),
    "scale": Boolean(),
}
FINITE = {
    "conditional": (MODELS, 2 * (9 * (1 + 3) + 2)),
    "order": (Permutation(4), 24),
    "named order": ({"route": Permutation(["Oslo", "Bern", ("Riga", 2)]), "fixed": Real(1, 1)}, 6),
    "bits": (Boolean(size=5), 32),
    "steps": ({"n": Integer(-5, 20, step=7, size=2), "colours": Choice(["r", "g", None], size=2)}, 144),
    "list": ([Permutation(3), Permutation([5, 7]), Choice([4, 1, 9]), Integer(0, 1, size=2)], 144),
    "one branch": ({"only": Choice({"a": {"inner": Choice({1: {"x": Boolean()}, 2: {}})}})}, 3),
}
every_space = pytest.mark.parametrize(("bounds", "count"), FINITE.values(), ids=list(FINITE))


def rows_in(space, n=3000):
    genes = np.random.default_rng(0).uniform(space.low, space.high, (n, space.dim))
    return np.vstack([genes, space.low, space.high])


@every_space
def test_rows_are_canonically_equal_just_where_they_decode_alike(bounds, count):
    space = Space(bounds)
    genes = rows_in(space)
    points, canonical = list(map(repr, space.points(genes))), space.canonical(genes)
    keys = [row.tobytes() for row in canonical]
    assert len(set(points)) == len(set(keys)) == len(set(zip(points, keys, strict=True))) == space.count == count
    assert sorted(row.tobytes() for row in space.candidates()) == sorted(set(keys))
    assert list(map(repr, space.points(canonical))) == points
    assert np.array_equal(canonical.clip(space.low, space.high), canonical)


@every_space
def test_a_point_is_encoded_to_its_own_genes(bounds, count):
    space = Space(bounds)
    genes = space.candidates()
    assert np.array_equal([space.encode(point) for point in space.points(genes)], genes)
    assert np.array_equal(Space(bounds, space.point(genes[-1])).x0, genes[-1:])


@every_space
def test_a_stored_space_decodes_as_it_did(bounds, count):
    space = Space(bounds)
    again = Space(Space.restore(json.loads(json.dumps(space.describe())), exact=True))
    assert repr(again.points(space.candidates())) == repr(space.points(space.candidates()))


@every_space
def test_features_tell_all_candidates_apart(bounds, count):
    space = Space(bounds)
    found = features(space, space.candidates())
    assert len(np.unique(found, axis=0)) == count
    assert 0 <= found.min() < found.max() <= 1


def test_each_kind_has_its_own_type():
    bounds = {"w": Real(0, 1, size=2), "n": Integer(1, 9, size=2), "use": Boolean(size=2), "on": Boolean()}
    space = Space(bounds | {"order": Permutation(3)})
    point = space.point(space.high)
    assert [point[name].dtype for name in ("w", "n", "use")] == [float, np.int64, bool]
    assert (point["on"], point["order"]) == (True, [0, 1, 2])
    assert Space([Boolean(size=2), Permutation(2)]).point(np.array([1.0, 0, 1, 0])).tolist() == [1.0, 0.0, 1.0, 0.0]
    assert Space(Permutation(3)).point(np.array([2.0, 0, 1])).tolist() == [1, 2, 0]


def test_inactive_variables_are_not_passed_and_are_null_in_tables():
    space = Space(MODELS)
    point = {"model": "knn", "C": "b", "scale": True}
    genes = space.encode(point | {"degree": math.nan})
    assert space.point(genes) == point
    assert column_of(space, genes[None]).to_pylist() == [point | {"kernel": None, "degree": None}]
    assert space.batch(genes[None])["degree"].tolist() == [None]
    assert space.at_bounds(genes) == []


def test_a_log_integer_gives_each_decade_its_share():
    space = Space({"n": Integer(1, 9999, log=True)})
    digits = np.log10(space.batch(rows_in(space))["n"]).astype(int)
    assert np.bincount(digits) / len(digits) == pytest.approx([0.3, 0.233, 0.233, 0.233], abs=0.03)


def test_only_sorted_numbers_are_ordered_unless_it_is_said():
    choices = [Choice([1, 2, 4]), Choice([4, 1, 2]), Choice([*"abc"]), Choice([*"abc"], True), Choice([1, 2, 4], False)]
    assert Space(dict(enumerate(choices))).unordered.tolist() == [False, True, True, False, True]


@pytest.mark.parametrize(
    ("bounds", "x0", "cause"),
    [
        ({"n": Integer(0, 9, log=True)}, None, "positive low"),
        ({"n": Integer(0, 9, step=0)}, None, "step"),
        ({"use": Boolean(size=10**9)}, None, "limit"),
        ({"p": Permutation(0)}, None, "number of items"),
        (Boolean(), None, "needs a size"),
        ([Permutation(["a", "b"])], None, "named space"),
        ([KERNELS], None, "named space"),
        ({"k": KERNELS, "degree": (0, 1)}, None, "'degree' names two"),
        ({"k": Choice({"a": {"x": (2, 1)}})}, None, "'x'.*reversed"),
        ({"n": Integer(0, 9, step=3)}, {"n": 4}, "multiple of 3"),
        (Permutation(3), [0, 1, 1], "each item once"),
        ({"use": Boolean(size=2)}, {"use": [True]}, "list of 2"),
        ({"k": KERNELS}, {"k": "poly"}, "no value for 'degree'"),
    ],
)
def test_a_bad_space_or_point_is_refused_with_its_cause(bounds, x0, cause):
    with pytest.raises(InputError, match=cause):
        Space(bounds, x0)


@pytest.mark.parametrize("key", ["values", "branches"])
def test_a_stored_branch_cannot_name_a_file_to_run(key, tmp_path):
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    branch = {"x": {"name": f"{tmp_path / 'own.py'}:Kind"}}
    stored = {"values": {"a": branch}} if key == "values" else {"printed": ["'a'"], "branches": [branch]}
    with pytest.raises(InputError):
        Space(Space.restore({"m": {"name": "Choice"} | stored}))
    assert not (tmp_path / "ran").exists()


def test_flags_and_toml_state_what_python_does():
    bounds = {
        "use": Boolean(size=3),
        "n": Integer(1, 64, log=True),
        "m": Integer(0, 100, step=5),
        "route": Permutation(["Oslo", "Bern"]),
        "kernel": KERNELS,
    }
    flags = [
        "use=Boolean(size=3),n=1:64:int:log,m=Integer(0, 100, step=5)",
        "route=Permutation([Oslo, Bern])",
        "kernel=Choice({linear: {}, poly: {degree: Integer(2, 4)}})",
    ]
    toml = """
        use = { boolean = true, size = 3 }
        n = { low = 1, high = 64, integer = true, log = true }
        m = "Integer(0, 100, step=5)"
        route = { items = ["Oslo", "Bern"] }
        kernel.values = { linear = {}, poly = { degree = "2:4:int" } }
    """
    for given in (spaces.from_flags(flags), tomllib.loads(toml)):
        assert Space(spaces.expanded(given)).describe() == Space(bounds).describe()
    assert Space(spaces.expanded(spaces.from_flags(["Permutation(9)"]))).describe() == Space(Permutation(9)).describe()
    assert Space(spaces.expanded(spaces.from_flags(["Boolean()"]), 4)).count == 16


def test_a_run_over_a_conditional_space_is_loaded_whole(tmp_path):
    bounds = MODELS | {"route": Permutation(["a", "b", "c"]), "w": Real(0, 1, size=2)}
    result = islands.minimize(lambda p: len(p) + p["w"].sum(), bounds, algorithm="GA", max_evals=90, out=tmp_path / "r")
    loaded = islands.load(tmp_path / "r")
    assert repr(loaded.x) == repr(result.x)
    assert loaded.alternatives["x"][0].as_py()["route"] == result.x["route"]
