"""A study's folder: `study.json`, its Parquet tables and its cache."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from islands.errors import InputError, RunError
from islands.record import files

FORMAT = 2
STUDY = "study.json"
TABLES = ("runs", "improvements", "history", "links")
FRONTS = "fronts"  # A fifth, where a problem has several objectives.
_NUMBER = int | float
SHAPE = {
    "format": int,
    "saved": bool,
    "title": str,
    "problems": [{"label": str, "sign": _NUMBER, "optimum": _NUMBER | None, "target": _NUMBER | None, "budget": int}],
    "settings": [{"label": str, "keywords": dict}],
    "seeds": [int],
}


class Folder:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser().absolute()
        self.cache = self.path / "cache"

    @property
    def holds_study(self) -> bool:
        return (self.path / STUDY).exists()

    @contextlib.contextmanager
    def writing(self, description: dict[str, Any]) -> Iterator[None]:
        """Be the only writer. Until `save`, the folder says that its tables are not those of `description`."""
        with files.owning(self.path):
            if self.holds_study:
                self._description()
            elif taken := [
                n for n in ("run.json", *(f"{t}.parquet" for t in (*TABLES, FRONTS))) if (self.path / n).exists()
            ]:
                raise InputError(f"{self.path} already holds {taken[0]}, which is no study's: choose another folder")
            try:
                files.write_json(self.path / STUDY, {"format": FORMAT, "saved": False} | description)
                yield
            except OSError as error:
                raise RunError(f"cannot save to {self.path}: {error}. Run the study again to go on") from error

    def save(self, description: dict[str, Any], tables: dict[str, Any]) -> None:
        import pyarrow.parquet as pq

        (self.path / f"{FRONTS}.parquet").unlink(missing_ok=True)
        for name, table in tables.items():
            repeating = [field.name for field in table.schema if field.type != "double"]
            with files.atomic(self.path / f"{name}.parquet") as file:
                pq.write_table(files.with_nulls(table), file, use_dictionary=repeating, write_page_checksum=True)
        files.write_json(self.path / STUDY, {"format": FORMAT, "saved": True} | description)

    def load(self) -> tuple[dict[str, Any], dict[str, Any]]:
        description = self._description()
        if not description.pop("saved"):
            raise InputError(f"the study in {self.path} is running, or was killed: run it again to finish it")
        del description["format"]
        names = [*TABLES, *[FRONTS] * any("reference" in problem for problem in description["problems"])]
        tables = {name: files.read_table(self.path / f"{name}.parquet") for name in names}
        return description, tables | {name: files.with_nans(tables[name]) for name in ("improvements", "history")}

    def _description(self) -> dict[str, Any]:
        if not self.holds_study:
            raise InputError(f"{self.path} holds no study: it has no {STUDY}")
        stored = files.read_json(self.path / STUDY)
        if isinstance(stored.get("format"), int) and stored["format"] > FORMAT:
            raise InputError(f"{self.path / STUDY} has format {stored['format']}: upgrade Islands to open it")
        if not _fits(stored, SHAPE):
            raise InputError(f"{self.path / STUDY} does not describe a study")
        return stored


def _fits(value: Any, shape: Any) -> bool:
    if isinstance(shape, dict):
        return isinstance(value, dict) and all(key in value and _fits(value[key], shape[key]) for key in shape)
    if isinstance(shape, list):
        return isinstance(value, list) and bool(value) and all(_fits(item, shape[0]) for item in value)
    return isinstance(value, shape)
