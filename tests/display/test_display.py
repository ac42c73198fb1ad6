"""What a run shows in a pipe, on a real terminal and in a real notebook kernel."""

import contextlib
import os
import re
import subprocess
import sys
import threading

import numpy as np
import pytest

import islands
from islands.compiling import cache, jit
from islands.evaluation.ranking import cost_of
from islands.report import display
from islands.report.display.picture import picture
from islands.report.display.progress import Progress, Standing
from islands.run.search import Search
from islands.settings import Settings

SLOW_RUN = """
import time, islands
def slow(x):
    time.sleep(0.01)
    return 3 - x[0] ** 2
result = islands.maximize(slow, [(-1, 1)], algorithm="PSO", population=5, max_evals=120, x0=[0], callback={})
"""


def progress_of(sign=1.0, **settings):
    given = Settings.of({"algorithm": "PSO", "population": 2} | settings)
    return Progress.of(Search(sum, [(0, 1)], sign, given).plan, given)


def standing(islands, epoch=0, **more):
    return Standing(np.array(islands, dtype=float), ["PSO"] * len(islands), epoch)._replace(**more)


def test_piped_progress_is_plain_lines_in_the_objectives_own_terms(capfd):
    islands.maximize(lambda x: 3 - x[0] ** 2, [(-1, 1)], x0=[0], max_evals=1003, progress=True)
    out, err = capfd.readouterr()
    assert out == ""
    assert re.fullmatch(r"[ -~\n]+", err)
    assert re.match(r"100% \| \d+:\d\d \| best 3 \| 1,003 of 1,003 evaluations", err.splitlines()[-1])


def test_no_thread_outlives_a_run_that_raises_and_the_next_is_shown(capfd):
    with pytest.raises(ZeroDivisionError):
        islands.minimize(lambda x: 1 / 0, [(0, 1)], progress=True)
    assert "islands-display" not in [thread.name for thread in threading.enumerate()]
    islands.minimize(sum, [(0, 1)], max_evals=7, progress=True)
    assert "7 of 7" in capfd.readouterr().err


def test_a_run_inside_another_shows_nothing(capfd):
    def outer(x):
        return islands.minimize(sum, [(0, 1)], max_evals=7, progress=True).fun

    islands.minimize(outer, [(0, 1)], max_evals=3, progress=True)
    assert set(re.findall(r"of (\d+) evaluations", capfd.readouterr().err)) == {"3"}


@pytest.mark.parametrize(("progress", "times"), [(True, 1), (None, 0), (False, 0)])
def test_compiling_and_news_are_said_only_to_those_who_watch(progress, times, capfd, tmp_path, monkeypatch):
    plan = Search(sum, [(0, 1)], 1.0, Settings(algorithm="PSO")).plan
    monkeypatch.setattr(cache, "FOLDER", tmp_path)
    with display.announcing_compiles(progress):
        assert (jit.kernel(lambda: 1)(), jit.kernel(lambda a: a)(2)) == (1, 2)
    with display.showing(plan, Settings(progress=progress)) as screen:
        screen.say("A worker died")
    said = [line for line in capfd.readouterr().err.splitlines() if not line.endswith("starting")]
    assert said == [display.COMPILING, "A worker died"] * times


def test_speed_and_time_left_count_only_this_calls_work(monkeypatch):
    progress = progress_of(n_islands=2, max_evals=10_000)
    for second, each in [(5, 3000), (6, 3050), (7, 3100)]:  # As when a run is resumed.
        monkeypatch.setattr("islands.report.display.progress.monotonic", lambda second=second: progress.began + second)
        progress.note(standing([(each, cost_of(0.0, 0.25, 1.0))] * 2, 4, busy=0.5))
    work = "6,200 of 10,000 evaluations, 100 a second, workers 50% busy, epoch 4"
    assert progress.line() == f" 62% | 0:07, 0:38 left | best violation 0.25 | {work}"


@pytest.mark.parametrize(("width", "height"), [(20, 5), (80, 24), (200, 50)])
@pytest.mark.parametrize("n_islands", [1, 4, 17, 40, 256, 5000])
def test_a_frame_fits_its_terminal_whatever_the_values(n_islands, width, height):
    progress, random = progress_of(n_islands=n_islands), np.random.default_rng(1)
    for count in range(5):
        costs = random.choice([np.inf, 1e280, -1.7e308, -1, 0, 1e-300, 1e250][: count + 3], n_islands)
        progress.note(standing([(count, cost) for cost in costs], count, optima=[(cost, True) for cost in costs[:20]]))
        lines = picture(progress, width, height).plain.splitlines()
        assert len(lines) < height
        assert max(map(len, lines)) < width
    assert picture(progress, width, height, ascii_only=True).plain.isascii()
    if width > 20 and 1 < n_islands < 20:
        assert sorted(map(int, re.findall(r"(\d+) PSO", "\n".join(lines)))) == list(range(n_islands))


