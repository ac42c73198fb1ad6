"""The tables of a study's report, each with its title and its caption."""

import json
from typing import Any

from islands.report.contents import Exhibit
from islands.study.exports import Marked, Rows, Title
from islands.study.factors import Factors, factor_name

CAPTIONS = {
    "effects": "Wins is the share of matched runs, alike in problem, seed and all else, in which the best level beat "
    "the worst. A factor's effect is how far that lies above 50%, and an interaction's is how much it changes, in "
    "points. The levels are those that show it best. Where none is found, the 95% interval allows for that choice. "
    "Holm's correction covers all the rows.",
    "standings": "The median gap to the optimum, or the median value. In brackets, where most runs reached the target, "
    "the median evaluations that this took. The best setting by its runs' ranks is bold, and those that it is not "
    "shown to beat are underlined.",
    "measures": "Medians over each setting's runs. Diversity and separation are the mean distances within and between "
    "islands. Takeover is in epochs. Accepted is the share of migrants that got a place, and improving the share that "
    "beat their new island's best.",
    "summary": "The median gap to the optimum, or the median value, with its 95% bootstrap interval. Times count "
    "evaluations up to the target. ERT is the "
    "expected running time: all evaluations spent before reaching the target, divided by the runs that reached it. "
    "A run's place is its rank among all runs on the problem, from 0 for the best to 1.",
    "pairs": "Mann-Whitney tests, with Holm's correction over all these rows and a level of 5%. Runs that reached the "
    "target rank first, by how soon, and the rest by their final value. The effect size is Vargha and Delaney's: the "
    "chance that a run of A beats a run of B.",
    "failures": "They are tried again when the study is next run.",
    "settings": "What each run was given. All got the same seeds and, on each problem, the same budget.",
}
TITLES = {
    "effects": "Effects and interactions",
    "standings": "The best on each problem",
    "measures": "Measures of why",
    "summary": "Results",
    "pairs": "Pairwise tests",
    "failures": "Failed runs",
}


def tables_of(results: Any) -> list[Exhibit]:
    analysis, description = results.analysis, results.description
    failed = results.runs.filter(results.runs["failure"].is_valid()).select(["problem", "setting", "seed", "failure"])
    rows = {
        "effects": _effects(analysis),
        "standings": _standings(analysis),
        "measures": analysis.measures,
        "summary": analysis.summary,
        "pairs": analysis.pairs,
        "failures": failed.to_pylist(),
        "settings": [
            {"setting": s["label"], "keywords": brief(s.get("optimiser", s["keywords"]))}
            for s in description["settings"]
        ],
    }
    return [Exhibit(name, TITLES.get(name, name.title()), CAPTIONS[name], rows[name]) for name in rows if rows[name]]


def _effects(analysis: Any) -> Rows:
    rows = []
    for row in analysis.effects:
        size, low, high = (None if row[name] is None else round(100 * row[name]) for name in ("effect", "low", "high"))
        wins = f"{row['best']} over {row['worst']}: {row['wins']:.0%}"
        if row["by"]:
            word = "on" if row["by"] == "problem" else "with"
            wins += f" {word} {row['at']}, {row['wins_elsewhere']:.0%} {word} {row['elsewhere']}"
        name = " by ".join(factor_name(name) for name in (row["factor"], row["by"]) if name)
        numbers = {"effect": size, "low": low, "high": high, "p_holm": row["p_holm"]}
        rows.append({"factor": name, "significant": row["significant"]} | numbers | {"wins": wins})
    return rows


def _named(factors: Factors, setting: str) -> dict[str, str]:
    """The cells that name a setting: a column a factor, which is narrower than the label."""
    if not 1 < len(factors.levels) <= 4:
        return {"setting": setting}
    names = [factor_name(name) for name in factors.levels]
    if setting not in factors.places:
        return dict.fromkeys(names, "") | {names[0]: setting}
    return dict(zip(names, map(list.__getitem__, factors.brief.values(), factors.places[setting]), strict=True))


def _standings(analysis: Any) -> Rows:
    """A row a setting, best first, and a column a problem."""
    settings = analysis.friedman.ranks or [row["setting"] for row in analysis.measures]
    rows: dict[str, Any] = {
        s: _named(analysis.factors, s) | dict.fromkeys(map(Title, analysis.cells)) for s in settings
    }
    for problem in analysis.cells:
        own = [row for row in analysis.summary if row["problem"] == problem]
        medians = {row["median"] for row in own} - {None}
        digits = next((n for n in range(3, 7) if 2 * len({f"{m:.{n}g}" for m in medians}) > len(medians)), 3)
        for row in own:
            if row["median_evals"] and row["success_rate"] > 0.5:
                text = f"({row['median_evals']:,.0f})"
            elif (median := row["median"]) is None:
                text = "infeasible"
            else:
                text = f"{median:,.0f}" if 10**digits - 1 < abs(median) < 1e6 else f"{median:#.{digits}g}".rstrip(".")
            rows[row["setting"]][Title(problem)] = Marked(row["median"], text, row["standing"])
    return list(rows.values())


def brief(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 400 else f"{text[:400]}…"
