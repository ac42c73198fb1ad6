"""Running scripts in processes of their own, which know nothing of this one's Ray."""

import os
import subprocess
import sys

import psutil
import pytest


@pytest.fixture(scope="session")
def clean():
    return {name: value for name, value in os.environ.items() if not name.startswith("RAY_")}


@pytest.fixture
def python(tmp_path, clean):
    def run(source, **environment):
        (tmp_path / "script.py").write_text(source)
        done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, env=clean | environment, capture_output=True)
        assert done.returncode == 0, done.stderr.decode()
        return done

    return run


@pytest.fixture(scope="session")
def assert_all_end():
    def check(pids):
        processes = [process for process in psutil.process_iter() if process.pid in pids]
        assert not [p for p in psutil.wait_procs(processes, 10)[1] if p.status() != psutil.STATUS_ZOMBIE]

    return check
