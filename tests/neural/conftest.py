"""A small table with every kind of column, and the command line in this process."""

import json
from types import SimpleNamespace

import numpy as np
import pytest

from islands.cli import main


@pytest.fixture
def rows():
    """A header and 60 rows. The kind follows from the length and the colour."""
    random = np.random.default_rng(0)
    made = [["colour", "stem_length", "offset", "count", "kind"]]
    for _ in range(60):
        colour, length = str(random.choice(["red", "blue", "grün"])), random.uniform(1, 9)
        kind = "tall" if length + 2 * (colour == "red") > 5.5 else "short"
        made.append([colour, f"{length:.2f}", f"{random.normal():.1f}", str(random.integers(5, 4000)), kind])
    return made


@pytest.fixture
def save(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(rows, name="table.csv", separator=","):
        (tmp_path / name).write_text("".join(separator.join(row) + "\n" for row in rows), encoding="utf-8")
        return name

    return write


@pytest.fixture
def command(save, capsys):
    def run(line, *more):
        words = [*line.split(), *more]
        code = main(words)
        out, err = capsys.readouterr()
        return SimpleNamespace(code=code, out=out, err=err, json=json.loads(out) if out and "--json" in words else None)

    return run
