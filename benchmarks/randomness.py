"""python -m benchmarks.randomness [WAY ...]: put the kernels' blocks of random bits through dieharder's tests.

It needs the program `dieharder` (Brown, Eddelbuettel and Bauer), which reads the bits from a pipe.
"""

import argparse
import collections
import contextlib
import shutil
import subprocess
from collections.abc import Callable

import numpy as np

from islands.algorithms import stream as random
from islands.compiling.jit import kernel

ISLANDS, BLOCKS, LENGTH = 8, 64, 480  # A flight's block at 10 or 30 variables has this length.
WAYS: dict[str, Callable[[np.ndarray], np.ndarray]] = {  # Each orders an array of (island, block, index).
    "blocks": lambda bits: bits,
    "upper": lambda bits: (bits >> 16).astype(np.uint16),
    "lower": lambda bits: bits.astype(np.uint16),
    "keys": lambda bits: bits.transpose(0, 2, 1),  # One index under successive keys.
    "islands": lambda bits: bits.transpose(1, 2, 0),  # One number from each island in turn.
}
TESTS = (0, 1, 3, 4, 8, 9, 10, 11, 12, 13, 15, 16, 100, 101, 102)
"""The Diehard and NIST tests that dieharder rates as good, but for the slow 32 x 32 rank."""


@kernel
def fill(streams: np.ndarray, bits: np.ndarray) -> None:
    room = random.room()
    for island in range(len(bits)):
        for block in bits[island]:
            random.fill(streams[island], room, len(block))
            for k in range(len(block)):
                block[k] = room[k]


def verdicts(way: str, test: int, samples: int) -> list[str]:
    """One test's verdicts. It takes further samples until a weak result passes or fails."""
    streams = np.array([random.start(random.derive(test, "island", island)) for island in range(ISLANDS)])
    bits = np.empty((ISLANDS, BLOCKS, LENGTH), dtype=np.uint32)
    command = ["dieharder", "-g", "200", "-d", str(test), "-p", str(samples), "-Y", "1", "-k", "2"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as battery:
        assert battery.stdin and battery.stdout
        with contextlib.suppress(BrokenPipeError):
            while True:
                fill(streams, bits)
                battery.stdin.write(WAYS[way](bits).tobytes())
        rows = [line.split("|") for line in battery.stdout.read().decode().splitlines()]
    rows = [row for row in rows if row[-1].strip() in ("PASSED", "WEAK", "FAILED")]
    return [row[-1].strip() for row in rows if row[3] == rows[-1][3]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ways", nargs="*", metavar="WAY", help=f"any of {', '.join(WAYS)}; all if left out")
    parser.add_argument("--samples", type=int, default=100, help="how often each test is repeated")
    options = parser.parse_args()
    if unknown := set(options.ways) - set(WAYS):
        parser.error(f"there is no way {unknown.pop()!r}: choose from {', '.join(WAYS)}")
    if not shutil.which("dieharder"):
        parser.error("dieharder is not installed")
    print("| Bits | Passed | Failed | Tests that failed |\n|---|---|---|---|")
    for way in options.ways or WAYS:
        found = {test: verdicts(way, test, options.samples) for test in TESTS}
        counts = collections.Counter(verdict for each in found.values() for verdict in each)
        failed = [test for test, each in found.items() if set(each) != {"PASSED"}]
        print(f"| {way} | {counts['PASSED']} | {counts.total() - counts['PASSED']} | {failed or ''} |", flush=True)


if __name__ == "__main__":
    main()
