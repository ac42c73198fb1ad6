"""Candidates fanned out over workers. An input that hangs or kills its worker is tracked down here."""

import math
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from time import monotonic
from typing import NamedTuple

import numpy as np

import cluster
from islands.errors import RunError
from islands.evaluation.batch import Batch
from islands.evaluation.objective import Objective
from islands.hosts.pace import Pace
from islands.hosts.worker import SLICE, Scored

SHORTEST_CALL = 0.003  # Seconds of work that are worth a round trip.
PREFETCH_BELOW = 0.02  # Seconds an evaluation. A second call hides the round trip, but unbalances longer work.
GRACE = 1.0  # Seconds for a worker to report its own timeout. One stuck in compiled code cannot.
DEATHS = 2  # Workers that an input may kill on its own, beyond `retries`, before it counts as failed.


class EvaluationTimeout(RunError, TimeoutError):
    """A call of the objective ran past `timeout`."""


@dataclass(eq=False)
class Job:
    """An island's candidates that need scores."""

    island: int
    batch: Batch
    left: int
    strikes: Counter[tuple[int, type]] = field(default_factory=Counter)


class Chunk(NamedTuple):
    """Rows of a job, of which `most` may go in one call. That falls after a death or a timeout, to find the cause."""

    job: Job
    rows: np.ndarray
    most: float = math.inf

    def is_suspect(self) -> bool:
        return self.most < math.inf


class EvaluationsOnWorkers:
    def __init__(
        self, pool: cluster.Pool, objective: Objective, timeout: float | None, pace: Pace, say: Callable[[str], None]
    ) -> None:
        self.pool, self.objective, self.timeout, self.pace, self.say = pool, objective, timeout, pace, say
        self._queue: deque[Chunk] = deque()
        self.queued = 0
        self.found_fatal_input = False
        """Whether an input has been found that hangs or kills workers."""

    @property
    def out(self) -> int:
        """Calls that have not been answered."""
        return sum(len(worker.calls) for worker in self.pool.ready)

    def add(self, island: int, batch: Batch, rows: np.ndarray) -> Job:
        self._queue.append(Chunk(job := Job(island, batch, len(rows)), rows))
        self.queued += len(rows)
        return job

    def clear(self) -> None:
        self._queue.clear()
        self.queued = 0

    def dispatch(self) -> None:
        """Chunks shrink as the queue does, so that workers finish together."""
        pace = self.pace.seconds
        is_quick = pace is not None and pace < PREFETCH_BELOW
        for worker in self.pool.takers(self._queue, Chunk.is_suspect, ahead=lambda: is_quick):
            chunk = self._take(self._chunk_size(pace))
            self.pool.call(worker, chunk, "score", chunk.job.batch.take(chunk.rows), chunk.job.island)

    def collect(self, reply: cluster.Reply) -> Job | None:
        """Take in an answer or a death. Returns the job that it concerned."""
        if reply.lost is not None:
            self.say(f"Replacing a worker. {reply.error}")
            if len(reply.lost) == 1:
                return self._lose(reply.lost, RunError("the objective killed the worker that it ran in"), DEATHS)
            self._put_back([self._narrowed(chunk) for chunk in reply.lost])
            return None
        if reply.error:
            raise reply.error
        chunk: Chunk = reply.tag
        scored: Scored = reply.value
        chunk.job.batch.put(chunk.rows, scored.batch)
        unscored = chunk._replace(rows=chunk.rows[~scored.batch.scored])
        chunk.job.left -= len(chunk.rows) - len(unscored.rows)
        if scored.error:
            raise scored.error
        if scored.overdue:
            self._put_back(self.pool.dismiss(reply.worker))
            at_fault = len(unscored.rows) if self.objective.batch else 1
            self._put_back([unscored._replace(rows=unscored.rows[at_fault:])])
            self._blame(unscored._replace(rows=unscored.rows[:at_fault]), self._timed_out(), 1)
        else:
            self.pace.note(scored.seconds, len(chunk.rows) - len(unscored.rows))
            self._put_back([unscored])
        return chunk.job

    def kill_overdue(self) -> list[Job]:
        if not self.timeout:
            return []
        calls = (1 + self.objective.retries) * (1 + len(self.objective.constraints))
        late = monotonic() - calls * self.timeout - 2 * SLICE - GRACE
        stuck = [worker for worker in self.pool.ready if worker.calls and worker.since < late]
        return [self._lose(self.pool.dismiss(worker), self._timed_out(), 1) for worker in stuck]

    def _timed_out(self) -> Exception:
        self.say("Replacing a worker whose call ran past the timeout.")
        return EvaluationTimeout(f"the call was killed after its timeout of {self.timeout:g} s")

    def _chunk_size(self, pace: float | None) -> float:
        workers = len(self.pool.ready)
        if self.objective.batch:  # A batch may cost the same whatever its size: split it only for idle workers.
            return math.ceil(self.queued / max(1, workers - self.out))
        if pace is None:
            return 1
        fair = min(self.queued / (1.5 * workers), SLICE / 2 / (pace + 1e-9))
        return max(1, int(fair), int(SHORTEST_CALL / (pace + 1e-9)))

    def _take(self, size: float) -> Chunk:
        chunk = self._queue.popleft()
        count = int(min(size, chunk.most, len(chunk.rows)))
        if count < len(chunk.rows):
            self._queue.appendleft(chunk._replace(rows=chunk.rows[count:]))
        self.queued -= count
        return chunk._replace(rows=chunk.rows[:count])

    def _put_back(self, chunks: list[Chunk]) -> None:
        self._queue.extendleft(chunk for chunk in reversed(chunks) if len(chunk.rows))
        self.queued += sum(len(chunk.rows) for chunk in chunks)

    def _lose(self, chunks: list[Chunk], error: Exception, strikes: int) -> Job:
        """Blame a lost worker's oldest call, which alone had begun, and queue its others again."""
        running, *waiting = chunks
        self._put_back(waiting)
        self._blame(running, error, strikes)
        return running.job

    def _narrowed(self, chunk: Chunk) -> Chunk:
        return chunk._replace(most=math.ceil(len(chunk.rows) / 2) if self.objective.batch else 1)

    def _blame(self, chunk: Chunk, error: Exception, strikes: int) -> None:
        job, rows = chunk.job, chunk.rows
        if len(rows) != 1:
            return self._put_back([self._narrowed(chunk)])
        row = int(rows[0])
        job.strikes[row, type(error)] += 1
        if job.strikes[row, type(error)] < strikes + self.objective.retries:
            return self._put_back([self._narrowed(chunk)])
        self.found_fatal_input = True
        self.objective.fail(error, job.batch, row, job.island)
        job.left -= 1
