"""Doing a study's runs, here or on Ray, and guessing beforehand how long they will take."""

import contextlib
import functools
import importlib
import itertools
import sys
from collections import defaultdict, deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from statistics import fmean, median_low
from time import monotonic
from typing import Any

from islands.compiling import cache
from islands.config import shadowing
from islands.errors import InputError
from islands.problems.bbob import let_ioh_travel
from islands.run.identity import Point
from islands.study.records import Record, failure
from islands.study.trial import Runner, Trial

CHUNK_WORK = 50_000_000  # Evaluations times variables: a few tenths of a second, for a compiled objective.
BEST_PACE = 2e-9  # Seconds for a unit of that work, until it has been timed.
RAY_STARTS_IN = 4.0
FEW_CORES = 4  # With more, this process has enough to do in feeding the workers.
PILOT_SECONDS, PILOTS, MOST_TRIES = 0.25, 16, 12


def perform(
    runner: Runner, trials: Sequence[Trial], work: Sequence[float], workers: int, address: str | None
) -> Generator[tuple[Trial, Record], None, None]:
    """Each trial with its record, as they finish. `work` is the size of a run on each case, where that is known."""
    if not (trials and (workers or address)):
        yield from ((trial, runner([trial])[0]) for trial in trials)
        return
    let_ioh_travel()
    waiting, count, cluster = deque(trials), cores_for(workers, address), _cluster()
    is_quick = not address and max(work) <= CHUNK_WORK
    # Taking a worker's place saves the start of one. A Ray that the user has started may be a whole cluster.
    joins_in = is_quick and 1 < count <= FEW_CORES and "ray" not in sys.modules
    others = count - 1 if joins_in else workers or -1
    spread = functools.partial(cluster.fan_out, runner, workers=others, address=address)
    if is_quick:
        yield from _head_start(runner, waiting, work, lambda: list(spread([[]] * (count - joins_in))))
    chunks = list(_chunks(waiting, work, max(count, 64) if address else count))
    with _sending():
        for index, records in spread(chunks, joins_in=joins_in):
            if isinstance(records, BaseException):
                records = [failure(records)] * len(chunks[index])
            yield from zip(chunks[index], records, strict=True)


def score(runner: Runner, workers: int, address: str | None, questions: list[Any]) -> list[list[Point] | None]:
    """`runner.score` of each, where the runs go: the user's code may work nowhere else."""
    if not (questions and (workers or address)):
        return list(map(runner.score, questions))
    let_ioh_travel()
    with _sending():
        answers = dict(_cluster().fan_out(runner.score, questions, workers=workers or -1, address=address))
    return [answer if isinstance(answer, list) else None for _, answer in sorted(answers.items())]


@contextlib.contextmanager
def _sending() -> Iterator[None]:
    try:
        yield
    except _cluster().Unsendable as error:
        raise InputError(f"the study cannot be sent to workers ({error}): run it with workers=0") from error


def cores_for(workers: int, address: str | None) -> int:
    """How many runs go on at once. A cluster whose size is not given is taken to be like this machine."""
    here = _cluster().cpu_count() if workers or address else 1
    return here if workers < 1 else workers if address else min(workers, here)


def _cluster() -> Any:
    shadowing.check_unshadowed("cluster")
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


def seconds_for(runner: Runner, trials: Sequence[Trial]) -> float:
    """One core's time for `trials`, from the first moments of a few of them on each problem."""
    waiting = defaultdict(list)
    for trial in trials:
        waiting[trial.case, runner.settings[trial.setting].optimiser and trial.setting + 1].append(trial)
    total, turns = 0.0, itertools.count()
    for listed in waiting.values():
        by_setting = list({trial.setting: trial for trial in listed}.values())
        count = min(len(by_setting), -(-PILOTS // len(waiting)))
        pilots = [by_setting[next(turns) * 7919 % len(by_setting)] for _ in range(count)]  # A prime, to spread them.
        total += len(listed) * fmean(_seconds_a_run(runner, pilot) for pilot in pilots)
    return total


def _seconds_a_run(runner: Runner, pilot: Trial) -> float:
    """The better of two tries that compiled nothing. The first of them may still have had to load."""
    rates: list[float] = []
    compiled: list[bool] = []
    cache.on_compile.append(listener := lambda: compiled.append(True))
    try:
        for tries_left in reversed(range(MOST_TRIES)):
            compiled.clear()
            began = monotonic()
            share = runner.pilot(pilot, PILOT_SECONDS)
            if not (compiled and tries_left):
                rates.append((monotonic() - began) / share)
            if len(rates) == 2:
                break
    finally:
        cache.on_compile.remove(listener)
    return min(rates)
