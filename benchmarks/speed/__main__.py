"""python -m benchmarks.speed [ROW ...]: time Islands and its peers in turn on two cores, and print Markdown tables."""

import argparse
import importlib.util
import os
import platform

from benchmarks.speed import accelerated, archipelagos, interpreted, single, startup

ROWS = {  # What prints the table, and the peers that it needs.
    "pso": (single.pso, ["pygmo"]),
    "ga": (single.ga, ["pygmo"]),
    "default": (single.default, ["pygmo"]),
    "batch": (interpreted.batch, ["pyswarms"]),
    "startup": (startup.script, []),
    "python": (interpreted.two_workers, []),
    "archipelago": (archipelagos.swarms, ["pygmo"]),
    "accelerated": (accelerated.pso, ["evosax"]),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(ROWS)}; all if left out")
    parser.add_argument("--smoke", action="store_true", help="tiny sizes, only to see that it works")
    options = parser.parse_args()
    if unknown := [row for row in options.rows if row not in ROWS]:
        parser.error(f"there is no row {unknown[0]!r}: choose from {', '.join(ROWS)}")
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    print(f"Python {platform.python_version()} on {platform.machine()}. Each time is the median of interleaved rounds.")
    for row in options.rows or ROWS:
        measure, peers = ROWS[row]
        if missing := [peer for peer in peers if not importlib.util.find_spec(peer)]:
            print(f"\nSkipped `{row}`: {missing[0]} is not installed. See the dependency groups in pyproject.toml.")
        else:
            measure(options.smoke)


if __name__ == "__main__":
    main()
