"""python -m benchmarks.speed [ROW ...]: time Islands and its peers in turn on two cores, and print Markdown tables."""

import argparse
import importlib.util
import os
import platform

ROWS = {  # The module and function that print the table, and the peers that they need.
    "pso": ("single", "pso", ["pygmo"]),
    "ga": ("single", "ga", ["pygmo"]),
    "default": ("single", "default", ["pygmo"]),
    "batch": ("interpreted", "batch", ["pyswarms"]),
    "startup": ("startup", "script", []),
    "python": ("interpreted", "two_workers", []),
    "archipelago": ("archipelagos", "swarms", ["pygmo"]),
    "accelerated": ("accelerated", "pso", ["evosax"]),
}
AVX2 = {  # The first CPU that had it. Numba reads these as it is imported, and workers inherit them.
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+avx2,+fma,+bmi,+bmi2,+lzcnt,+popcnt",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(ROWS)}; all if left out")
    parser.add_argument("--smoke", action="store_true", help="tiny sizes, only to see that it works")
    parser.add_argument("--avx2", action="store_true", help="hold Numba to AVX2, on a CPU that has that or more")
    options = parser.parse_args()
    if unknown := [row for row in options.rows if row not in ROWS]:
        parser.error(f"there is no row {unknown[0]!r}: choose from {', '.join(ROWS)}")
    if options.avx2:
        os.environ.update(AVX2)
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    machine = platform.machine() + (", with Numba held to AVX2" if options.avx2 else "")
    print(f"Python {platform.python_version()} on {machine}. Each time is the median of interleaved rounds.")
    for row in options.rows or ROWS:
        module, measure, peers = ROWS[row]
        if missing := [peer for peer in peers if not importlib.util.find_spec(peer)]:
            print(f"\nSkipped `{row}`: {missing[0]} is not installed. See the dependency groups in pyproject.toml.")
        else:
            getattr(importlib.import_module(f"benchmarks.speed.{module}"), measure)(options.smoke)


if __name__ == "__main__":
    main()
