"""Phrases that a study's sentences share."""

from collections.abc import Sequence
from typing import Any

MOST_NAMED = 4


def outcome_of(row: dict[str, Any], digits: int = 3) -> str:
    if row["median_evals"] and row["success_rate"] > 0.5:
        share = "" if row["success_rate"] == 1 else f" in {row['success_rate']:.0%} of runs,"
        return f"reached the target{share} after a median of {row['median_evals']:,.0f} evaluations"
    if row["median"] is None:
        return "mostly found no feasible point"
    median = float(f"{row['median']:.{digits}g}")
    return f"ended at a median {row['measure']} of {median:,.15g}"


def listed(names: Sequence[str], word: str = "and") -> str:
    shown = list(names) if len(names) <= MOST_NAMED + 1 else [*names[:MOST_NAMED], f"{len(names) - MOST_NAMED} more"]
    comma = "; " if any("," in name for name in shown) else ", "
    return f"{comma.join(shown[:-1])} {word} {shown[-1]}" if len(shown) > 1 else shown[0]
