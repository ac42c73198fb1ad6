"""The report on a study or on a single run: what it holds, and its files."""

import json
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from islands.errors import InputError, check_name
from islands.record import files
from islands.report import contents
from islands.report.plot import Sheet
from islands.study import exports, iohprofiler, page
from islands.study.figures import FIGURES, draw
from islands.study.figures.series import look

PICTURES = ("svg", "pdf", "png")
WRITERS = {"csv": exports.as_csv, "tex": exports.as_latex}
FORMATS = (*PICTURES, *WRITERS, "ioh")
CAPTIONS = {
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
TITLES = {"measures": "Measures of why", "summary": "Results", "pairs": "Pairwise tests", "failures": "Failed runs"}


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
    colours: dict[str, str] = field(default_factory=dict)
    study: Any = None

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
        picker = page.picker(self.colours) if len(self.colours) > 2 and figures else ""
        body = [page.findings(self.findings, self.cautions), "<div>", picker, *figures, "</div>", *tables]
        return page.page(self.title, self.subtitle, body)

    def _exported(self, form: str) -> dict[str, bytes]:
        if form in PICTURES:
            return {f"{figure.name}.{form}": figure.content.rendered(form) for figure in self.figures}
        if form in WRITERS:
            return {f"{table.name}.{form}": WRITERS[form](table.content) for table in self.tables}
        return iohprofiler.export(self.study)


def of_study(results: Any) -> Report:
    analysis, description = results.analysis, results.description
    figures = [Exhibit(name, entry.title, entry.caption, draw(name, results)) for name, entry in FIGURES.items()]
    failed = results.runs.filter(results.runs["failure"].is_valid()).select(["problem", "setting", "seed", "failure"])
    rows = {
        "measures": analysis.measures,
        "summary": analysis.summary,
        "pairs": analysis.pairs,
        "failures": failed.to_pylist(),
        "settings": [{"setting": s["label"], "keywords": _brief(s["keywords"])} for s in description["settings"]],
    }
    counts = ", ".join(_counted(len(description[name]), name) for name in ("problems", "settings", "seeds"))
    budgets = sorted({problem["budget"] for problem in description["problems"]})
    budget = " to ".join(f"{count:,}" for count in dict.fromkeys([budgets[0], budgets[-1]]))
    return Report(
        description["title"],
        f"{counts}: {_counted(len(results.runs), 'runs')} of {budget} evaluations",
        results.findings,
        results.cautions,
        [figure for figure in figures if isinstance(figure.content, Sheet)],
        [Exhibit(name, TITLES.get(name, name.title()), CAPTIONS[name], rows[name]) for name in rows if rows[name]],
        {setting: look(number)["color"] for number, setting in enumerate(analysis.settings)},
        results,
    )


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
