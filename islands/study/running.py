"""Doing a study's runs, here or on Ray, and guessing beforehand how long they will take."""

import contextlib
import itertools
from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from statistics import fmean
from time import monotonic

from islands import namesakes
from islands.study.trial import Record, Runner, Trial, failure, record_of

CHUNK_WORK = 50_000_000  # Evaluations times variables: a few tenths of a second, for a compiled objective.
PILOT_SECONDS, PILOTS = 0.25, 16


def perform(
    runner: Runner, trials: Sequence[Trial], work: Sequence[float], workers: int, address: str | None
) -> Generator[tuple[Trial, Record], None, None]:
    """Each trial with its record, as they finish. `work` is the size of a run on each case."""
    if not (trials and (workers or address)):
        yield from ((trial, runner([trial])[0]) for trial in trials)
        return
    namesakes.check_unshadowed("cluster")
    import cluster

    chunks = list(_chunks(trials, work, workers if workers > 0 else 16))
    fan_out = cluster.fan_out  # type: ignore[attr-defined, unused-ignore]
    with contextlib.closing(fan_out(runner, chunks, workers=workers or -1, address=address)) as finished:
        for index, records in finished:
            if isinstance(records, BaseException):
                records = [failure(records)] * len(chunks[index])
            yield from zip(chunks[index], records, strict=True)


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
