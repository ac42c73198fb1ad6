"""One function over many items."""

import contextlib
import os
import time

import cluster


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
