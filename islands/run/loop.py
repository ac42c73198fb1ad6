"""The main loop of a run: it steps the search, and sees to the time limit, signals, the display and checkpoints."""

import contextlib
import signal
import warnings
from pathlib import Path
from time import monotonic
from typing import Any

from islands.archipelago.island import Island
from islands.archipelago.pooled import Pooled
from islands.archipelago.steps import jobs_for
from islands.compiling.ahead import compiling_ahead
from islands.config import shadowing
from islands.evaluation import program
from islands.hosts.host import Host
from islands.hosts.pooled import PooledHost
from islands.hosts.rounds import host_for
from islands.record.result import Result
from islands.report import display
from islands.run.saving import opened, take_stock, with_busy_share, write_run
from islands.run.search import Search
from islands.run.sharing import score_sparing
from islands.run.signals import Signals, Terminated
from islands.run.standing import standing_of
from islands.settings import Settings

TICK = 0.1  # Seconds between looks at the clock, the display and signals.
CHECKPOINT_EVERY = 4.0
CHECKPOINT_SHARE = 0.1  # The most of the time that checkpoints take. Large ones come more rarely.


def execute(fun: Any, bounds: Any, sign: float, settings: Settings) -> Result:
    with (
        display.announcing_compiles(settings.progress),
        opened(fun, bounds, sign, settings) as (search, islands, folder, checkpoint),
        compiling_ahead(_steps_to_compile(search, islands)),
    ):
        return _drive(search, islands, folder, checkpoint)


def _steps_to_compile(search: Search, islands: list[Island]) -> dict[Path, Any]:
    """Those with the largest first shares are needed first. On Ray, each worker compiles for its own islands."""
    priors = search.plan.priors or [[1.0]] * len(islands)
    asked = sorted((each for each in islands if any(priors[each.number])), key=lambda each: -priors[each.number][0])
    return {} if search.settings.on_ray else jobs_for(steps for each in asked if (steps := each.population.steps))


def _drive(search: Search, islands: list[Island], folder: Any, checkpoint: dict[str, Any] | None) -> Result:
    settings = search.settings
    with display.showing(search.plan, settings) as screen, contextlib.closing(_host(search, islands, screen)) as host:
        if checkpoint and not (settings.allow_changed or search.coordinator.noise.found):
            standing = search.coordinator.standing([island.report() for island in islands])
            search.identity.check_scores(*standing, lambda batch: score_sparing(batch, search.evaluations, host.score))
        if folder:
            write_run(search, folder)
        with Signals() as signals:
            try:
                with program.ending_at(search.end):
                    _loop(search, host, screen, folder, signals)
            except program.OutOfTime as late:
                if late.end < search.end:  # It is an outer run's time that is up.
                    raise
                search.coordinator.stop = "max_time"
            except KeyboardInterrupt:
                search.coordinator.stop, signals.caught = "interrupted", signals.caught or signal.SIGINT
            except Exception as error:
                search.coordinator.stop = "error"
                if folder and hasattr(error, "island"):  # The objective's: the islands themselves are sound.
                    take_stock(search, host, folder, last=True)
                raise
            settled = not (folder or search.coordinator.is_cut_off)
            result = with_busy_share(search.result(), host) if settled else take_stock(search, host, folder, last=True)
        screen.finish(lambda: standing_of(search, host), result)
    if signals.caught == signal.SIGTERM:
        raise Terminated(result)
    return result


def _host(search: Search, islands: list[Island], screen: display.Screen) -> Host:
    pooled = search.coordinator if isinstance(search.coordinator, Pooled) else None
    if not search.settings.on_ray:
        return PooledHost(pooled, search.objective) if pooled else host_for(islands, search.objective)
    shadowing.check_unshadowed("cluster")
    from islands.hosts.remote import PooledRayHost, RayHost

    if pooled:
        return PooledRayHost(pooled, search.objective, search.settings, screen.say)
    return RayHost(islands, search.objective, search.settings, screen.say)


def _loop(search: Search, host: Host, screen: display.Screen, folder: Any, signals: Signals) -> None:
    coordinator = search.coordinator
    next_checkpoint, saving = monotonic() + CHECKPOINT_EVERY / 4, 0.0
    is_advised = False
    while not coordinator.stop:
        search.step(host, monotonic() + TICK)
        screen.update(lambda: standing_of(search, host))
        if not is_advised and (advice := host.advice):
            is_advised = True
            warnings.warn(advice, stacklevel=2)
        if coordinator.stop:
            return
        now = monotonic()
        if signals.caught:
            coordinator.stop = "interrupted"
        elif now + saving > search.end:
            coordinator.stop = "max_time"
        elif folder and now > next_checkpoint:
            take_stock(search, host, folder, last=False)
            saving = monotonic() - now
            next_checkpoint = monotonic() + max(CHECKPOINT_EVERY, saving / CHECKPOINT_SHARE)
