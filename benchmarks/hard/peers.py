"""The other optimisers. Each searches in this process until its trial raises Over, restarting if it stops by itself."""

import importlib.metadata
import inspect
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from benchmarks.hard.missions import Trial
from benchmarks.quality.peers import _minion
from benchmarks.quality.trial import Over


def arrde(trial: Trial) -> None:
    """Told the budget, with its own defaults."""
    _minion(trial, "ARRDE")


def coordinated_retry(trial: Trial) -> None:
    """`advretry.minimize` with its defaults, but seeded, and with its one worker's loop run here.

    Its default of 5,000 retries plans for 200 million evaluations. It is given as many as the budget holds instead.
    """
    from fcmaes import advretry, optimizer
    from loguru import logger
    from scipy.optimize import Bounds

    logger.disable("fcmaes")
    np.random.seed(trial.task.seed)  # It splits each retry between DE and CMA-ES by the global generator.
    rng, first_length, interval = np.random.default_rng(trial.task.seed), 1500, 100
    retries = spent = 0
    while spent < trial.task.budget:  # Its retries grow by about their first length after every interval.
        spent, retries = spent + first_length * (1 + retries // interval), retries + 1
    longest = min(50, 1 + retries // interval)
    store = advretry.Store(trial.one, Bounds(trial.low, trial.high), longest, interval, num_retries=retries)
    store.rg.seed(trial.task.seed)
    store.num_retries = np.inf  # Retries that converge early leave budget over, and it goes on with the same store.
    retry = optimizer.de_cma(first_length).minimize

    def search(*args: Any) -> Any:
        if trial.is_over:  # Its native code swallows what the objective raises.
            raise Over
        return retry(*args)

    advretry._retry_loop(0, [rng], store, search, np.inf)


def biteopt(trial: Trial) -> None:
    """The deep variant, with six populations, since the missions have many basins. It starts afresh if it stalls."""
    from fcmaes import bitecpp
    from scipy.optimize import Bounds

    rng, bounds = np.random.default_rng(trial.task.seed), Bounds(trial.low, trial.high)
    while not trial.is_over:
        left = trial.task.budget - trial.spent
        bitecpp.minimize(trial.one, bounds, max_evaluations=left, M=6, stall_criterion=64, rg=rng)


class Peer(NamedTuple):
    search: Callable[[Trial], Any]
    package: str
    helpers: tuple[Callable[..., Any], ...] = ()

    @property
    def set_up(self) -> str:
        """All that a cached run depends on besides its task. The missions themselves come from fcmaes."""
        versions = [importlib.metadata.version(package) for package in (self.package, "fcmaes")]
        return "\n".join([*versions, *map(inspect.getsource, (self.search, *self.helpers))])


PEERS = {
    "ARRDE": Peer(arrde, "minionpy", (_minion,)),
    "coordinated retry": Peer(coordinated_retry, "fcmaes"),
    "BiteOpt": Peer(biteopt, "fcmaes"),
}
