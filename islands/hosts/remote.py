"""Islands on Ray.

With a quick objective, workers house the islands and only migrants travel. With a slow one, uneven work, a timeout or
an input that kills, the islands step here and their candidates fan out: every CPU works, and no value is lost.
An island is the same wherever it steps, so the choice follows the clock, and may change during a run.
"""

import contextlib
import dataclasses
import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from time import monotonic

import numpy as np

import cluster
from islands.archipelago.island import Island
from islands.archipelago.messages import Order, Report
from islands.errors import InputError
from islands.hosts.lodgings import Lodgings, deal
from islands.hosts.pace import Pace
from islands.hosts.resident import Resident
from islands.hosts.spreader import Job, Spreader
from islands.problem.objective import Objective
from islands.problem.scores import Scores
from islands.problems import Problem
from islands.problems.bbob import let_ioh_travel
from islands.settings import Settings

SLOW = 0.03  # Seconds an evaluation. Beyond this, round trips cost next to nothing, and every value is worth keeping.
ROUND_TRIPS = 0.004  # Seconds that fanning out adds to a generation.
LAST_WORDS = 2.0  # Seconds that workers get, at the end, to hand their islands back.


@contextlib.contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except cluster.Unsendable as error:
        raise InputError(
            f"the objective or what goes with it cannot be sent to Ray workers: {error}. "
            "Make such things in setup=, which runs in each worker, or use workers=0"
        ) from error


