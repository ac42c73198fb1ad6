"""Eight swarms on two Ray workers, beside pygmo's archipelago on threads and on processes."""

from collections.abc import Iterator
from typing import Any

import islands
from benchmarks.speed.race import Contestant, check_budget, ours, race, seconds, table
from benchmarks.speed.single import pygmo_pso

ISLANDS, DIM = 8, 30


def swarms(smoke: bool) -> None:
    import pygmo

    header = ["Population", "Interval", "Ours", "Ours with no Ray", "pygmo threads", "pygmo processes"]
    table(
        "Eight PSO islands on two cores",
        f"Thousand evaluations a second on {DIM}-D Rastrigin, migrating along a ring. Ours is a whole call of "
        "`minimize` on warm workers, and pygmo's is `evolve` alone. Warm-up is how much longer the first call took.",
        [*header, "Times pygmo's faster", "Our warm-up, s", "pygmo's processes' warm-up, s"],
        _rows(smoke),
    )
    pygmo.mp_island.shutdown_pool()


def _rows(smoke: bool) -> Iterator[list[Any]]:
    import pygmo

    for size, interval, epochs in ((256, 50, 40), (64, 20, 200)):
        epochs = 2 if smoke else epochs
        budget, problem = ISLANDS * size * interval * epochs, islands.problems.get("rastrigin", DIM)
        settings = {"algorithm": islands.PSO(), "n_islands": ISLANDS, "population": size, "max_evals": budget}
        settings["migration"] = islands.Migration(interval=interval)
        contestants = {
            "ours": ours(problem, workers=2, **settings),
            "no Ray": ours(problem, **settings),
            "threads": _theirs(pygmo.thread_island, size, interval, epochs),
            "processes": _theirs(pygmo.mp_island, size, interval, epochs),
        }
        first = {name: seconds(contestant) for name, contestant in contestants.items()}
        times = race(contestants, 1 if smoke else 3)
        ratio = min(times["threads"], times["processes"]) / times["ours"]
        warm_ups = [max(first[name] - times[name], 0.0) for name in ("ours", "processes")]
        yield [size, interval, *(budget / time / 1e3 for time in times.values()), ratio, *warm_ups]


def _theirs(kind: Any, size: int, interval: int, epochs: int) -> Contestant:
    import pygmo

    def contestant() -> float:
        parts = {"algo": pygmo_pso(interval), "prob": pygmo.rastrigin(DIM), "pop_size": size, "udi": kind()}
        archipelago = pygmo.archipelago(ISLANDS, t=pygmo.ring(), seed=1, **parts)
        elapsed = seconds(lambda: (archipelago.evolve(epochs), archipelago.wait_check()))
        made = sum(island.get_population().problem.get_fevals() - size for island in archipelago)
        check_budget("pygmo", made, ISLANDS * size * interval * epochs)
        return elapsed

    return contestant
