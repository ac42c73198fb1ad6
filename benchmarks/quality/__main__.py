"""python -m benchmarks.quality [TABLE ...]: how good an answer Islands and its peers give, as Markdown tables."""

import argparse

from benchmarks.quality import tables
from benchmarks.quality.runs import REPORT_INSTANCES

TABLES = ("targets", "ablation", "stopped", "large", "cec")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=f"any of {', '.join(TABLES)}; all if left out")
    parser.add_argument("--tuning", action="store_true", help="use instances 1 to 5, and not the reported 6 to 10")
    options = parser.parse_args()
    if unknown := [name for name in options.tables if name not in TABLES]:
        parser.error(f"there is no table {unknown[0]!r}: choose from {', '.join(TABLES)}")
    for name in options.tables or TABLES:
        getattr(tables, name)(range(1, 6) if options.tuning else REPORT_INSTANCES)


if __name__ == "__main__":
    main()
