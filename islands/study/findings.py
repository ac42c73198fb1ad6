"""A study's findings, and what must be borne in mind about them, in plain sentences."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from islands.report.text import printable
from islands.study.effects import FEWEST_SEEDS, PROBLEM
from islands.study.factors import factor_name
from islands.study.statistics import FEWEST_FOR_INTERVAL, FEWEST_PROBLEMS, Analysis

MOST_NAMED, FEW_SEEDS = 4, 6
ELITES = (
    "The coordinator's exchange of elites was on{where}. Elites bypass the migration graph, which blurs the "
    "differences between topologies: set exchange = false to study the graph alone."
)


def findings(analysis: Analysis) -> list[str]:
    """The verdict, a sentence or two for each factor that matters and for each problem, and then why."""
    if not analysis.cells:
        return ["No run has finished, so nothing was found."]
    found = sorted((row for row in analysis.effects if row["significant"]), key=lambda r: (bool(r["by"]), -r["effect"]))
    if analysis.is_factorial:
        sentences = [_on_factors(analysis, found), *(_on_effect(analysis, row) for row in found)]
        sentences += [_on_baseline(analysis, baseline) for baseline in analysis.factors.baselines]
        sentences += [_on_best(analysis, problem) for problem in analysis.cells]
    else:
        verdict = " ".join([*(_on_effect(analysis, row) for row in found if not row["by"]), _verdict(analysis)])
        sentences = [verdict, *(_on(analysis, problem) for problem in analysis.cells)]
        sentences += [*(_on_effect(analysis, row) for row in found if row["by"]), *_why(analysis)]
    return [printable(sentence.strip()) for sentence in sentences if sentence]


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
        notes.append(ELITES.format(where="" if everywhere else f" for {_listed(with_elites)}"))
    notes += _on_fairness(analysis, description)
    if any(len(cell.ranks) < FEWEST_FOR_INTERVAL for cells in analysis.cells.values() for cell in cells.values()):
        notes.append(f"Medians of fewer than {FEWEST_FOR_INTERVAL} runs have no interval: none would be a 95% one.")
    return list(map(printable, notes))


def _on_fairness(analysis: Analysis, description: dict[str, Any]) -> Iterator[str]:
    if noisy := list(filter(analysis.is_noisy, analysis.cells)):
        yield (
            f"Values are noisy on {_listed(noisy)}. Runs are compared by means of fresh evaluations of their answers, "
            "but curves show the luckiest evaluation so far."
        )
    cells = [(setting, cell) for problem in noisy for setting, cell in analysis.cells[problem].items()]
    if lucky := list(dict.fromkeys(setting for setting, cell in cells if not (cell.runs["value_error"] > 0).any())):
        yield f"With {_listed(lucky)}, the noise went unnoticed and values are too good: set noisy = true."
    for name in (setting["label"] for setting in description["settings"] if "optimiser" in setting):
        own = [(cells[name].runs["nfev"], problem) for problem, cells in analysis.cells.items() if name in cells]
        if early := sum(int((nfev < 0.9 * analysis.problems[problem]["budget"]).sum()) for nfev, problem in own):
            yield f"{name} stopped by itself, short of the budget, in {early:,} runs. With restarts it might do better."


def _on_factors(analysis: Analysis, found: list[dict[str, Any]]) -> str:
    factors = [factor_name(name) for name in analysis.by_factor.factors]
    if not any(row["p"] is not None for row in analysis.effects):
        return f"No factor could be tested: that needs runs of every level on at least {FEWEST_SEEDS} seeds."
    if not found:
        return f"No effect of {_listed(factors, 'or')} was found. More seeds or problems could still show a small one."
    sentences, pairs = [], [[factor_name(row["factor"]), factor_name(row["by"])] for row in found if row["by"]]
    if mattering := [factor_name(row["factor"]) for row in found if not row["by"]]:
        first, *rest = mattering
        sentences.append(f"{first} matters most, and then {_listed(rest)}." if rest else f"{first} matters.")
    while pairs:
        name = Counter(each for pair in pairs for each in pair if each != PROBLEM).most_common(1)[0][0]
        others = [f"the {PROBLEM}" if each == PROBLEM else each for pair in pairs if name in pair for each in pair]
        sentences.append(f"the effect of {name} depends on {_listed([each for each in others if each != name])}.")
        mattering += others
        pairs = [pair for pair in pairs if name not in pair]
    if idle := [name for name in factors if name not in mattering]:
        sentences.append(f"no effect of {_listed(idle, 'or')} was found.")
    return " ".join(sentence[0].upper() + sentence[1:] for sentence in sentences)


def _on_effect(analysis: Analysis, row: dict[str, Any]) -> str:
    name, by, p = (
        factor_name(row["factor"]),
        row["by"],
        "p < 0.001" if row["p_holm"] < 0.001 else f"p = {row['p_holm']:.2g}",
    )
    if not by:
        rivals = [level for level in analysis.by_factor.rivals(row["factor"], row["best"]) if level != row["worst"]]
        return (
            f"{name[0].upper()}{name[1:]}: {row['best']} did best overall. It beat {row['worst']} in "
            f"{row['wins']:.0%} of runs that were otherwise alike (95% interval {row['low'] + 0.5:.0%} to "
            f"{row['high'] + 0.5:.0%}, {p})."
        ) + (f" It was not clearly ahead of {_listed(rivals, 'or')}." if rivals else "")
    word, other = ("on", f"the {by}") if by == PROBLEM else ("with", factor_name(by))
    return (
        f"The effect of {name} depends on {other}: {row['best']} beat {row['worst']} in {row['wins']:.0%} of runs "
        f"{word} {row['at']}, but in {row['wins_elsewhere']:.0%} {word} {row['elsewhere']} (a change of "
        f"{100 * row['effect']:.0f} points, 95% interval {100 * row['low']:.0f} to {100 * row['high']:.0f}, {p})."
    )


def _on_baseline(analysis: Analysis, baseline: str) -> str:
    if not (rows := [row for row in analysis.against_baselines if row["b"] == baseline]):
        return ""
    ours = rows[0]["a"]
    won, lost, level = ([row["problem"] for row in rows if row["better"] == who] for who in (ours, baseline, None))
    clauses = {"was better": won, "was worse": lost, "was not shown to differ": level}
    said = [
        f"{verb} on {'every problem' if len(own) == len(rows) > 1 else _listed(own)}"
        for verb, own in clauses.items()
        if own
    ]
    return f"Beside {baseline}, the grid's best setting overall ({ours}) {'; it '.join(said)}."


def _on_best(analysis: Analysis, problem: str) -> str:
    (best, *tied), count = analysis.leaders[problem], len(analysis.cells[problem]) - 1
    outcome = _outcome(next(row for row in analysis.summary if (row["problem"], row["setting"]) == (problem, best)))
    if len(tied) == count:
        return f"On {problem}, no setting was shown to lead. The nominal leader, {best}, {outcome}."
    whom = f"{count - len(tied):,} of the other {count:,} settings" if tied else "every other setting"
    return f"On {problem}, {best} did best: it {outcome}, and beat {whom}."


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
    if not (count := len({row["problem"] for row in analysis.pairs if row["better"] is not None})):
        return "No single problem shows a difference between two settings."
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


def _listed(names: Sequence[str], word: str = "and") -> str:
    shown = list(names) if len(names) <= MOST_NAMED + 1 else [*names[:MOST_NAMED], f"{len(names) - MOST_NAMED} more"]
    comma = "; " if any("," in name for name in shown) else ", "
    return f"{comma.join(shown[:-1])} {word} {shown[-1]}" if len(shown) > 1 else shown[0]
