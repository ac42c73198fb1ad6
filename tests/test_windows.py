"""What Windows does differently, simulated."""

import io
import os
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

import islands
from cluster.output import Relay
from islands.cli import main
from islands.evaluation import arguments
from islands.record import files


@pytest.mark.parametrize(
    ("platform", "command", "words"),
    [
        ("win32", r"C:\sim\run.exe \\host\O'Neil\in.txt #1", [r"C:\sim\run.exe", r"\\host\O'Neil\in.txt", "#1"]),
        ("win32", r'"C:\Program Files\run.exe" --in="a b\c" ""', [r"C:\Program Files\run.exe", r"--in=a b\c", ""]),
        ("linux", r"run a\ b 'c d' #1", ["run", "a b", "c d", "#1"]),
    ],
)
def test_a_command_is_split_as_the_systems_shell_would(monkeypatch, platform, command, words):
    monkeypatch.setattr(arguments, "sys", SimpleNamespace(platform=platform))
    assert arguments._split(command) == words


def narrow_stdout(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(pipe := io.BytesIO(), "cp1252"))
    return pipe


def test_a_name_that_a_pipes_encoding_lacks_is_escaped(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    Path("greek.py").write_text("def loss(p):\n    return sum(p.values())")
    Path("run.toml").write_text('objective = "greek.py:loss"\n[bounds]\n"λé" = [0, 1]', "utf-8")
    pipe = narrow_stdout(monkeypatch)
    assert main(["run", "run.toml", "--workers=0", "--max-evals=5"]) == 0
    assert rb"\u03bb" + b"\xe9" in pipe.getvalue()


def test_so_is_what_a_worker_prints(monkeypatch):
    pipe = narrow_stdout(monkeypatch)
    Relay(None).show([("stdout", 0, "λ".encode())])
    assert pipe.getvalue() == rb"\u03bb"


def test_a_file_is_replaced_once_its_reader_lets_go_and_is_left_whole_if_it_never_does(monkeypatch, tmp_path):
    def replace(draft, path):
        if next(is_held):
            raise PermissionError(13, "Access is denied")
        os.replace(draft, path)

    monkeypatch.setattr(Path, "replace", replace)
    is_held = iter([True, True, False, True])
    files.write_json(path := tmp_path / "result.json", {"nfev": 1})
    monkeypatch.setattr(files, "READER_WAIT", -1)
    with pytest.raises(files.InUse, match=r"result\.json is open in another program"):
        files.write_json(path, {"nfev": 2})
    assert files.read_json(path) == {"nfev": 1}
    assert list(tmp_path.iterdir()) == [path]


def test_a_run_goes_on_past_checkpoints_that_a_reader_blocks(monkeypatch, tmp_path):
    def replace(draft, path):
        if path.name == "history.parquet" and len(refused) < 2:
            refused.append(path)
            raise PermissionError(13, "Access is denied")
        os.replace(draft, path)

    refused = []
    monkeypatch.setattr(Path, "replace", replace)
    monkeypatch.setattr(files, "READER_WAIT", -1)
    monkeypatch.setattr("islands.run.loop.CHECKPOINT_EVERY", 0)
    until = {"max_time": 60, "callback": lambda _: len(refused) == 2}
    result = islands.minimize(lambda x: x @ x, [(-1, 1)], out=tmp_path, **until)
    assert len(refused) == 2
    assert islands.load(tmp_path).nfev == result.nfev
