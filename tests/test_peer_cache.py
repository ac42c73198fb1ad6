"""A peer's benchmark result is kept only for the version and the set-up that gave it."""

from importlib import metadata

from benchmarks.quality import runs
from benchmarks.quality.trial import Task


def test_another_version_of_a_peer_is_run_again(tmp_path, monkeypatch):
    monkeypatch.setattr(runs, "CACHE", tmp_path)
    calls = []
    monkeypatch.setitem(runs.PEERS, "SciPy DE", calls.append)
    for version, count in (("1", 1), ("1", 1), ("2", 2)):
        monkeypatch.setattr(metadata, "version", lambda _, version=version: version)
        runs.peer(Task(1, 1, 2, 10), "SciPy DE")
        assert len(calls) == count
