"""Bad input exits 2 with one line that names the cause, and leaves nothing behind."""

import pytest

OWN = "run model.py:loss"


def assert_refused(ran, cause):
    assert (ran.code, ran.out, ran.err.count("\n")) == (2, "", 1)
    assert cause in ran.err


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("rnu sphere", "did you mean 'run'"),
        ("--json run sphere", "choose from run, resume"),
        ("run", "give one objective"),
        ("run sphere --program true", "give one objective"),
        ("run rastrign", "did you mean 'rastrigin'"),
        ("run sphere --max_evals 5", "did you mean '--max-evals'"),
        ("run sphere --max-evals many", "--max-evals: invalid number value: 'many'"),
        ("run sphere --max-evals 0.5", "max_evals must be a whole number"),
        ("run sphere --max-time nan", "max_time must be a finite number"),
        ("run sphere extra", "unrecognized arguments: extra"),
        ("run sphere --dim 0", "dim must be"),
        ("run sphere --dim 1e12", "the limit is"),
        ("run sphere --topology hypercube --n-islands 6", "such as 4 or 8"),
        ("run sphere --topology ring(2)", "name(option=value"),
        ("run sphere --algorithm hgapos", "did you mean 'hgapso'"),
        ("run sphere --algorithm PSO(populaton=5)", "did you mean 'population'"),
        ("run sphere --migration intervall=5", "did you mean 'interval'"),
        ("run sphere --on-error ignore", "choose from raise, skip"),
        ("run sphere --files a", "only for a program"),
        ("run model.py", "as model.py:name"),
        ("run a.yaml", "no built-in problem, file.py:name or .toml"),
        ("run missing.toml", "cannot read missing.toml"),
        ("run missing.py:loss --bounds 0:1", "there is no file"),
        ("run model.py:los --bounds 0:1", "did you mean 'loss'"),
        ("run model.py:BOX --bounds 0:1", "must be a function"),
        ("run model.py:wordy --bounds 0:1", "must return one number"),
        (OWN, "needs bounds"),
        (f"{OWN} --bounds 0:1 --shift 1", "only for built-in"),
        (f"{OWN} --bounds -5,5", "write LOW:HIGH"),
        (f"{OWN} --bounds 5:-5", "reversed"),
        (f"{OWN} --bounds -inf:0", "finite"),
        (f"{OWN} --bounds 0:1:lgo", "did you mean 'log'"),
        (f"{OWN} --bounds 0:1,0:1 --dim 3", "dim is 3, but the bounds have 2"),
        (f"{OWN} --bounds a=0:1 --bounds 0:1", "name every variable or none"),
        (f"{OWN} --bounds a=0:1,a=0:2", "'a' is given twice"),
        (f"{OWN} --bounds a=(0,1)", "write LOW:HIGH"),
        (f"{OWN} --bounds 0:1 --x0 2", "x0: variable 0"),
        (f"{OWN} --bounds 0:1 --constraints above_two", "file.py:above_two"),
        (f"{OWN} --bounds 0:1 --callback model.py:BOX", "must be a function"),
        ("resume nowhere", "holds no run"),
        ("topologies hypercube --n-islands 6", "such as 4 or 8"),
        ("topologies --n-islands 1e9", "limit for measuring"),
        ("run sphere --max-evals 1e30", "max_evals is 1e+30, but the limit is"),
        ("run sphere --max-generations 1e30", "the limit is"),
        ("run sphere --migration interval=1e30", "the limit is"),
        ("run sphere --keep-failed a", "only for a program"),
        pytest.param(f"{OWN} --bounds 0:{'9' * 400}", "high is too large", id="long bound"),
        pytest.param(f"run sphere --seed {'9' * 400}", "seed is too large", id="long seed"),
        pytest.param(f"run sphere --x0 {'-' * 5000}1".replace("x0 ", "x0="), "x0 must hold", id="deep flag"),
        ("completion dos", "invalid choice"),
    ],
)
def test_flags(command, project, line, cause):
    assert_refused(command(line), cause)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("max_eval = 5", "a.toml: unknown key 'max_eval': did you mean 'max_evals'"),
        ("max_evals = 5\nmax-evals = 6", "max-evals is set twice"),
        ("max_evals = 10,000", "in 'max_evals = 10,000'"),
        ("topology = ring", "in 'topology = ring'"),
        ('max_evals = "many"', "max_evals must be a whole number"),
        ('maximize = "no"', "maximize must be True or False"),
        ("[migration]\nsize = 2\nseed = 1", "seed is inside [migration]"),
        ('[topology]\nname = "ring"\nseed = 1', "seed is inside [topology]"),
        ("[bounds]\na = [0, 1]\nmax_evals = 5", "max_evals is inside [bounds]"),
        ("bounds = [[500, 1000, 2000]]", "values = [...]"),
        ("bounds = [{ lo = 0, high = 1 }]", "did you mean 'low'"),
        pytest.param("x0 = " + "[" * 5000 + "]" * 5000, "nested more than", id="deep lists"),
        pytest.param("algorithm" + ".a" * 2000 + " = 1", "nested more than", id="deep keys"),
        pytest.param(f"target = {'9' * 5000}", "digits", id="long number"),
        ('out = "a\\u0000b"', "NUL"),
        ('setup = "a\\u0000b.py:f"', "NUL"),
        ("topology = { edges = [[0, 1]], n = 1e30 }", "above the limit"),
        ("bounds = 5", "bounds must be"),
        ("algorithm = { population = 5 }", "needs a 'name'"),
    ],
)
def test_toml(command, project, text, cause):
    (project / "a.toml").write_text(f'objective = "sphere"\n{text}\n')
    assert_refused(command("run a.toml --out out"), cause)
    assert not (project / "out").exists()


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("x = 1\ny = undefined", "at line 2: NameError"),
        ("x = 1\ny = = 2", "line 2"),
        ("import islands\nclass Mine(islands.Recipe):\n    start = tell = print", "Mine has no ask method"),
    ],
)
def test_a_users_file_that_cannot_serve(command, project, source, cause):
    (project / "faulty.py").write_text(source)
    assert_refused(command("run sphere --algorithm faulty.py:Mine"), cause)


def test_toml_as_windows_saves_it(command, project):
    text = 'objective = "sphere"  # é\r\nmax_evals = 1e2\r\n'
    (project / "a.TOML").write_bytes(text.encode("utf-8-sig"))
    assert command("run a.TOML --json").json["nfev"] == 100
    (project / "a.TOML").write_bytes(text.encode("utf-16"))
    assert_refused(command("run a.TOML"), "save it as UTF-8")


@pytest.mark.parametrize("flag", ["--objectives=2", "--known=old.csv", "--check-first"])
def test_training_refuses_the_settings_of_a_problem_by_name(command, flag):
    ran = command(f"train iris {flag}")
    assert ran.code == 2 and flag.partition("=")[0] in ran.err
