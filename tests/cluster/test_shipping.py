"""Workers compute the caller's function, and what they print and log reaches the caller."""

import logging
import os
import sys
import textwrap
import types

import pytest

import islands

BOX = [(-5, 5)]
RUN = {"workers": 2, "max_evals": 40, "seed": 1, "keep_evaluations": True}


@pytest.fixture
def script(tmp_path, monkeypatch):
    """Writes modules, and runs a source as `__main__` beside them."""
    monkeypatch.syspath_prepend(tmp_path)

    def run(source, **modules):
        for name, text in (modules | {"script": source}).items():
            path = tmp_path / f"{name.replace('_in_', '/')}.py"
            path.parent.mkdir(exist_ok=True)
            path.write_text(textwrap.dedent(text))
            if name in before:  # Another test's module of that name.
                before.remove(name)
                del sys.modules[name]
        main = types.ModuleType("__main__")
        main.__file__ = str(tmp_path / "script.py")
        monkeypatch.setitem(sys.modules, "__main__", main)
        exec(compile(textwrap.dedent(source), main.__file__, "exec"), vars(main))
        return main

    before = set(sys.modules)
    yield run
    for name in set(sys.modules) - before:
        if str(tmp_path) in repr(sys.modules[name]):
            del sys.modules[name]


def values(main, **settings):
    return islands.minimize(main.loss, BOX, **RUN | settings).evaluations["value"].to_pylist()


CFG = "import functools\nCENTRE = 0\n@functools.cache\ndef cached(): return CENTRE\n"
HELD = {
    "nothing": "",
    "lock": "import threading\nLOCK = threading.Lock()",
    "connection": "import sqlite3\nDB = {'main': sqlite3.connect(':memory:')}",
}
READS = {
    "attribute": "return cfg.CENTRE",
    "import": "import cfg; return cfg.CENTRE",
    "from": "from cfg import CENTRE; return CENTRE",
    "unloaded": "import later; return later.TWICE / 2",
    "computed": "import importlib; return importlib.import_module('c' + 'fg').CENTRE",
    "cached": "return cached()",
}


@pytest.mark.parametrize("held", HELD)
@pytest.mark.parametrize("read", READS)
def test_workers_see_a_global_that_the_script_set(script, read, held, monkeypatch):
    for name in [name for name in sys.modules if name.startswith(("tests", "benchmarks"))]:
        monkeypatch.delitem(sys.modules, name)  # They would travel with a computed import.
    source = f"import cfg\nfrom cfg import cached\ncfg.CENTRE = 3\ndef loss(x): {READS[read]}"
    main = script(source, cfg=CFG + HELD[held], later="from cfg import CENTRE\nTWICE = 2 * CENTRE")
    assert set(values(main)) == {3}


def test_a_package_travels_with_its_relative_imports(script):
    model = "def loss(x):\n    from . import cfg\n    return cfg.CENTRE"
    source = "import lab.cfg\nfrom lab.model import loss\nlab.cfg.CENTRE = 3"
    assert set(values(script(source, lab_in_cfg=CFG, lab_in_model=model))) == {3}


def test_an_object_whose_class_holds_a_lock_travels_with_its_attributes(script):
    model = """
        import abc, dataclasses, enum, threading
        class Sign(enum.Enum): PLUS = 1
        @dataclasses.dataclass
        class Model(abc.ABC):
            centre: float = 0
            sign: Sign = Sign.PLUS
            lock = threading.Lock()
            def __call__(self, x):
                import model
                with super().__getattribute__("lock"):
                    return self.centre * (self.sign is model.Sign.PLUS) + model.MODEL.centre
        MODEL = Model()
    """
    assert set(values(script("import model\nmodel.MODEL.centre = 3\nloss = model.Model(1)", model=model))) == {4}


def test_a_compiled_objective_sees_a_global_that_the_script_set(script):
    main = script("import cfg, numba\ncfg.CENTRE = 3.0\n@numba.njit\ndef loss(x): return cfg.CENTRE", cfg=CFG)
    assert set(values(main, workers=1)) == {3}


