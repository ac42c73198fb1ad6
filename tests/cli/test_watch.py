"""Following a run from another process."""

import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path

import islands
from islands.report.display import saved


def until_shown(nfev):
    """An objective that holds its run, after `nfev` calls, until the watcher has drawn it."""
    calls, shown = [], threading.Event()

    def objective(x):
        calls.append(x)
        time.sleep(0.11 * (len(calls) <= nfev))
        if len(calls) == nfev + 1:
            shown.wait(60)
        return x[0]

    return objective, shown


def test_a_run_is_shown_while_it_works_and_its_result_when_it_ends(project):
    objective, shown = until_shown(8)
    given = {"algorithm": "PSO", "n_islands": 1, "population": 2, "max_evals": 20, "out": "run"}
    run = threading.Thread(target=lambda: islands.minimize(objective, [(1, 2)], **given))
    run.start()
    while run.is_alive() and not ((progress := saved.read(project / "run")) and progress.nfev):
        time.sleep(0.05)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-m", "islands", "watch", "run"], **pipes) as watcher:
        first = watcher.stderr.readline()
        shown.set()
        out, err = watcher.communicate()
    run.join()
    assert " of 20 evaluations" in first
    assert not first.startswith("100%")
    assert err.splitlines()[-1].startswith("100%")
    assert (watcher.returncode, out.split()[:2]) == (0, ["best", repr(islands.load("run").fun)])


def test_a_run_that_died_is_said_to_have(command, project):
    def copy_once_saved(x):
        time.sleep(0.02)
        if Path("run/result.json").exists() and not Path("copy").exists():
            shutil.copytree("run", "copy", ignore=shutil.ignore_patterns("*.draft"))
        return x[0]

    settings = {"algorithm": "PSO", "population": 2, "max_evals": 9999, "migration": islands.Migration(interval=1)}
    islands.minimize(copy_once_saved, [(1, 2)], out="run", callback=lambda _: Path("copy").exists(), **settings)
    watched = command("watch copy")
    assert (watched.code, "died" in watched.out, "islands resume" in watched.err) == (1, True, True)


def test_a_folder_with_no_readable_progress_gives_its_result_and_one_with_no_run_is_refused(command, project):
    shutil.copytree(Path(__file__).parents[1] / "fixtures/runs-1/preset-ga", "old")
    assert command("watch old --json").json["fun"] == islands.load("old").fun
    Path("old", saved.FILE).write_text("damaged")
    assert command("watch old").out.startswith("best")
    refused = command("watch nowhere")
    assert (refused.code, "holds no run" in refused.err) == (2, True)
