"""python -m benchmarks.fronts: the default, with half the evaluations, beside the best of five peers on each problem.

Every solver is scored on all the feasible points that it evaluated. Peers' fronts are kept on disk.
"""

import argparse
from pathlib import Path

import moocore
import numpy as np
import platformdirs

from benchmarks.fronts.solvers import PEERS, ours
from benchmarks.fronts.suites import SUITES, Recorded

CACHE = Path(platformdirs.user_cache_dir("islands-benchmarks")) / "fronts"
MATCH = 0.001  # A hypervolume within this share of the best peer's matches it.


def front_of(solver, name, budget, seed):
    solver(problem := Recorded(name), budget, seed)
    return moocore.filter_dominated(np.concatenate(problem.seen))


def peer_front(peer, name, budget, seed):
    path = CACHE / f"{peer.replace('/', '')}-{name}-{budget}-{seed}.npy"
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        np.save(path, front_of(PEERS[peer], name, budget, seed))
    return np.load(path)


def scorer(name, fronts):
    """Each objective runs from 0 to 1 over the front of all runs together, or up to COCO's nadir where there is one.

    The reference is 1.1. As in COCO, a front that dominates none of that box scores minus its distance from it.
    """
    pooled, nadir = moocore.filter_dominated(np.concatenate(fronts)), Recorded(name).nadir
    low = pooled.min(axis=0)
    width = (pooled.max(axis=0) if nadir is None else nadir) - low

    def score(front):
        shares = (front - low) / width / 1.1
        distance = np.linalg.norm(np.maximum(shares - 1, 0), axis=1).min(initial=np.inf)
        return -distance if distance else moocore.hypervolume(shares, ref=1)

    return score


def compare(name, budget, share, seeds, first_seed):
    """The median score of each solver."""
    fronts = {peer: [peer_front(peer, name, budget, seed) for seed in range(seeds)] for peer in PEERS}
    fronts["Islands"] = [front_of(ours, name, int(share * budget), first_seed + seed) for seed in range(seeds)]
    score = scorer(name, [front for runs in fronts.values() for front in runs])
    return {solver: float(np.median([score(front) for front in runs])) for solver, runs in fronts.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", default=list(SUITES))
    parser.add_argument("--budget", type=int, default=10_000, help="the peers' evaluations")
    parser.add_argument("--share", type=float, default=0.5, help="ours, as a share of theirs")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--first-seed", type=int, default=200, help="of our runs; those below 200 were tuned on")
    given = parser.parse_args()
    for suite in given.suites:
        wins = 0
        for name in SUITES[suite]:
            scores = compare(name, given.budget, given.share, given.seeds, given.first_seed)
            best = max(PEERS, key=scores.get)
            wins += (won := scores["Islands"] >= scores[best] - MATCH * abs(scores[best]))
            print(
                f"{name:12} {scores['Islands']:8.4f} {scores[best]:8.4f} {best:15} {'' if won else 'loss'}", flush=True
            )
        print(f"{suite}: matches or beats the best peer on {wins} of {len(SUITES[suite])}\n")


if __name__ == "__main__":
    main()
