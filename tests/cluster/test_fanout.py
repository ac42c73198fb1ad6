"""One function over many items."""

import contextlib
import os
import time

import pytest

import cluster
from cluster import session


def test_each_item_gives_its_value_or_its_error_and_only_the_fatal_one_is_lost():
    def invert(item):
        return os._exit(1) if item == 5 else 1 / item

    answers = dict(cluster.fan_out(invert, range(12), workers=2))
    assert isinstance(answers.pop(0), ZeroDivisionError)
    assert isinstance(answers.pop(5), cluster.WorkerLost)
    assert answers == {item: 1 / item for item in range(1, 12) if item != 5}


def test_calls_and_answers_too_large_for_a_socket_pass_each_other():
    items = [bytes([number]) * 3_000_000 for number in range(8)]
    assert dict(cluster.fan_out(bytes, items, workers=2)) == dict(enumerate(items))


def test_a_death_is_noticed_though_a_forked_child_lives_on(tmp_path):
    def die(release):
        if os.fork() == 0:
            os.setsid()
            for _ in range(6000):
                time.sleep(0 if release.exists() else 0.01)
            (tmp_path / "ended").touch()
        os._exit(1)

    with contextlib.closing(cluster.Pool(die, workers=1)) as pool:
        while not pool.ready:
            pool.wait(1)
        pool.call(pool.ready[0], "tag", "__call__", tmp_path / "release")
        while not (replies := pool.wait(1)):
            pass
    assert (replies[0].lost, (tmp_path / "ended").exists()) == (["tag"], False)
    (tmp_path / "release").touch()


def test_calling_a_dead_worker_does_not_end_a_script_that_has_restored_sigpipe(python):
    script = """
import os, signal, socket, psutil, cluster

if hasattr(signal, "SIGPIPE"):
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
socket.setdefaulttimeout(0)
pool = cluster.Pool(os.getpid, workers=1)

def reply():
    pool.call(pool.ready[0], "tag", "__call__")
    while not (replies := pool.wait(1)):
        pass
    return replies[0]

while not pool.ready:
    pool.wait(1)
(worker := psutil.Process(reply().value)).kill()
psutil.wait_procs([worker], 1)
print(reply().lost)
"""
    assert python(script).stdout.split() == [b"['tag']"]


def test_a_worker_that_cannot_make_its_folder_says_why(tmp_path, monkeypatch):
    monkeypatch.setattr(session.connect(2), "folder", str(tmp_path / "missing"))
    monkeypatch.setattr("cluster.pool.FAILED_STARTS", -1)
    with pytest.raises(cluster.ClusterError, match="FileNotFoundError"):
        list(cluster.fan_out(abs, [1], workers=1))
