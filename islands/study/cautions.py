"""What must be borne in mind about a study's findings, in plain sentences."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import Any

from islands.report.text import printable
from islands.study.inference import FEWEST_FOR_INTERVAL
from islands.study.phrases import listed
from islands.study.statistics import Analysis

FEW_SEEDS = 6
ELITES = (
    "The coordinator's exchange of elites was on{where}. Elites bypass the migration graph, which blurs the "
    "differences between topologies: set exchange = false to study the graph alone."
)


def cautions(analysis: Analysis, runs: Any, description: dict[str, Any]) -> list[str]:
    notes, planned = [], math.prod(len(description[name]) for name in ("problems", "settings", "seeds"))
    if len(runs) < planned:
        notes.append(f"The study is unfinished: it has {len(runs):,} of its {planned:,} runs. Run it again to go on.")
    if failed := runs.filter(runs["failure"].is_valid()).to_pylist():
        (problem, setting), count = Counter((run["problem"], run["setting"]) for run in failed).most_common(1)[0]
        first = next(run for run in failed if (run["problem"], run["setting"]) == (problem, setting))
        notes.append(
            f"{len(failed):,} of {len(runs):,} runs failed, and the statistics leave them out. {count:,} of them "
            f"had {setting} on {problem}, where seed {first['seed']} gave: {first['failure']}"
        )
    if not analysis.is_factorial and (needed := analysis.seeds_needed):
        notes.append(f"Too few seeds: no pair of settings can be shown to differ here with fewer than {needed}.")
    elif analysis.is_factorial and len(description["seeds"]) < FEW_SEEDS:
        notes.append(f"With fewer than {FEW_SEEDS} seeds, only large effects can be found.")
    if infeasible := int((analysis.runs["violation"] > 0).sum()):
        notes.append(f"{infeasible:,} runs found no feasible point. They rank last, by their violation.")
    with_elites = list(dict.fromkeys(analysis.runs["setting"][analysis.runs["elites"].astype(bool)]))
    graphs = {
        str(each.get("keywords", {}).get("topology")) for each in description["settings"] if not each.get("baseline")
    }
    with_elites = [setting for setting in with_elites if setting not in analysis.factors.baselines]
    if with_elites and len(graphs) > 1 and "exchange" not in analysis.factors.levels:
        everywhere = len(with_elites) == len(analysis.factors.places)
        notes.append(ELITES.format(where="" if everywhere else f" for {listed(with_elites)}"))
    notes += _on_fairness(analysis, description)
    if any(len(cell.ranks) < FEWEST_FOR_INTERVAL for cells in analysis.cells.values() for cell in cells.values()):
        notes.append(f"Medians of fewer than {FEWEST_FOR_INTERVAL} runs have no interval: none would be a 95% one.")
    return list(map(printable, notes))


def _on_fairness(analysis: Analysis, description: dict[str, Any]) -> Iterator[str]:
    if noisy := list(filter(analysis.is_noisy, analysis.cells)):
        yield (
            f"Values are noisy on {listed(noisy)}. Runs are compared by means of fresh evaluations of their answers, "
            "but curves show the luckiest evaluation so far."
        )
    for name in (setting["label"] for setting in description["settings"] if "optimiser" in setting):
        own = [(cells[name].runs["nfev"], problem) for problem, cells in analysis.cells.items() if name in cells]
        if early := sum(int((nfev < 0.9 * analysis.problems[problem]["budget"]).sum()) for nfev, problem in own):
            yield f"{name} stopped by itself, short of the budget, in {early:,} runs. With restarts it might do better."