class RayHost:
    runs_ahead = True

    def __init__(
        self, islands: list[Island], objective: Objective, settings: Settings, say: Callable[[str], None]
    ) -> None:
        self.islands, self.plan, self.objective, self.say = islands, islands[0].plan, objective, say
        workers = settings.workers or (-1 if settings.address or settings.resources else 1)
        if workers < 0 and isinstance(objective.function, Problem) and not settings.address:
            workers = min(cluster.cpu_count(), self.plan.n_islands)  # It is too quick to gain from more.
        # Only the coordinator reads the graph, which may be large or hold the user's objects.
        resident = Resident(dataclasses.replace(self.plan, topology=None), objective, settings.timeout)
        let_ioh_travel()
        with _refusing():
            self.pool = cluster.Pool(resident, workers, settings.address, settings.resources, say)
        self.pace = Pace()
        self.spreader = Spreader(self.pool, objective, settings.timeout, self.pace, say)
        self.lodgings: Lodgings | None = None
        self._jobs: dict[int, Job] = {}
        self._reports: list[Report] = []
        self._busy_shares: dict[int, float] = {}
        self._newest = self._suspected = self._home_through = -1  # Epochs.
        self._advise()

    def send(self, orders: Sequence[Order]) -> None:
        if orders:
            self._newest = max(self._newest, orders[-1].epoch)
        if self.lodgings:
            return self.lodgings.send(orders)
        for order in orders:
            self.islands[order.island].orders.append(order)
        for number in {order.island for order in orders}:
            self._step(number)

    def work(self, deadline: float) -> list[Report]:
        while True:
            if self.pool.assembled:
                self._lodge(self.lodgings) if self.lodgings else self._spread()
            if self._reports or monotonic() > deadline:
                return self._hand_over()
            self._listen(deadline)

    def gather(self, last: bool) -> tuple[list[Report], list[Island]]:
        if last and self.lodgings:
            self.lodgings.leave()
        deadline = monotonic() + (LAST_WORDS if self.lodgings else LAST_WORDS / 4)
        while last and any(worker.calls for worker in self.pool.ready) and monotonic() < deadline:
            with contextlib.suppress(Exception):  # The run is over, and only keeps what has come in.
                self._listen(deadline)
        return self._hand_over(), self.lodgings.islands() if self.lodgings else self.islands

    def pulses(self) -> list[tuple[float, float]]:
        if self.lodgings:
            return [self.lodgings.lodgers[number].pulse for number in range(self.plan.n_islands)]
        return [island.pulse() for island in self.islands]

    def score(self, genes: np.ndarray) -> Scores:
        job = self.spreader.add(0, genes, Scores.blank(len(genes)), np.arange(len(genes)))
        while job.left:
            self.spreader.dispatch()
            self._listen(monotonic() + 0.1)
        return job.scores

    def close(self) -> None:
        deadline = monotonic() + 0.05  # Calls that were sent ahead end at once, and then their workers stay warm.
        with contextlib.suppress(Exception):
            while any(worker.calls for worker in self.pool.ready) and monotonic() < deadline:
                self.pool.wait(deadline - monotonic())
        self.pool.close()

    def _spread(self) -> None:
        if not self._suits_workers(margin=1):
            self.spreader.dispatch()
        elif not self.spreader.out:
            self.spreader.clear()
            self._jobs.clear()
            self.lodgings = Lodgings(self.pool, self.plan, self.pace, self.islands, self._suspected)
            self.lodgings.dispatch()

    def _lodge(self, lodgings: Lodgings) -> None:
        more_workers = len(lodgings.workers) < min(len(self.pool.ready), self.plan.n_islands)
        if more_workers or not self._suits_workers(margin=2):
            lodgings.leave()
        lodgings.dispatch()
        if lodgings.vacated:
            self.islands, self.lodgings = lodgings.islands(), None
            for number in range(self.plan.n_islands):
                self._step(number)
            self._spread()

    def _suits_workers(self, margin: float) -> bool:
        pace = self.pace.seconds
        if not self.pool.ready or (pace is None and not self.objective.compilable):
            return False
        if self.spreader.timeout or self.spreader.condemned:
            return False
        if not self.lodgings and self._home_through >= 0:
            oldest = min((island.orders[0].epoch for island in self.islands if island.orders), default=-1)
            if oldest <= self._home_through:
                return False
        generation = (pace or 0) * sum(self.plan.sizes) / self.plan.n_islands
        return (pace or 0) < margin * SLOW and self._busy_share() >= generation / (generation + margin * ROUND_TRIPS)

    def _busy_share(self) -> float:
        """How busy this many workers are when they house the islands: as measured, or else as their shares allow."""
        workers = len(self.pool.ready)
        if self.lodgings and (measured := self.lodgings.busy_share):
            self._busy_shares[len(self.lodgings.workers)] = measured
        if workers not in self._busy_shares:
            loads = np.bincount(deal(self.plan.weights, workers), self.plan.weights)
            self._busy_shares[workers] = loads.sum() / (workers * loads.max())
        return self._busy_shares[workers]

    def _listen(self, deadline: float) -> None:
        with _refusing():
            replies = self.pool.wait(deadline - monotonic())
        for reply in replies:
            if reply.lost is not None:
                self._suspect()
            if self.lodgings:
                if reply.lost is not None:
                    self.say(f"Replacing a worker, and replaying its islands. {reply.error}")
                try:
                    self.lodgings.collect(reply)
                finally:
                    self._reports += self.lodgings.reports
                    self.lodgings.reports.clear()
            else:
                self._finish(self.spreader.collect(reply))
        for job in self.spreader.kill_overdue():
            self._finish(job)

    def _suspect(self) -> None:
        """One death may be bad luck. After a second at the same spot, islands stay here until they are past it."""
        if not self.lodgings or self.lodgings.first_unreported <= self._suspected:
            self._home_through = max(self._home_through, self._newest)
        self._suspected = self._newest

    def _finish(self, job: Job | None) -> None:
        if job and not job.left and self._jobs.get(job.island) is job:
            del self._jobs[job.island]
            self._step(job.island)

    def _step(self, number: int) -> None:
        """Take an island as far as it goes without values, and ask for those that it wants."""
        island = self.islands[number]
        while island.orders and number not in self._jobs:
            if report := island.advance():
                self._reports.append(report)
            elif island.asked is not None:
                self._jobs[number] = self.spreader.add(number, island.asked, island.scores, island.wanted())

    def _hand_over(self) -> list[Report]:
        reports, self._reports = self._reports, []
        return reports

    def _advise(self) -> None:
        """Each island is one generation wide, and the one with the most generations to run sets the pace."""
        plan, workers = self.plan, self.pool.size
        shares = [weight / sum(plan.weights) for weight in plan.weights]
        width = round(min(size / share for size, share in zip(plan.sizes, shares, strict=True)))
        if width < workers:
            population = math.ceil(2 * workers * max(shares))
            message = f"these islands keep at most {width} of {workers} workers busy: population={population} would"
            warnings.warn(f"{message} fill them", stacklevel=2)
