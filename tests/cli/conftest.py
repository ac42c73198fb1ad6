"""Running the command in this process, in a folder that holds a user's files."""

import json
import sys
from types import SimpleNamespace

import pytest

from islands.cli import main

MODEL = """
import os, signal
import islands

BOX = [(1, 2), (3, 4)]
on_the_line = islands.Equality(lambda x: x[0] - x[1], tolerance=0.1)

def loss(x, offset=0, name=""):
    return float(x @ x) + offset + len(name)

def rows(X):
    return (X**2).sum(axis=1)

def named(p):
    return islands.Outcome(p["rate"] + p["layers"] + len(p["kernel"]), info={"layers": p["layers"]})

def above_two(x):
    return 2 - x[0]

def broken(x):
    raise KeyError("no such mesh")

def wordy(x):
    return "good"

def signalled(x, number):
    if x[0] > 0.95:
        os.kill(os.getpid(), number)
    return x[0]
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    (tmp_path / "model.py").write_text(MODEL)
    yield tmp_path
    sys.modules.pop("model", None)


@pytest.fixture
def command(project, capsys):
    """Takes the words after `islands`. A search stays in this process unless they say otherwise."""

    def run(line, *more):
        words = [*line.split(), *more]
        code = main(words + ["--workers=0"] * (words[0] == "run" and "--workers" not in words))
        out, err = capsys.readouterr()
        return SimpleNamespace(code=code, out=out, err=err, json=json.loads(out) if out and "--json" in words else None)

    return run
