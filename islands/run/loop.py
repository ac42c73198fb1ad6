"""The loop of a run: orders out, reports in, and between them the clock, the display and checkpoints."""

import contextlib
import signal
from time import monotonic
from typing import Any

from islands.archipelago.island import Island
from islands.config import shadowing
from islands.evaluation import program
from islands.hosts.host import Host
from islands.hosts.rounds import host_for
from islands.record.result import Result
from islands.report import display
from islands.run.search import Search
from islands.run.signals import Signals, Terminated
from islands.run.standing import standing_of
from islands.settings import Settings

TICK = 0.1  # Seconds between looks at the clock, the display and signals.
CHECKPOINT_EVERY = 4.0
CHECKPOINT_SHARE = 0.1  # The most of the time that checkpoints take. Large ones come more rarely.


def execute(fun: Any, bounds: Any, sign: float, settings: Settings) -> Result:
    with display.announcing_compiles(settings.progress):
        return _execute(fun, bounds, sign, settings)


def _execute(fun: Any, bounds: Any, sign: float, settings: Settings) -> Result:
    if settings.out is None:
        search = Search(fun, bounds, sign, settings)
        return _drive(search, search.start(), None, None)

    from islands.record.files import owning
    from islands.record.folder import Folder

    folder = Folder(settings.out)
    search = Search(fun, bounds, sign, settings)  # Bad input is refused before the folder is made.
    islands, checkpoint = search.start(), None
    with owning(folder.path):
        if settings.resume and folder.holds_run:
            earlier = folder.read_run()
            search = Search(fun, bounds, sign, settings, earlier)
            checkpoint = folder.read_checkpoint(earlier)
            islands = search.start(checkpoint)
        else:
            folder.check_unused()
        search.out = folder.path
        return _drive(search, islands, folder, checkpoint)


def _drive(search: Search, islands: list[Island], folder: Any, checkpoint: dict[str, Any] | None) -> Result:
    settings = search.settings
    with display.showing(search.plan, settings) as screen, contextlib.closing(_host(search, islands, screen)) as host:
        if checkpoint and not (settings.allow_changed or search.coordinator.noise.found):
            standing = search.coordinator.standing([island.report() for island in islands])
            search.identity.check_scores(*standing, host.score)
        if folder:
            folder.write_run(search.run)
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
                    _take_stock(search, host, folder, last=True)
                raise
            settled = not (folder or search.coordinator.is_cut_off)
            result = search.result() if settled else _take_stock(search, host, folder, last=True)
        screen.finish(lambda: standing_of(search, host), result)
    if signals.caught == signal.SIGTERM:
        raise Terminated(result)
    return result


def _host(search: Search, islands: list[Island], screen: display.Screen) -> Host:
    if not search.settings.on_ray:
        return host_for(islands, search.objective)
    shadowing.check_unshadowed("cluster")
    from islands.hosts.remote import RayHost

    return RayHost(islands, search.objective, search.settings, screen.say)


def _loop(search: Search, host: Host, screen: display.Screen, folder: Any, signals: Signals) -> None:
    coordinator = search.coordinator
    next_checkpoint, saving = monotonic() + CHECKPOINT_EVERY / 4, 0.0
    while not coordinator.stop:
        search.step(host, monotonic() + TICK)
        screen.update(lambda: standing_of(search, host))
        if coordinator.stop:
            return
        now = monotonic()
        if signals.caught:
            coordinator.stop = "interrupted"
        elif now + saving > search.end:
            coordinator.stop = "max_time"
        elif folder and now > next_checkpoint:
            _take_stock(search, host, folder, last=False)
            saving = monotonic() - now
            next_checkpoint = monotonic() + max(CHECKPOINT_EVERY, saving / CHECKPOINT_SHARE)


def _take_stock(search: Search, host: Host, folder: Any, last: bool) -> Result:
    """The result with all the work done so far, saved if there is a folder."""
    reports, islands = host.gather(last)
    search.coordinator.receive(reports)
    if not folder:
        return search.result(islands)
    result, genes, state = search.snapshot(islands)
    folder.save(result, genes, search.tables, state)
    return result