def test_a_class_that_only_a_pickle_names_is_found(script):
    model = """
        import pickle
        CENTRE = 0
        class Part:
            def value(self): return CENTRE
        def loss(x): return pickle.loads(STORED).value() + CENTRE
    """
    source = "import model, pickle\nmodel.CENTRE, model.STORED = 3, pickle.dumps(model.Part())\nloss = model.loss"
    assert set(values(script(source, model=model))) == {6}


@pytest.mark.parametrize("first", ["None", "sqlite3.connect(':memory:')"])
def test_a_global_that_the_script_set_and_that_cannot_travel_is_named(script, first):
    source = "import cfg, sqlite3\ncfg.DB = sqlite3.connect(':memory:')\ndef loss(x): return float(cfg.DB is None)"
    with pytest.raises(islands.InputError, match=r"cfg\.DB is a Connection"):
        values(script(source, cfg=f"import sqlite3\nDB = {first}"))


@pytest.mark.parametrize(
    ("start", "make", "engine"),
    [
        ("ENGINE = None", "global ENGINE; ENGINE = connect()", "ENGINE"),
        ("ENGINE = None", "global ENGINE; ENGINE = ENGINE or connect()", "ENGINE"),
        ("STATE = {}", "STATE['engine'] = connect()", "STATE['engine']"),
        ("class State: pass", "State.engine = connect()", "State.engine"),
    ],
)
def test_what_setup_made_in_this_process_is_made_again_by_workers(script, start, make, engine):
    main = script(f"""
        import sqlite3
        {start}
        def connect(): return sqlite3.connect(":memory:")
        def setup(): {make}
        def loss(x): return {engine}.execute("select 3").fetchone()[0]
    """)
    assert values(main, setup=main.setup, workers=0) == values(main, setup=main.setup) == [3] * 40


NUMPY_DRAWS = ["default_rng().random", "default_rng(1).random", "RandomState(1).rand", "rand"]
DRAWS = ["random.Random(1).random", "random.random", *(f"np.random.{draw}" for draw in NUMPY_DRAWS)]


@pytest.mark.parametrize("draw", DRAWS)
def test_each_worker_and_each_run_draws_its_own_noise(script, draw):
    main = script(f"import random, numpy as np\ndraw = {draw}\ndef loss(x): return draw()")
    assert len({*values(main), *values(main)}) == 80


def test_a_generator_that_is_only_copied_or_that_setup_draws_from_is_the_same_everywhere(script):
    main = script("""
        import copy, numpy as np
        fixed, rng = np.random.RandomState(1), np.random.default_rng(2)
        def setup(): global DATA; DATA = rng.random()
        def loss(x): return DATA + copy.deepcopy(fixed).rand()
    """)
    assert values(main, setup=main.setup) == values(main, setup=main.setup, workers=0)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="the script is not a real one, so it cannot be spawned")
def test_the_objective_can_use_a_process_pool_over_the_scripts_function(script):
    main = script("""
        import multiprocessing
        def square(n): return n * n
        def loss(x):
            with multiprocessing.get_context("fork").Pool(2) as pool:
                return sum(pool.map(square, [1, 2]))
    """)
    assert values(main, max_evals=6) == [5] * 6


def test_every_line_printed_or_logged_arrives_and_nothing_else(script, capfd, caplog):
    main = script("""
        import logging, os
        def loss(x):
            print("called")
            os.write(2, b"from compiled code\\n")
            logging.getLogger("model").info("step %d", 7)
            logging.getLogger("model").debug("hidden")
            return 0.0
    """)
    with caplog.at_level(logging.INFO):
        values(main)
    assert capfd.readouterr() == ("called\n" * 40, "from compiled code\n" * 40)
    assert caplog.record_tuples == [("model", logging.INFO, "step 7")] * 40


def test_the_last_words_of_a_worker_that_dies_arrive(script, capfd):
    main = script("import os\ndef loss(x): print('about to crash'); os._exit(1)")
    with pytest.raises(islands.RunError):
        values(main, workers=1)
    assert "about to crash\n" in capfd.readouterr().out
