"""What a study found. Statistics and figures are made when they are first asked for."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from islands.errors import InputError, check_name
from islands.study.folder import Folder
from islands.study.tables import upgraded


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    """The tables are `pyarrow.Table`s."""

    description: dict[str, Any]
    """What `study.json` holds: the title, problems, settings and seeds."""
    runs: Any
    improvements: Any
    history: Any
    links: Any
    out: Path | None = None
    new_runs: int = 0
    """How many runs this call did, where the rest came from the folder."""
    fronts: Any = None
    """Where a problem has several objectives, a row for each point of each run's final front."""

    @cached_property
    def analysis(self) -> Any:
        from islands.study.statistics import Analysis

        return Analysis(self.description, self.runs)

    @property
    def findings(self) -> list[str]:
        from islands.study.findings import findings

        return findings(self.analysis)

    @property
    def cautions(self) -> list[str]:
        """What to bear in mind, such as failed or missing runs."""
        from islands.study.cautions import cautions

        return cautions(self.analysis, self.runs, self.description)

    @property
    def n_failures(self) -> int:
        return len(self.runs) - self.runs["failure"].null_count

    @property
    def summary(self) -> Any:
        """A row a problem and setting: the median with its interval, the success rate and the expected running time."""
        return _table(self.analysis.summary)

    @property
    def pairs(self) -> Any:
        """A row for each pair of settings on each problem: the test, and the size of the effect."""
        return _table(self.analysis.pairs)

    @property
    def effects(self) -> Any:
        """A row for each factor, and for each pair whose interaction was tested: whether it matters, and how much."""
        import pyarrow as pa

        from islands.study.effects import COLUMNS

        return pa.Table.from_pylist(self.analysis.effects, pa.schema(COLUMNS))

    @property
    def levels(self) -> Any:
        """A row for each level of each factor: the share of matched runs at the other levels that it beats."""
        return _table(self.analysis.levels)

    @property
    def measures(self) -> Any:
        """A row a setting: its mean rank, and the measures of its islands and its graph."""
        return _table(self.analysis.measures)

    def plot(
        self,
        name: str = "convergence",
        width: float | None = None,
        problems: Iterable[str] | str | None = None,
        settings: Iterable[str] | Mapping[str, Any] | str | None = None,
        colour: str | None = None,
        panels: str | None = None,
    ) -> Any:
        """One of the report's figures, as a Matplotlib figure `width` inches wide. A notebook shows it.

        `problems` and `settings` choose by label, and `settings` also by level, as in {"exchange": False}.
        `colour` and `panels` each name a factor. `colour="setting"` and `panels="problem"` follow none.
        """
        from islands.study.figures import FIGURES, View, draw

        check_name("figure", name, FIGURES)
        if (figure := draw(name, View(self, width, problems, settings, colour, panels))) is None:
            raise InputError(f"this study has nothing to show in the figure {name!r}")
        return figure

    def report(self, folder: str | os.PathLike[str] | None = None, formats: tuple[str, ...] = (), **view: Any) -> Path:
        """Write `report.html` in `folder`, or in the study's own. `formats` are saved beside it, as by --export.

        `colour` and `panels` are as for `plot`, and `width` is that of the saved figures.
        """
        from islands.study import report

        if folder is None and self.out is None:
            raise InputError("this study has no folder: give the report one")
        return report.of_study(self, **view).write(Path(folder or self.out or ""), formats)

    def __repr__(self) -> str:
        return "\n".join([*self.findings, *self.cautions])


def load(folder: str | os.PathLike[str]) -> Results:
    """The results of the study in `folder`. No code is run from the folder."""
    stored = Folder(folder)
    description, tables = stored.load()
    tables["runs"] = upgraded(tables["runs"])
    return Results(description, **tables, out=stored.path)


def _table(rows: list[dict[str, Any]]) -> Any:
    import pyarrow as pa

    return pa.Table.from_pylist(rows)
