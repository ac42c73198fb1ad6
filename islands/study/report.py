"""The report on a study or on a single run: what it holds, and its files."""

import json
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from islands.errors import InputError, check_name
from islands.record import files
from islands.report import contents
from islands.study import exports, iohprofiler, latex, page
from islands.study.exports import Marked, Rows, Title
from islands.study.factors import Factors, factor_name
from islands.study.figures import FIGURES, View, draw

PICTURES = ("svg", "pdf", "png")
WRITERS = {"csv": exports.as_csv, "tex": latex.as_latex}
FORMATS = (*PICTURES, *WRITERS, "ioh")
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


class Exhibit(NamedTuple):
    name: str
    title: str
    caption: str
    content: Any


@dataclass
class Report:
    title: str
    subtitle: str
    findings: list[str]
    cautions: list[str]
    figures: list[Exhibit]
    tables: list[Exhibit]
    colours: dict[str, tuple[int, str]] = field(default_factory=dict)
    study: Any = None
    exported: list[Exhibit] | None = None
    """The figures as they are saved, where they have a width of their own."""

    @property
    def formats(self) -> tuple[str, ...]:
        return FORMATS if self.study else (*PICTURES, *WRITERS)

    def write(self, folder: Path, formats: Collection[str] = ()) -> Path:
        """Write `report.html`, and the figures and tables in `formats` under `export`."""
        for form in formats:
            check_name("export format", form, self.formats)
        written = {folder / "report.html": self._page().encode(errors="backslashreplace")}
        for form in formats:
            written |= {folder / "export" / name: data for name, data in self._exported(form).items()}
        try:
            if "ioh" in formats:  # Its readers take every file there, and so would mix in an earlier export's.
                for stale in (folder / "export" / iohprofiler.FOLDER).glob("setting-*/**/IOHprofiler_f*"):
                    stale.unlink()
            for path, data in written.items():
                path.parent.mkdir(parents=True, exist_ok=True)
                with files.atomic(path) as file:
                    file.write(data)
        except OSError as error:
            raise InputError(f"cannot write to {folder}: {error.strerror}") from None
        return folder / "report.html"

    def _page(self) -> str:
        figures = [
            page.section(e.title, e.caption, page.figure(e.content.rendered("svg"), e.title)) for e in self.figures
        ]
        tables = [page.section(e.title, e.caption, page.table(e.name, e.content)) for e in self.tables]
        leading = sum(table.name in ("effects", "standings") for table in self.tables)
        picker = page.picker(self.colours) if len(self.colours) > 2 and figures else ""
        body = [page.findings(self.findings, self.cautions), *tables[:leading]]
        body += ["<div>", picker, *figures, "</div>", *tables[leading:]]
        return page.page(self.title, self.subtitle, body)

    def _exported(self, form: str) -> dict[str, bytes]:
        if form in PICTURES:
            return {f"{figure.name}.{form}": figure.content.rendered(form) for figure in self.exported or self.figures}
        if form in WRITERS:
            return {f"{table.name}.{form}": WRITERS[form](table.content) for table in self.tables}
        return iohprofiler.export(self.study)


def of_study(results: Any, width: float | None = None, colour: str | None = None, panels: str | None = None) -> Report:
    description, view = results.description, View(results, None, None, None, colour, panels)
    exported = None if width is None else _figures(View(results, width, None, None, colour, panels))
    counts = ", ".join(_counted(len(description[name]), name) for name in ("problems", "settings", "seeds"))
    budgets = sorted({problem["budget"] for problem in description["problems"]})
    budget = " to ".join(f"{count:,}" for count in dict.fromkeys([budgets[0], budgets[-1]]))
    return Report(
        description["title"],
        f"{counts}: {_counted(len(results.runs), 'runs')}" + f" of {budget} evaluations" * (budget != "0"),
        results.findings,
        results.cautions,
        _figures(view),
        tables_of(results),
        {series: (view.number(series), view.look(series)["color"]) for series in view.series},
        results,
        exported,
    )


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
            {"setting": s["label"], "keywords": _brief(s.get("optimiser", s["keywords"]))}
            for s in description["settings"]
        ],
    }
    return [Exhibit(name, TITLES.get(name, name.title()), CAPTIONS[name], rows[name]) for name in rows if rows[name]]


def _figures(view: View) -> list[Exhibit]:
    pooled = f" Each colour pools the levels of {' and '.join(view.pooled)}." if view.pooled else ""
    drawn = ((name, entry, draw(name, view)) for name, entry in FIGURES.items())
    return [Exhibit(name, e.title, e.caption + pooled * e.pools, figure) for name, e, figure in drawn if figure]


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
            if (row["success_rate"] or 0) > 0.5 and not analysis.is_noisy(problem):
                text = f"({row['median_evals']:,.0f})"
            elif (median := row["median"]) is None:
                text = "infeasible"
            else:
                text = f"{median:,.0f}" if 10**digits - 1 < abs(median) < 1e6 else f"{median:#.{digits}g}".rstrip(".")
            rows[row["setting"]][Title(problem)] = Marked(row["median"], text, row["standing"])
    return list(rows.values())


def of_run(result: Any) -> Report:
    recipes = result.run["plan"]["recipes"]
    given = [
        {"setting": k, "value": _brief(v)} for k, v in result.run["settings"].items() if v not in (None, [], False)
    ]
    tables = [*map(Exhibit._make, contents.tables(result)), Exhibit("settings", "Settings", "", given)]
    return Report(
        f"The run in {result.out.name}" if result.out else "A run",
        f"{_counted(len(recipes), 'islands')}, {_counted(result.epochs, 'epochs')}, seed {result.seed}",
        *contents.findings(result),
        list(map(Exhibit._make, contents.figures(result))),
        [table for table in tables if table.content],
    )


def _counted(count: int, plural: str) -> str:
    return f"{count:,} {plural.removesuffix('s') if count == 1 else plural}"


def _brief(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 400 else f"{text[:400]}…"
