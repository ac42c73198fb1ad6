"""A program's input files, written from templates."""

import os
import random
import sys
from pathlib import Path

import pytest

import islands
from islands import cli

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs cat and a shell")
SPACE = {"width": (1, 2), "height": (1, 2)}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())


def written(template, x, name="deck.in"):
    Path(name).write_bytes(template)
    return islands.Program(["cat", name], templates=[name], read=lambda folder: (folder / "stdout").read_bytes())(x)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_all_but_the_placeholders_passes_through(encoding, end):
    deck = "\ufeff" * (encoding == "utf-16-be") + end.join(
        ["* 20 °C", "wall { type {fixed}; }", "{{a}} {} {0} ${HOME} ${w} %s \\1", '{"w":<w>} {w: 5}', "<w>"]
    )
    assert written(deck.replace("<w>", "{w}").encode(encoding), {"w": 0.1}) == deck.replace("<w>", "0.1").encode(
        encoding
    )


def test_any_bytes_pass_through():
    for seed in range(10):
        noise = b"#" + random.Random(seed).randbytes(2000)
        assert written(noise + b" {width} " + noise, {"width": 3}) == noise + b" 3 " + noise


def test_formats_elements_and_whole_vectors():
    assert written(b"{x0:8.3f}|{x1:<4g}|{x[0]}|{x}|{x:.0e}", [0.5, 2]) == b"   0.500|2   |0.5|0.5 2|5e-01 2e+00"


def test_a_value_that_looks_like_a_placeholder_stays_text():
    assert written(b"{a} {b}", {"a": "{b}\\1", "b": 2}) == b"{b}\\1 2"


@pytest.mark.parametrize(
    ("deck", "cause"),
    [
        ("{width}\n{note}\n{hieght}", r"line 3 of the template .*deck.in .*did you mean '{height}'"),
        ("{width} ${height}", "did you mean '{height}'"),
        ("{width} {{ height }}", "did you mean '{height}'"),
        ("$width <height>", "has no placeholder: write {width}"),
        ("{width:d} {height}", "{width:d} cannot write"),
    ],
)
def test_a_slip_in_a_template_is_refused_and_never_skipped(deck, cause):
    Path("deck.in").write_text(deck)
    with pytest.raises(islands.InputError, match=cause):
        islands.minimize(islands.Program("cat deck.in", templates="deck.in"), SPACE, on_error="skip", max_evals=3)


@pytest.mark.parametrize(
    ("command", "options"),
    [
        ("cat case/system/deck", {"templates": ["case/system/deck"]}),
        ("cat deck", {"templates": ["case/system/deck"]}),
        ("cat {here}/case/system/deck", {"templates": ["case/system/deck"]}),
        ("sh -c 'cd case; cat system/deck'", {"templates": ["case/system/deck"], "files": ["case"]}),
        ("cat in/job.inp", {"templates": {"in/job.inp": "case/system/deck"}}),
        ("cat input.json", {"templates": {"input.json": "case/system/deck"}}),
        ("./job.sh", {"templates": ["job.sh"]}),
        ("sh job.sh", {"templates": ["job.sh"]}),
    ],
)
def test_the_program_finds_the_filled_copy_however_it_is_named(command, options, tmp_path):
    Path("case/system").mkdir(parents=True)
    Path("case/system/deck").write_text("{w}")
    Path("job.sh").write_text("#!/bin/sh\necho {w}$1")
    Path("job.sh").chmod(0o755)
    assert islands.Program(command.format(here=tmp_path), **options)({"w": 7}) == 7
    assert Path("case/system/deck").read_text() == "{w}"


def test_a_template_stays_inside_the_calls_folder():
    Path("deck").write_text("{w}")
    with pytest.raises(islands.InputError, match="inside the call's folder"):
        islands.Program("cat deck", templates={"../deck": "deck"})


def test_a_toml_files_program_resumes_from_elsewhere_until_its_template_changes(tmp_path, monkeypatch, capsys):
    Path("job").mkdir()
    Path("job/deck.in").write_text("{width}")
    Path("job/reading.py").write_text("def value(folder):\n    return float((folder / 'out').read_text())")
    Path("job/a.toml").write_text(
        'program = "cp deck.in out"\ntemplates = ["deck.in"]\nread = "reading.py:value"\nout = "run"\n'
        "max_evals = 5\nworkers = 0\n[bounds]\nwidth = [1, 2]"
    )
    assert cli.main(["run", "job/a.toml"]) == 0
    monkeypatch.chdir("job/run")
    result = islands.resume(".", max_evals=8)
    assert (result.nfev, result.fun) == (8, result.x["width"])
    Path("../deck.in").write_text("{width} ")
    with pytest.raises(islands.InputError, match=r"deck\.in has changed"):
        islands.resume(".", max_evals=9)
