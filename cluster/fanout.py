"""Calling one function on many items, over a pool."""

import contextlib
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterable, Mapping
from typing import Any

from cluster.pool import Pool

DEATHS = 3  # An item that has taken this many workers with it is given up.


def fan_out(
    task: Callable[[Any], Any],
    items: Iterable[Any],
    workers: int,
    address: str | None = None,
    resources: Mapping[str, float] | None = None,
    joins_in: bool = False,
) -> Generator[tuple[int, Any]]:
    """Yield (index, task(item)) as each is done, with the exception in place of a value where one was raised.

    `task` is sent once a worker. An item whose worker dies is tried again. With `joins_in`, this process does items
    too, whenever the workers have enough, and their exceptions are raised.
    """
    listed = list(items)
    waiting, left, deaths = deque(range(len(listed))), len(listed), Counter[int]()
    if not listed:
        return
    with contextlib.closing(Pool(task, workers, address, resources)) as pool:
        while left:
            # At the end, a second call for a worker would unbalance the work.
            for worker in pool.takers(waiting, deaths.get, ahead=lambda: len(waiting) > pool.size):
                index = waiting.popleft()
                pool.call(worker, index, "__call__", listed[index])
            if is_working := joins_in and waiting and not deaths[waiting[0]]:
                index, left = waiting.popleft(), left - 1
                yield index, task(listed[index])
            for reply in pool.wait(0 if is_working else 0.2):
                if reply.lost is None:
                    left -= 1
                    yield reply.tag, reply.error or reply.value
                    continue
                deaths.update(reply.lost)
                for index in reversed(reply.lost):
                    if deaths[index] < DEATHS:
                        waiting.appendleft(index)
                    else:
                        left -= 1
                        yield index, reply.error
