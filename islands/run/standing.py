"""What the display is told of a search under way."""

import numpy as np

from islands.archipelago.statistics import MEAN, NFEV, SIZE
from islands.hosts.host import Host
from islands.report.display.progress import Standing
from islands.report.kinds import kinds_of
from islands.run.search import Search


def standing_of(search: Search, host: Host) -> Standing:
    coordinator, islands = search.coordinator, np.array(host.progress(), dtype=float)
    front, archive, noisy = coordinator.front, coordinator.archive, coordinator.noise.found
    constrained = any(len(details["constraints"]) for details in coordinator.details.values() if details)
    summaries = coordinator.summaries
    if (
        noisy and not front
    ):  # Show means: bests are biased, and so are the members of an island that only takes migrants.
        islands[:, 1] = np.where(summaries[:, [SIZE, NFEV]].all(axis=1), summaries[:, MEAN], np.inf)
    costs = archive.elites.costs
    ranked = costs.argsort(kind="stable")[: 0 if noisy or front else np.count_nonzero(costs < np.inf)]
    return Standing(
        islands,
        kinds_of(search.run, constrained, noisy),
        coordinator.epoch,
        busy=host.busy_share,
        noisy=noisy,
        tested=search.noisy.spent,
        optima=list(zip(costs[ranked].tolist(), (archive.finders[ranked, 1] == 1).tolist(), strict=True)),
        front=front and front.goals.values_in(front.batch)[front.batch.violations == 0],
        hypervolume=front.hypervolume if front else 0.0,
    )
