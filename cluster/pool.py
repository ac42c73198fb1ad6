"""A pool of workers that each hold a copy of one object. The dead are replaced, and new nodes are used."""

import contextlib
import functools
import math
import os
import pickle
import secrets
import sys
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from multiprocessing.connection import wait
from time import monotonic, sleep
from typing import Any, NamedTuple

from cluster import output, shipping
from cluster import session as sessions
from cluster.actor import Actor, Parcel
from cluster.channel import IS_AVAILABLE, Channel
from cluster.errors import ClusterError, WorkerLost, check_start
from cluster.machine import changes_since, cpu_count, end_descendants
from cluster.ownership import is_users
from cluster.resources import fit
from cluster.sources import sources

SURVEY_EVERY = 1.0  # Seconds between looks for new nodes.
STRAGGLERS = 5.0  # Seconds that the first workers wait for the rest.
NO_ROOM = 600.0  # Seconds to wait for room on a cluster that is full, or still growing.
FAILED_STARTS = 5
TURN = 0.02  # Seconds to wait on sockets before a look at the workers that are starting.


@dataclass(eq=False)
class Worker:
    """The driver's record of an actor. `calls` are (reference, tag), oldest first.

    `since` is when the oldest could have begun. On a private Ray, calls go by a `channel`, and have no reference.
    The actor answers them all in the call `serving`.
    """

    actor: Any
    pid: Any
    relay: output.Relay
    calls: deque[tuple[Any, Any]] = field(default_factory=deque)
    since: float = 0.0
    channel: Channel | None = None
    serving: Any = None


class Reply(NamedTuple):
    """The answer to one call, or with `lost`, word that the worker died holding the calls with those tags."""

    worker: Worker
    tag: Any = None
    value: Any = None
    error: BaseException | None = None
    lost: list[Any] | None = None


