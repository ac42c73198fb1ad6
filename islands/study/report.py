"""The report on a study or on a single run: what it holds, and its files."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from islands.errors import InputError, check_name
from islands.record import files
from islands.report import contents
from islands.report.contents import Exhibit
from islands.settings import FIELDS
from islands.study import exports, iohprofiler, latex, page
from islands.study.exhibits import brief, tables_of
from islands.study.figures import FIGURES, View, draw

PICTURES = ("svg", "pdf", "png")
WRITERS = {"csv": exports.as_csv, "tex": latex.as_latex}
FORMATS = (*PICTURES, *WRITERS, "ioh")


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


def _figures(view: View) -> list[Exhibit]:
    pooled = f" Each colour pools the levels of {' and '.join(view.pooled)}." if view.pooled else ""
    drawn = ((name, entry, draw(name, view)) for name, entry in FIGURES.items())
    return [Exhibit(name, e.title, e.caption + pooled * e.pools, figure) for name, e, figure in drawn if figure]


def of_run(result: Any) -> Report:
    recipes = result.run["plan"]["recipes"]
    given = [{"setting": k, "value": brief(v)} for k, v in result.run["settings"].items() if _is_set(k, v)]
    tables = [*contents.tables(result), Exhibit("settings", "Settings", "", given)]
    return Report(
        f"The run in {result.out.name}" if result.out else "A run",
        f"{_counted(len(recipes), 'islands')}, {_counted(result.epochs, 'epochs')}, seed {result.seed}",
        *contents.findings(result),
        contents.figures(result),
        [table for table in tables if table.content],
    )


def _is_set(name: str, value: Any) -> bool:
    """Zero and False count only where they are not the setting's default."""
    default = FIELDS[name].default if name in FIELDS else None
    return bool(value) or value not in (None, [], default)


def _counted(count: int, plural: str) -> str:
    return f"{count:,} {plural.removesuffix('s') if count == 1 else plural}"
