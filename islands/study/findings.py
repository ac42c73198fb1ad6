"""A study's findings, and what must be borne in mind about them, in plain sentences."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from islands.report.text import printable
from islands.study.statistics import FEWEST_FOR_INTERVAL, FEWEST_PROBLEMS, Analysis

MOST_NAMED = 4
ELITES = (
    "The coordinator's exchange of elites was on{where}. Elites bypass the migration graph, which blurs the "
    "differences between topologies: set exchange = false to study the graph alone."
)


def findings(analysis: Analysis) -> list[str]:
    """The verdict, a sentence or two a problem, and then why."""
    if not analysis.cells:
        return ["No run has finished, so nothing was found."]
    sentences = [_verdict(analysis), *(_on(analysis, problem) for problem in analysis.cells), *_why(analysis)]
    return list(map(printable, sentences))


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
    if needed := analysis.seeds_needed:
        notes.append(f"Too few seeds: no pair of settings can be shown to differ here with fewer than {needed}.")
    if infeasible := int((analysis.runs["violation"] > 0).sum()):
        notes.append(f"{infeasible:,} runs found no feasible point. They rank last, by their violation.")
    with_elites = list(dict.fromkeys(analysis.runs["setting"][analysis.runs["elites"].astype(bool)]))
    if with_elites and len({str(setting["keywords"].get("topology")) for setting in description["settings"]}) > 1:
        everywhere = len(with_elites) == len(analysis.settings)
        notes.append(ELITES.format(where="" if everywhere else f" for {_listed(with_elites)}"))
    if any(row["runs"] < FEWEST_FOR_INTERVAL for row in analysis.summary):
        notes.append(f"Medians of fewer than {FEWEST_FOR_INTERVAL} runs have no interval: none would be a 95% one.")
    return list(map(printable, notes))


def _verdict(analysis: Analysis) -> str:
    friedman = analysis.friedman
    if not analysis.pairs:
        return "Only one setting has runs, so nothing is compared."
    if not analysis.found_difference:
        if analysis.seeds_needed:
            return "No difference found, but there are too few seeds to find one."
        return "No difference found between the settings. More seeds or problems could still show a small one."
    if friedman.significant and friedman.critical_difference:
        best = min(friedman.ranks.values())
        leaders = [setting for setting, rank in friedman.ranks.items() if rank == best]
        behind = [setting for setting, rank in friedman.ranks.items() if rank - best > friedman.critical_difference]
        clear = f"That is clearly ahead of {_listed(behind)}." if behind else "No two ranks are clearly apart."
        return (
            f"Across {friedman.problems} problems, {_listed(leaders)} ranked best, with a mean rank of {best:.1f} "
            f"among {len(friedman.ranks)} settings (Friedman p = {friedman.p:.2g}). {clear}"
        )
    count = len({row["problem"] for row in analysis.pairs if row["better"] is not None})
    if len(analysis.cells) == 1:
        return "The settings differ."
    differ = f"The settings differ on {count} of {len(analysis.cells)} problems"
    if friedman.p is None:
        return f"{differ}. A test of ranks across problems needs at least {FEWEST_PROBLEMS} with runs of every setting."
    return f"{differ}, but none was found to be best across them (Friedman p = {friedman.p:.2g})."


def _on(analysis: Analysis, problem: str) -> str:
    rows = {row["setting"]: row for row in analysis.summary if row["problem"] == problem}
    leader, *others = analysis.standings(problem)
    if not others:
        return f"On {problem}, {leader} {_outcome(rows[leader])}."
    all_reached = all(row["success_rate"] == 1 for row in rows.values())
    opening = f"On {problem}, every run reached the target, and" if all_reached else f"On {problem},"
    beaten = analysis.beaten(problem, leader)
    if not beaten:
        for setting in others:
            if losers := analysis.beaten(problem, setting):
                return f"{opening} {setting} beat {_listed(losers)}, but no setting led clearly."
        nothing = f"{opening} no difference was found{' in how soon' if all_reached else ''}."
        return f"{nothing} The nominal leader, {leader}, {_outcome(rows[leader])}."
    did, last = "was fastest" if all_reached else "did best", others[-1]
    medians = [rows[setting]["median"] or 0 for setting in (leader, last)]
    digits = next((n for n in range(3, 17) if len({f"{median:.{n}g}" for median in medians}) > 1), 3)
    lead, trail = f"{opening} {leader} {did}: it {_outcome(rows[leader], digits)}.", _outcome(rows[last], digits)
    level = [setting for setting in others if setting not in beaten]
    if len(others) == 1:
        return f"{lead} It beat {last}, which {trail}."
    if len(level) > len(beaten):
        whom = f"only {_listed(beaten)}"
    else:
        whom = f"all but {_listed(level)}" if level else "every other setting"
    return f"{lead} It beat {whom}. Last came {last}, which {trail}."


def _outcome(row: dict[str, Any], digits: int = 3) -> str:
    if (row["success_rate"] or 0) > 0.5:
        share = "" if row["success_rate"] == 1 else f" in {row['success_rate']:.0%} of runs,"
        return f"reached the target{share} after a median of {row['median_evals']:,.0f} evaluations"
    if row["median"] is None:
        return "mostly found no feasible point"
    median = float(f"{row['median']:.{digits}g}")
    return f"ended at a median {row['measure']} of {median:,.15g}"


def _why(analysis: Analysis) -> Iterator[str]:
    timed = sorted((row["takeover"], row["setting"]) for row in analysis.measures if row["takeover"] is not None)
    finite = [pair for pair in timed if math.isfinite(pair[0])]
    if finite and finite[0][0] < timed[-1][0]:
        spans = dict.fromkeys(f"{n:g} epoch{'s' * (n != 1)} with {setting}" for n, setting in (finite[0], finite[-1]))
        never = [setting for _, setting in timed[len(finite) :]]
        rest = f" With {_listed(never)}, they mostly never did." if never else ""
        yield f"All islands caught up with the best one in {', and '.join(spans)}.{rest}"


def _listed(names: Sequence[str]) -> str:
    shown = list(names) if len(names) <= MOST_NAMED + 1 else [*names[:MOST_NAMED], f"{len(names) - MOST_NAMED} more"]
    comma = "; " if any("," in name for name in shown) else ", "
    return f"{comma.join(shown[:-1])} and {shown[-1]}" if len(shown) > 1 else shown[0]
