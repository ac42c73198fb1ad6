"""A search and its folder: beginning in one, going on from one, and saving to it."""

import contextlib
import dataclasses
from collections.abc import Iterator
from typing import Any, NamedTuple

from islands.archipelago.island import Island
from islands.hosts.host import Host
from islands.record.result import Result
from islands.run.search import Search
from islands.settings import Settings


class Opened(NamedTuple):
    search: Search
    islands: list[Island]
    folder: Any = None
    checkpoint: dict[str, Any] | None = None


@contextlib.contextmanager
def opened(fun: Any, bounds: Any, sign: float, settings: Settings) -> Iterator[Opened]:
    """A search that is new or goes on. Meanwhile this process is the only writer of its folder."""
    if settings.out is None:
        yield Opened(search := Search(fun, bounds, sign, settings), search.start())
        return

    from islands.record.files import owning
    from islands.record.folder import Folder

    folder, checkpoint = Folder(settings.out), None
    resumes = settings.resume and folder.holds_run
    if not resumes:  # Bad input is refused before the folder is made.
        islands = (search := Search(fun, bounds, sign, settings)).start()
    with owning(folder.path):
        if resumes:
            search = Search(fun, bounds, sign, settings, earlier := folder.read_run())
            islands = search.start(checkpoint := folder.read_checkpoint(earlier))
        else:
            folder.check_unused()
        search.out = folder.path
        yield Opened(search, islands, folder, checkpoint)


def write_run(search: Search, folder: Any) -> None:
    if search.known and not folder.holds_run:
        from islands.run import known

        known.save(search.known, search.plan.space, folder.path)
    folder.write_run(search.run)


def mark_of(folder: Any) -> bytes:
    """The start of the checkpoint, which holds its checksum."""
    from islands.record.folder import CHECKPOINT

    with contextlib.suppress(FileNotFoundError), (folder.path / CHECKPOINT).open("rb") as file:
        return file.read(64)
    return b""


def take_stock(search: Search, host: Host, folder: Any, last: bool) -> Result:
    """The result with all the work done so far, saved if there is a folder."""
    reports, islands = host.gather(last)
    search.coordinator.receive(reports)
    if not folder:
        return with_busy_share(search.result(islands), host)
    result, genes, state = search.snapshot(islands)
    folder.save(result := with_busy_share(result, host), genes, search.tables, state)
    return result


def with_busy_share(result: Result, host: Host) -> Result:
    if host.busy_share is None:
        return result
    return dataclasses.replace(
        result, busy=host.busy_share, message=". ".join(filter(None, [result.message, host.advice]))
    )
