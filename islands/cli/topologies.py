"""`islands topologies`: list the graphs with their options and measures."""

import argparse
import math
from typing import Any

import topologies
from islands.cli import flags, output
from islands.config import parts
from islands.errors import check_count, check_seed
from topologies.measures import check_measurable

HEADINGS = ("degree", "diameter", "mean path", "clustering", "gap")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Degree is the mean number of nodes fed. Gap is the spectral gap: larger mixes faster."
    parser.add_argument("graphs", nargs="*", metavar="NAME", help="only these, such as torus or 'ring(k=2)'")
    parser.add_argument("--n-islands", type=flags.number, default=16, metavar="N", help="how many nodes (16)")
    parser.add_argument("--seed", type=flags.number, default=0, metavar="N", help="draws the random graphs (0)")


def run(options: argparse.Namespace) -> int:
    n, seed = check_count("n_islands", options.n_islands), check_seed("seed", options.seed)
    check_measurable(n)
    rows = {}
    for spec in options.graphs or topologies.CATALOGUE:
        try:
            rows[spec] = _measured(spec, n, seed)
        except topologies.TopologyError as error:
            if options.graphs:
                raise
            rows[spec] = {"note": str(error)}
    labels = [spec if options.graphs else _with_options(spec) for spec in rows]
    title = f"{n:,} nodes"
    width = max(map(len, [title, *labels]))
    lines = ["  ".join([title.ljust(width), *(heading.rjust(5) for heading in HEADINGS)])]
    lines += ["  ".join([label.ljust(width), *_cells(row)]) for label, row in zip(labels, rows.values(), strict=True)]
    output.show(options, {"n_islands": n, "seed": seed, "topologies": rows}, "\n".join(lines))
    return 0


def _measured(spec: str, n: int, seed: int) -> dict[str, Any]:
    name, given = parts.parse(spec)
    graph = topologies.resolve({"name": name} | given, n, seed)
    if not isinstance(graph, topologies.Topology):
        return {"note": "changes by epoch"}
    return {key: None if math.isinf(value) else value for key, value in topologies.measure(graph)._asdict().items()}


def _with_options(name: str) -> str:
    options = ", ".join(topologies.options_of(topologies.CATALOGUE[name]))
    return f"{name}({options})" if options else name


def _cells(row: dict[str, Any]) -> list[str]:
    if "note" in row:
        return [row["note"]]
    figures = zip(row.values(), (1, 0, 2, 2, 3), HEADINGS, strict=True)
    return [("inf" if v is None else f"{v:.{places}f}").rjust(max(5, len(heading))) for v, places, heading in figures]
