"""What users write stays text, and what they only open is never imported."""

import os
import subprocess
import sys

import pytest

import islands

NAME = r'"a\u001b]0;title\u0007\u009b2J"'
SHOWN = r"a\x1b]0;title\x07\x9b2J"


@pytest.mark.parametrize(
    ("more", "code"),
    [
        (f"[bounds]\n{NAME} = [0, 1]", 0),
        (f"out = {NAME}\n[bounds]\nb = [0, 1]", 0),
        (f"x0 = {{ zzz = 1 }}\n[bounds]\n{NAME} = [0, 1]", 2),
    ],
)
def test_an_escape_sequence_in_a_name_is_shown_as_text(command, project, more, code):
    (project / "a.toml").write_text(f'objective = "builtins:len"\nmax_evals = 10\n{more}')
    ran = command("run a.toml")
    assert ran.code == code
    assert SHOWN in ran.out + ran.err
    assert (ran.out + ran.err).replace("\n", "").isprintable()


def test_an_error_in_python_shows_an_escape_sequence_as_text():
    with pytest.raises(islands.InputError, match=r"choose from \\x1b\[2J"):
        islands.minimize(len, {"\x1b[2J": (0, 1)}, x0={"b": 0})


def test_opening_a_model_imports_nothing_from_its_folder(tmp_path):
    source = "import sys, os; from islands.cli import main; main(['predict', 'a', 'b']); print(os.getcwd() in sys.path)"
    environment = os.environ | {"PYTHONSAFEPATH": "1"}
    ran = subprocess.run([sys.executable, "-c", source], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert ran.stdout == "False\n"
