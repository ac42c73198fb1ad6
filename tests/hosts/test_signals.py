"""Our signal handlers, as the user's child processes and inner runs meet them."""

import multiprocessing
import os
import signal
import time

import pytest

import islands

BOX = [(-5, 5)]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="only forked children inherit handlers")
def test_a_forked_child_ends_on_sigterm_as_it_does_outside_a_search():
    def loss(x):
        child = multiprocessing.get_context("fork").Process(target=time.sleep, args=[2])
        child.start()
        child.terminate()
        child.join()
        return child.exitcode

    result = islands.minimize(loss, BOX, max_evals=4, keep_evaluations=True)
    assert result.evaluations["value"].to_pylist() == [-signal.SIGTERM] * 4


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_during_an_inner_run_stops_the_outer_and_its_value_is_not_used(number):
    finished = []

    def inner(y):
        if len(finished) == 3:
            signal.raise_signal(number)
        return 1.0

    def outer(x):
        finished.append(islands.minimize(inner, BOX, max_evals=5).stop)
        return 1.0

    try:
        result, status = islands.minimize(outer, BOX, max_evals=10), None
    except SystemExit as terminated:
        result, status = terminated.result, terminated.code
    assert (result.stop, result.nfev, len(finished)) == ("interrupted", 3, 3)
    assert status == (143 if number == signal.SIGTERM else None)
