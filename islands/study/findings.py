"""A study's findings in plain sentences: by setting here, and by factor where it crosses several."""

import math
from collections.abc import Iterator

from islands.report.text import printable
from islands.study.factor_findings import factor_findings, on_effect
from islands.study.phrases import listed, outcome_of
from islands.study.statistics import FEWEST_PROBLEMS, Analysis


def findings(analysis: Analysis) -> list[str]:
    """The verdict, a sentence or two for each factor that matters and for each problem, and then why."""
    if not analysis.cells:
        return ["No run has finished, so nothing was found."]
    found = sorted((row for row in analysis.effects if row["significant"]), key=lambda r: (bool(r["by"]), -r["effect"]))
    if analysis.is_factorial:
        sentences = factor_findings(analysis, found)
    else:
        verdict = " ".join([*(on_effect(analysis, row) for row in found if not row["by"]), _verdict(analysis)])
        sentences = [verdict, *(_on(analysis, problem) for problem in analysis.cells)]
        sentences += [*(on_effect(analysis, row) for row in found if row["by"]), *_why(analysis)]
    return [printable(sentence.strip()) for sentence in sentences if sentence]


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
        clear = f"That is clearly ahead of {listed(behind)}." if behind else "No two ranks are clearly apart."
        return (
            f"Across {friedman.problems} problems, {listed(leaders)} ranked best, with a mean rank of {best:.1f} "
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
        return f"On {problem}, {leader} {outcome_of(rows[leader])}."
    all_reached = all(row["success_rate"] == 1 for row in rows.values()) and not analysis.is_noisy(problem)
    opening = f"On {problem}, every run reached the target, and" if all_reached else f"On {problem},"
    beaten = analysis.beaten(problem, leader)
    if not beaten:
        for setting in others:
            if losers := analysis.beaten(problem, setting):
                return f"{opening} {setting} beat {listed(losers)}, but no setting led clearly."
        nothing = f"{opening} no difference was found{' in how soon' if all_reached else ''}."
        return f"{nothing} The nominal leader, {leader}, {outcome_of(rows[leader])}."
    did, last = "was fastest" if all_reached else "did best", others[-1]
    medians = [rows[setting]["median"] or 0 for setting in (leader, last)]
    digits = next((n for n in range(3, 17) if len({f"{median:.{n}g}" for median in medians}) > 1), 3)
    lead, trail = f"{opening} {leader} {did}: it {outcome_of(rows[leader], digits)}.", outcome_of(rows[last], digits)
    level = [setting for setting in others if setting not in beaten]
    if len(others) == 1:
        return f"{lead} It beat {last}, which {trail}."
    if len(level) > len(beaten):
        whom = f"only {listed(beaten)}"
    else:
        whom = f"all but {listed(level)}" if level else "every other setting"
    return f"{lead} It beat {whom}. Last came {last}, which {trail}."


def _why(analysis: Analysis) -> Iterator[str]:
    timed = sorted((row["takeover"], row["setting"]) for row in analysis.measures if row["takeover"] is not None)
    finite = [pair for pair in timed if math.isfinite(pair[0])]
    if finite and finite[0][0] < timed[-1][0]:
        spans = dict.fromkeys(f"{n:g} epoch{'s' * (n != 1)} with {setting}" for n, setting in (finite[0], finite[-1]))
        never = [setting for _, setting in timed[len(finite) :]]
        rest = f" With {listed(never)}, they mostly never did." if never else ""
        yield f"All islands caught up with the best one in {', and '.join(spans)}.{rest}"
