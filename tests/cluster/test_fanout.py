"""One function over many items."""

import os

import cluster


def test_each_item_gives_its_value_or_its_error_and_only_the_fatal_one_is_lost():
    def invert(item):
        return os._exit(1) if item == 5 else 1 / item

    answers = dict(cluster.fan_out(invert, range(12), workers=2))
    assert isinstance(answers.pop(0), ZeroDivisionError)
    assert isinstance(answers.pop(5), cluster.WorkerLost)
    assert answers == {item: 1 / item for item in range(1, 12) if item != 5}
