"""The findings of a study that crosses factors, in sentences that a reader could quote."""

from collections import Counter
from typing import Any

from islands.study.effects import FEWEST_SEEDS, PROBLEM
from islands.study.factors import factor_name
from islands.study.phrases import listed, outcome_of
from islands.study.statistics import Analysis


def factor_findings(analysis: Analysis, found: list[dict[str, Any]]) -> list[str]:
    """`found` has the significant effects, in the order in which to tell them."""
    sentences = [_on_factors(analysis, found), *(on_effect(analysis, row) for row in found)]
    sentences += [_on_baseline(analysis, baseline) for baseline in analysis.factors.baselines]
    return sentences + [_on_best(analysis, problem) for problem in analysis.cells]


def _on_factors(analysis: Analysis, found: list[dict[str, Any]]) -> str:
    factors = [factor_name(name) for name in analysis.by_factor.factors]
    if not any(row["p"] is not None for row in analysis.effects):
        return f"No factor could be tested: that needs runs of every level on at least {FEWEST_SEEDS} seeds."
    if not found:
        return f"No effect of {listed(factors, 'or')} was found. More seeds or problems could still show a small one."
    sentences, pairs = [], [[factor_name(row["factor"]), factor_name(row["by"])] for row in found if row["by"]]
    if mattering := [factor_name(row["factor"]) for row in found if not row["by"]]:
        first, *rest = mattering
        sentences.append(f"{first} matters most, and then {listed(rest)}." if rest else f"{first} matters.")
    while pairs:
        name = Counter(each for pair in pairs for each in pair if each != PROBLEM).most_common(1)[0][0]
        others = [f"the {PROBLEM}" if each == PROBLEM else each for pair in pairs if name in pair for each in pair]
        sentences.append(f"the effect of {name} depends on {listed([each for each in others if each != name])}.")
        mattering += others
        pairs = [pair for pair in pairs if name not in pair]
    if idle := [name for name in factors if name not in mattering]:
        sentences.append(f"no effect of {listed(idle, 'or')} was found.")
    return " ".join(sentence[0].upper() + sentence[1:] for sentence in sentences)


def on_effect(analysis: Analysis, row: dict[str, Any]) -> str:
    name, by = factor_name(row["factor"]), row["by"]
    p = "p < 0.001" if row["p_holm"] < 0.001 else f"p = {row['p_holm']:.2g}"
    if not by:
        rivals = [level for level in analysis.by_factor.rivals(row["factor"], row["best"]) if level != row["worst"]]
        return (
            f"{name[0].upper()}{name[1:]}: {row['best']} did best overall. It beat {row['worst']} in "
            f"{row['wins']:.0%} of runs that were otherwise alike (95% interval {row['low'] + 0.5:.0%} to "
            f"{row['high'] + 0.5:.0%}, {p})."
        ) + (f" It was not clearly ahead of {listed(rivals, 'or')}." if rivals else "")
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
    if all(row["better"] is None for row in rows):
        return f"No difference was found between {baseline} and the grid's best setting overall ({ours})."
    won, lost, level = ([row["problem"] for row in rows if row["better"] == who] for who in (ours, baseline, None))
    clauses = {"was better": won, "was worse": lost, "was not shown to differ": level}
    said = [
        f"{verb} on {'every problem' if len(own) == len(rows) > 1 else listed(own)}"
        for verb, own in clauses.items()
        if own
    ]
    return f"Beside {baseline}, the grid's best setting overall ({ours}) {'; it '.join(said)}."


def _on_best(analysis: Analysis, problem: str) -> str:
    (best, *tied), count = analysis.leaders[problem], len(analysis.cells[problem]) - 1
    outcome = outcome_of(next(row for row in analysis.summary if (row["problem"], row["setting"]) == (problem, best)))
    if len(tied) == count:
        return f"On {problem}, no setting was shown to lead. The nominal leader, {best}, {outcome}."
    whom = f"{count - len(tied):,} of the other {count:,} settings" if tied else "every other setting"
    return f"On {problem}, {best} did best: it {outcome}, and beat {whom}."