class Pool:
    """`workers` is a count, or -1 for as many as fit. `resident.prepare()`, if there is one, runs in each of them.

    Nothing is retried here: a fresh worker has a fresh resident, and only the caller knows what to replay.
    """

    def __init__(
        self,
        resident: Any,
        workers: int,
        address: str | None = None,
        resources: Mapping[str, float] | None = None,
        say: Callable[[str], None] = lambda message: None,
    ) -> None:
        packed = shipping.pack(resident)  # What cannot travel is refused before Ray starts.
        self.needs = {name: amount for name, amount in {"CPU": 1.0, **(resources or {})}.items() if amount}
        self.wanted = math.inf if workers < 0 else workers
        self.session = sessions.connect(int(min(self.wanted, cpu_count())), address)
        self.ray, private = self.session.ray, self.session.private
        self._threads = 1
        if private:  # Here the count alone decides, so that a later call can ask for more than the first.
            cpus = self.needs.pop("CPU", 1.0)
            self.wanted = max(1, fit({"CPU": cpu_count()}, {"CPU": cpus})) if workers < 0 else workers
            self._threads = 1 if "OMP_NUM_THREADS" in os.environ else max(1, int(cpus))  # The user's own stands.
        for name, amount in () if self.session.may_grow else self.needs.items():
            most = max(node.get(name, 0) for node in self._nodes())
            if most < amount and (most or name != "CPU"):
                raise ClusterError(f"a worker needs {amount:g} {name}, but no node of this Ray has more than {most:g}")
        environment = changes_since(self.session.environment) if private else {}
        path = [os.path.abspath(folder) for folder in sys.path]
        path = [folder for folder in path if private or is_users(folder)]
        code, loggers = {} if private else sources(), output.logger_states()
        self._parcel = self.ray.put(Parcel(packed, path, sys.argv, os.getcwd(), environment, code, loggers))
        self.ready: list[Worker] = []
        self._starting: list[Worker] = []
        self._failed_starts, self._surveyed, self._staffed = 0, -math.inf, monotonic()
        self._first_ready, self._say, self._has_said = math.inf, say, False
        self._room: float = math.inf
        self.session.pools.add(self)
        self._survey()

    @property
    def size(self) -> int:
        """The workers that are ready or on their way, without those that wait for the cluster to grow."""
        return max(len(self.ready), int(min(len(self.ready) + len(self._starting), self._room)))

    @property
    def assembled(self) -> bool:
        """Whether the first workers are all here, or have been waited for long enough."""
        if 0 < len(self.ready) == self.size:
            self._first_ready = -math.inf
        return monotonic() > self._first_ready + STRAGGLERS

    @property
    def _is_plain(self) -> bool:
        """Whether the workers are of the kind that stays warm between calls."""
        return self.session.private and not self.needs and self._threads == 1

    def call(self, worker: Worker, tag: Any, method: str, *args: Any) -> None:
        """Queue `resident.method(*args)` on a worker. Its calls run in order."""
        if not worker.calls:
            worker.since = monotonic()
        message = shipping.dumps((method, args))
        worker.calls.append((None if worker.channel else worker.actor.call.remote(message), tag))
        if worker.channel:
            worker.channel.send(message)

    def takers(
        self, queue: deque[Any], is_suspect: Callable[[Any], Any], ahead: Callable[[], bool]
    ) -> Iterator[Worker]:
        """The workers to give the queue's next items, as the caller takes them. Items are the calls' tags.

        While `ahead` says so, a worker gets a second call, which hides the round trip. An item that may have killed
        a worker runs alone, since a death can swallow the answer to the call before the fatal one.
        """
        for depth in (1, 2):
            for worker in self.ready:
                if not queue or (depth == 2 and not ahead()):
                    return
                if not worker.calls or (
                    len(worker.calls) < depth and not any(map(is_suspect, (worker.calls[0][1], queue[0])))
                ):
                    yield worker

    def wait(self, timeout: float) -> list[Reply]:
        """The replies that are in, waiting up to `timeout` seconds for anything to happen."""
        if monotonic() > self._surveyed + SURVEY_EVERY:
            self._survey()
        return [reply for worker in self._answered(max(timeout, 0)) if (reply := self._collect(worker))]

    def dismiss(self, worker: Worker, alive: bool = True) -> list[Any]:
        """Kill a worker with its children, and return the tags of its calls. Another takes its place."""
        (self.ready if worker in self.ready else self._starting).remove(worker)
        if alive and self.session.private and self.ray.wait([worker.pid], timeout=0)[0]:
            with contextlib.suppress(self.ray.exceptions.RayError):
                end_descendants(self.ray.get(worker.pid))
        worker.relay.catch_up()
        self.ray.kill(worker.actor)
        if worker.channel:
            worker.channel.close()
        self._surveyed = -math.inf
        return [tag for _, tag in worker.calls]

    def close(self) -> None:
        try:
            if self.ray.is_initialized() and not self.session.has_died:
                self._release()
        finally:
            self.session.pools.discard(self)
            for worker in self.ready:
                if worker.channel:
                    worker.channel.close()

    def _release(self) -> None:
        for worker in (*self.ready, *self._starting):
            if worker.calls:
                self.dismiss(worker)
            elif worker.channel:
                worker.channel.close()
        leaving = [worker.actor.move_out.remote() for worker in self.ready]
        if self._is_plain:
            self.session.warm += [(worker.actor, worker.pid) for worker in self.ready]
            self.ready = []
        elif leaving:
            self.ray.wait(leaving, num_returns=len(leaving), timeout=1)
        for worker in list(self.ready):
            self.dismiss(worker)

    def _answered(self, timeout: float) -> list[Worker]:
        """The workers whose oldest call is over. Sockets and Ray cannot be waited for at once, so they take turns."""
        busy = [worker for worker in (*self.ready, *self._starting) if worker.calls]
        direct: dict[Any, Worker] = {worker.channel: worker for worker in busy if worker.channel}
        oldest = {worker.calls[0][0]: worker for worker in busy if not worker.channel}
        answered = []
        if direct:
            answered, timeout = [direct[each] for each in wait(direct, min(timeout, TURN) if oldest else timeout)], 0
        if oldest:
            done, others = self.ray.wait(list(oldest), timeout=timeout)
            if done and len(others) > 2:
                done += self.ray.wait(others, num_returns=len(others), timeout=0)[0]
            answered += [oldest[reference] for reference in done]
        elif not direct:
            sleep(timeout)
        return answered

    def _receive(self, worker: Worker) -> bytes | bytearray:
        """Raises RayError if the worker is lost."""
        try:
            if worker.channel:
                return worker.channel.receive()
            answer = self.ray.get(worker.calls[0][0])
            if worker.relay.folder and IS_AVAILABLE:  # It has just moved in.
                worker.serving = worker.actor.serve.remote()
                worker.channel = Channel(worker.relay.folder)
            return answer
        except (EOFError, OSError) as error:
            if worker.serving is None:  # Ray's errors take on the class of the one that the actor raised.
                raise
            self.session.check()
            self.ray.get(worker.serving, timeout=STRAGGLERS)  # Ray knows the cause.
            raise self.ray.exceptions.RayError from error

    def _collect(self, worker: Worker) -> Reply | None:
        tag, starting = worker.calls[0][1], worker in self._starting
        try:
            value, error, written = pickle.loads(self._receive(worker))
        except self.ray.exceptions.RayError as death:
            self.session.check()
            cause = WorkerLost(f"The worker was lost ({type(death).__name__}).")
            lost = self.dismiss(worker, alive=False)
            if starting:
                self._failed_starts += 1
                check_start(death, is_last_try=self._failed_starts > FAILED_STARTS + self.size)
            return None if starting else Reply(worker, error=cause, lost=lost)
        worker.relay.show(written)
        worker.calls.popleft()
        worker.since = monotonic()
        if not starting:
            return Reply(worker, tag, value, error)
        self._starting.remove(worker)
        self.ready.append(worker)
        self._failed_starts, self._first_ready = 0, min(self._first_ready, worker.since)
        if error:
            raise error
        return None

    def _nodes(self) -> list[dict[str, float]]:
        return [node["Resources"] for node in self.ray.nodes() if node["Alive"]]

    def _survey(self) -> None:
        """Start the workers that fit. On a cluster that may grow, start the rest too, for its autoscaler to see."""
        self.session.check()
        for worker in (*self.ready, *self._starting):
            worker.relay.catch_up()
        self._surveyed = monotonic()
        if (self.needs or self.wanted == math.inf) and len(self.ready) < self.wanted:
            self._room = sum(fit(node, self.needs) for node in self._nodes())
        count = min(self.wanted, self._room)
        if self.session.may_grow:  # "As many as fit" must not grow a cluster to its limit.
            count = max(count, 1) if self.wanted == math.inf else self.wanted
        for _ in range(int(min(count - len(self.ready) - len(self._starting), 4096))):
            self._start_worker()
        placed = [worker.pid for worker in self._starting]
        if self.ready or (placed and self.ray.wait(placed, timeout=0)[0]):
            self._staffed = self._surveyed
        elif self._surveyed > self._staffed + NO_ROOM:
            raise ClusterError(f"for {NO_ROOM:g} s no node has had room for a worker, which needs {self.needs}")
        elif self._surveyed > self._staffed + 2 * STRAGGLERS and self.needs and not self._has_said:
            self._has_said = True
            self._say(f"Waiting for a node with room for a worker, which needs {self.needs}.")

    def _start_worker(self) -> None:
        if self.session.warm and self._is_plain:
            actor, pid = self.session.warm.pop()
        else:
            custom = dict(self.needs)
            cpus, gpus, memory = custom.pop("CPU", 0), custom.pop("GPU", 0), custom.pop("memory", None)
            options = {"num_cpus": cpus, "num_gpus": gpus, "memory": memory, "resources": custom}
            actor = _actor_class(self.ray).options(scheduling_strategy="SPREAD", **options).remote(self._threads)
            pid = actor.pid.remote()
        scratch = self.session.folder and os.path.join(self.session.folder, secrets.token_hex(8))
        moving_in = actor.move_in.remote(self._parcel, scratch)
        self._starting.append(Worker(actor, pid, output.Relay(scratch), deque([(moving_in, None)])))


@functools.cache
def _actor_class(ray: Any) -> Any:
    # Ray's own restarts would rerun a call on a fresh resident, and give a wrong answer without a word.
    return ray.remote(max_restarts=0, max_task_retries=0, enable_task_events=False)(Actor)
