"""Doing a study's runs, here or on Ray, and guessing beforehand how long they will take."""

import functools
import importlib
import itertools
from collections import defaultdict, deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from statistics import fmean, median_low
from time import monotonic
from typing import Any

from islands import namesakes
from islands.errors import InputError
from islands.problems.bbob import let_ioh_travel
from islands.study.trial import Record, Runner, Trial, failure, record_of

CHUNK_WORK = 50_000_000  # Evaluations times variables: a few tenths of a second, for a compiled objective.
BEST_PACE = 2e-9  # Seconds for a unit of that work, until it has been timed.
RAY_STARTS_IN = 4.0
PILOT_SECONDS, PILOTS = 0.25, 16


def perform(
    runner: Runner, trials: Sequence[Trial], work: Sequence[float], workers: int, address: str | None
) -> Generator[tuple[Trial, Record], None, None]:
    """Each trial with its record, as they finish. `work` is the size of a run on each case, where that is known."""
    if not (workers or address):
        yield from ((trial, runner([trial])[0]) for trial in trials)
        return
    let_ioh_travel()
    waiting, count, cluster = deque(trials), cores_for(workers, address), _cluster()
    spread = functools.partial(cluster.fan_out, runner, workers=workers or -1, address=address)
    if not address and max(work) <= CHUNK_WORK:
        yield from _head_start(runner, waiting, work, lambda: list(spread([[]] * count)))
    chunks = list(_chunks(waiting, work, max(count, 64) if address else count))
    try:
        for index, records in spread(chunks):
            if isinstance(records, BaseException):
                records = [failure(records)] * len(chunks[index])
            yield from zip(chunks[index], records, strict=True)
    except cluster.Unsendable as error:
        raise InputError(f"the study cannot be sent to workers ({error}): run it with workers=0") from error


def cores_for(workers: int, address: str | None) -> int:
    """How many runs go on at once. A cluster whose size is not given is taken to be like this machine."""
    here = _cluster().cpu_count() if workers or address else 1
    return here if workers < 1 else workers if address else min(workers, here)


def _cluster() -> Any:
    namesakes.check_unshadowed("cluster")
    return importlib.import_module("cluster")


def _head_start(
    runner: Runner, waiting: deque[Trial], work: Sequence[float], start_workers: Callable[[], object]
) -> Iterator[tuple[Trial, Record]]:
    """Do quick runs here while Ray starts. A study that is over sooner than that never starts it."""
    left, paces = sum(work[trial.case] for trial in waiting), deque([BEST_PACE] * 2, maxlen=9)
    with ThreadPoolExecutor(1) as background:
        started = None
        while waiting and not (started and started.done()):
            if not started and left * median_low(paces) > RAY_STARTS_IN:
                started = background.submit(start_workers)
            trial, began = waiting.popleft(), monotonic()
            record = runner([trial])[0]
            left -= work[trial.case]
            paces.append((monotonic() - began) / work[trial.case])
            yield trial, record


def _chunks(trials: Sequence[Trial], work: Sequence[float], workers: int) -> Iterator[list[Trial]]:
    """Quick runs travel together, in chunks that shrink towards the end so that the workers finish together."""
    chunk: list[Trial] = []
    load = 0.0
    for done, trial in enumerate(trials):
        load += work[trial.case]
        if chunk and (load > CHUNK_WORK or len(chunk) >= min(64, (len(trials) - done) / (4 * workers))):
            yield chunk
            chunk, load = [], work[trial.case]
        chunk.append(trial)
    if chunk:
        yield chunk


def seconds_for(runner: Runner, trials: Sequence[Trial], budgets: Sequence[int]) -> float:
    """One core's time for `trials`, from the first moments of a few of them on each problem."""
    waiting = defaultdict(list)
    for trial in trials:
        waiting[trial.case].append(trial)
    total, turns = 0.0, itertools.count()
    for case, listed in waiting.items():
        by_setting = list({trial.setting: trial for trial in listed}.values())
        count = min(len(by_setting), -(-PILOTS // len(waiting)))
        pilots = [by_setting[next(turns) * 7919 % len(by_setting)] for _ in range(count)]  # A prime, to spread them.
        total += len(listed) * budgets[case] * fmean(_seconds_an_evaluation(runner, pilot) for pilot in pilots)
    return total


def _seconds_an_evaluation(runner: Runner, pilot: Trial) -> float:
    """The better of two tries, since the first may have to load and compile."""
    rates = []
    for _ in range(2):
        began = monotonic()
        result = runner.search(pilot, max_time=PILOT_SECONDS)
        if result.stop != "max_time":
            record_of(result)
        rates.append((monotonic() - began) / max(result.nfev, 1))
    return min(rates)