@pytest.mark.parametrize(("sign", "curve"), [(1.0, "█▇▆▅▄▃▂▁"), (-1.0, "▁▂▃▄▅▆▇█")])
def test_the_sparkline_goes_the_objectives_way_on_a_log_scale(sign, curve):
    progress = progress_of(sign, n_islands=1)
    for step in range(8):
        progress.note(standing([(step + 1, 10.0**-step)], step))
    assert picture(progress, 43, 24).plain.splitlines()[1] == f"{curve} best {sign * 1e-7}"


def test_a_frame_shows_each_kinds_share_and_which_optima_were_bred():
    progress, optima = progress_of(-1.0), [(-5.0, True), (-4.0, False)]
    progress.note(standing([(10, -5), (0, -5), (30, -4), (60, -4)], kinds=["DE", "GA", "DE", "SQP"], optima=optima))
    assert picture(progress, 80, 24).plain.splitlines()[3:5] == ["budget  SQP 60%, DE 40%", "optima  5 bred, 4"]


def test_a_noisy_runs_display_never_shows_its_luckiest_value(capfd):
    random = np.random.default_rng(1)
    result = islands.minimize(lambda x: x @ x + random.normal(), [(-5, 5)] * 2, max_evals=3000, seed=1, progress=True)
    assert f"noisy, {result.fun:.5g} +/- {result.fun_error:.2g}" in capfd.readouterr().err.splitlines()[-1]


@pytest.mark.parametrize(("width", "height"), [(20, 5), (40, 12), (80, 24)])
@pytest.mark.parametrize("count", [2, 3, 20])
def test_a_front_fits_its_terminal(count, width, height):
    progress, random = progress_of(), np.random.default_rng(1)
    progress.objectives = {f"objective {number} " * 3: "min" for number in range(count)}
    for points in (0, 1, 500):
        front = random.choice([-1.7e308, 0, 1, 1.7e308], (points, count))
        progress.note(standing([(points + 1, 0)], front=front, hypervolume=points))
        lines = picture(progress, width, height, ascii_only=True).plain.splitlines()
        assert len(lines) < height
        assert all(len(line) < width and line.isascii() for line in lines)


def test_a_front_of_two_is_drawn_the_right_way_up():
    progress = progress_of()
    progress.objectives = {"cost": "min", "mass": "min"}
    progress.note(standing([(9, 0)], front=np.array([[1.0, 8], [3, 2]]), hypervolume=1))
    name, top, *_, bottom, _, axis = picture(progress, 40, 24).plain.splitlines()[5:]
    assert (name, top.strip(), bottom.split()) == ("mass (min)", "8 │▀", ["2", "│", "▄"])
    assert axis.split() == ["1", "cost", "(min)", "3"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX terminal")
def test_a_terminal_gets_live_frames_and_its_cursor_back_while_stdout_keeps_what_is_printed():
    ours, theirs = os.openpty()
    words = [sys.executable, "-c", SLOW_RUN.format("lambda so_far: print('epoch')")]
    environment = os.environ | {"TERM": "xterm", "PYTHONIOENCODING": "utf-8"}
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=theirs, env=environment) as child:
        os.close(theirs)
        shown = b""
        with contextlib.suppress(OSError), open(ours, "rb", buffering=0) as terminal:
            while chunk := terminal.read(2**16):
                shown += chunk
        assert child.stdout.read() == b"epoch\n" * 2
    assert shown.decode().count("%") > 1
    assert b"120 of 120" in shown
    assert shown.rindex(b"\x1b[?25h") > shown.rindex(b"\x1b[?25l")


def test_a_notebook_gets_one_output_that_is_updated_in_place():
    from jupyter_client.manager import run_kernel

    messages = []
    with run_kernel() as kernel:
        reply = kernel.execute_interactive(SLOW_RUN.format(None), output_hook=messages.append, timeout=300)
    frames = [message for message in messages if message["msg_type"].endswith("display_data")]
    assert reply["content"]["status"] == "ok"
    assert [frame["msg_type"] for frame in frames][:2] == ["display_data", "update_display_data"]
    assert len({frame["content"]["transient"]["display_id"] for frame in frames}) == 1
    assert "120 of 120 evaluations" in frames[-1]["content"]["data"]["text/html"]
