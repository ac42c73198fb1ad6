"""A run's folder: `run.json`, Parquet tables, `result.json` and a checkpoint."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq

from islands.errors import InputError, RunError
from islands.evaluation.goals import goals_of, sign_of
from islands.evaluation.ranking import costs_of
from islands.record import FORMAT, files, packing
from islands.record.checkpoint import decode, encode
from islands.record.result import SUMMARY, Result
from islands.record.tables import NAMES, STANDINGS, Tables, alternatives_table, joined
from islands.space.space import Space

RUN, RESULT, CHECKPOINT = "run.json", "result.json", "checkpoint.bin"
TABLES = (*NAMES, *STANDINGS, "front")
REWRITE_BELOW = 2**23  # Bytes. While a run goes on, a larger table is saved as parts that add to it.
RUN_SHAPE = {
    "id": str,
    "seed": int,
    "problem": {"objective": str | dict, "args": object, "direction": str, "bounds": list | dict},
    "settings": {"constraints": list, "keep_evaluations": bool}
    | dict.fromkeys(("x0", "algorithm", "n_islands", "population", "topology", "migration", "exchange"), object),
    "first_limits": dict.fromkeys(("max_evals", "max_generations", "max_time", "target", "patience"), object),
    "plan": dict.fromkeys(("sizes", "weights", "budgets", "recipes"), list)
    | dict.fromkeys(("interval", "strides", "delay", "exchange", "topology"), object),
}
FIRST_FIELDS = SUMMARY[: SUMMARY.index("out") + 1]  # Format 1 had no others.
RESULT_SHAPE = dict.fromkeys(FIRST_FIELDS, object) | {"x": list | dict, "genes": list, "constraints": list, "nfev": int}
UNFINISHED: dict[bool | None, dict[str, str]] = {
    True: {},
    False: {"stop": "died", "message": "the run died before it ended: it can be resumed from its last checkpoint"},
    None: {"message": "the run had not ended at its last checkpoint"},
}
"""What a result that was saved along the way says, by whether the folder still has its writer."""


class Folder:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser().absolute()
        self._saved: dict[str, int] = {}

    @property
    def holds_run(self) -> bool:
        return (self.path / RUN).exists()

    def read_run(self) -> dict[str, Any]:
        if not self.holds_run:
            raise InputError(f"{self.path} holds no run: it has no {RUN}")
        run = files.read_json(self.path / RUN)
        if not isinstance(run.get("format"), int):
            raise InputError(f"{self.path / RUN} does not describe a run")
        if run["format"] > FORMAT:
            raise InputError(f"{self.path / RUN} has format {run['format']}: upgrade Islands to open it")
        files.check_shape(self.path / RUN, run, RUN_SHAPE)
        return run

    def check_unused(self) -> None:
        if self.holds_run:
            raise InputError(f"{self.path} already holds a run: resume it, or choose another folder")
        for name in (RESULT, CHECKPOINT, *(f"{table}.parquet" for table in TABLES)):
            if (self.path / name).exists():
                raise InputError(f"{self.path} already holds {name}: choose another folder")

    def write_run(self, run: dict[str, Any]) -> None:
        try:
            files.write_json(self.path / RUN, run)
        except OSError as error:
            raise RunError(f"cannot save to {self.path}: {error.strerror}. The search has not begun") from None

    def read_checkpoint(self, run: dict[str, Any]) -> dict[str, Any] | None:
        """The checkpoint, with the rows of its closed epochs under "tables". None if the run died before its first."""
        path = self.path / CHECKPOINT
        if not path.exists() and not (self.path / RESULT).exists():
            return None
        try:
            checkpoint = decode(path.read_bytes())
        except (OSError, packing.Damaged) as error:
            raise InputError(f"the checkpoint {path} is damaged: {error}") from None
        if checkpoint["id"] != run["id"]:
            raise InputError(f"the checkpoint {path} belongs to another run")
        tables = {name: self._read_table(name) for name, count in checkpoint["rows"].items() if count}
        for name, table in tables.items():
            if len(table) < checkpoint["rows"][name]:
                raise InputError(f"{self.path / name}.parquet is damaged: it has fewer rows than the checkpoint")
        return checkpoint | {"tables": {name: table[: checkpoint["rows"][name]] for name, table in tables.items()}}

    def save(self, result: Result, genes: np.ndarray, tables: Tables, state: dict[str, Any]) -> None:
        """Tables go first, so that they always reach at least as far as the checkpoint."""
        rows = {name: len(tables.closed(name)) for name in NAMES}
        try:
            for name in NAMES:
                table = getattr(result, name)
                if len(table) or name in ("history", "migrations"):
                    self._write_table(name, table, whole=result.stop is not None)
            for name in (*STANDINGS, "front") if result.goals else STANDINGS:
                self._write_table(name, getattr(result, name), whole=True)
            with files.atomic(self.path / CHECKPOINT) as file:
                file.writelines(encode(state | {"id": result.run["id"], "rows": rows}))
            self._saved = rows
            more = {
                "genes": genes.tolist(),
                "out": None,
                "tables": [name for name in TABLES if self._pieces(name)],
            }
            files.write_json(self.path / RESULT, result.summary() | more)
        except OSError as error:
            if isinstance(error, files.InUse) and result.stop is None:
                return  # The run goes on, and its next save tries again.
            raise RunError(f"cannot save to {self.path}: {error}. Its last checkpoint is whole: resume it") from error

    def load(self) -> Result:
        run, alive = self.read_run(), files.is_owned(self.path)
        if not (self.path / RESULT).exists():
            state = "died before it saved a result: resume it" if alive is False else "has saved no result yet"
            raise InputError(f"the run in {self.path} {state}")
        files.check_shape(self.path / RESULT, stored := files.read_json(self.path / RESULT), RESULT_SHAPE)
        stored |= UNFINISHED[alive] if stored["stop"] is None else {}
        try:
            space = Space(Space.restore(run["problem"]["bounds"]))
        except InputError as error:
            raise InputError(f"{self.path / RUN} is damaged: {error}") from None
        goals = goals_of(run)
        try:
            genes = np.array(stored["genes"], dtype=float).reshape(
                (len(stored["x"]), space.dim) if goals else space.dim
            )
        except (ValueError, TypeError):
            raise InputError(f"{self.path / RESULT} is damaged: its genes do not fit the bounds in {RUN}") from None
        blank, saved = Tables([], space, 1.0, goals=goals), stored.get("tables") or _implied_tables(run, stored)
        tables = {name: blank.closed(name) for name in NAMES if name not in saved}
        if "alternatives" not in saved:
            tables["alternatives"] = _best_alone(run, stored, space, genes)
        tables |= {name: self._read_table(name) for name in TABLES if self._pieces(name)}

        def read(name: str) -> Any:
            if name not in tables:
                raise InputError(f"{self.path / name}.parquet is missing, though the run saved it")
            return tables[name]

        fields: dict[str, Any] = {name: stored[name] for name in SUMMARY if name in stored} | {
            "constraints": np.array(stored["constraints"], dtype=float),
            "active": np.array(stored.get("active", np.array(stored["constraints"], dtype=float) >= 0), dtype=bool),
            "out": self.path,
        }
        fields |= {name: np.nan for name in ("fun", "violation", "fun_error") if stored.get(name, 0) is None}
        if goals:
            fields["x"], fields["fun"] = space.points(genes), np.array(stored["fun"], float).reshape(-1, len(goals))
            fields["reference"] = stored.get("reference") and np.array(stored["reference"], dtype=float)
        else:
            fields |= {
                "x": space.point(genes),
                "at_bounds": space.at_bounds(genes) if stored["fun"] is not None else [],
            }
        points = zip(fields["x"], stored["x"], strict=True) if goals else [(fields["x"], stored["x"])]
        for x, exact in points if space.names else ():  # Log-scale values are stored exactly, where genes could round.
            x |= {name: exact[name] for name, value in x.items() if type(value) is float}
        return Result(**fields, run=run, _read=read)

    def _pieces(self, name: str) -> list[tuple[int, Path]]:
        """The table's files, each with the row at which it takes over."""
        parts = [(int(path.stem.split("-")[-1]), path) for path in self.path.glob(f"{name}-from-*.parquet")]
        whole = self.path / f"{name}.parquet"
        return [(0, whole), *sorted(parts)] if whole.exists() or name == "history" else []

    def _read_table(self, name: str) -> Any:
        table = None
        for start, path in self._pieces(name) or [(0, self.path / f"{name}.parquet")]:
            rows = files.with_nans(files.read_table(path))
            if table is not None and len(table) < start:
                raise InputError(f"the rows before {path} are missing")
            table = rows if table is None else joined(table[:start], rows)
        return table

    def _write_table(self, name: str, table: Any, whole: bool) -> None:
        start = 0 if whole or table.nbytes < REWRITE_BELOW else self._saved.get(name, 0)
        with files.atomic(self.path / (f"{name}-from-{start}.parquet" if start else f"{name}.parquet")) as file:
            pq.write_table(files.with_nulls(table[start:]), file, write_page_checksum=True)
        for _, part in () if start else self._pieces(name)[1:]:
            files.once_free(part, part.unlink)


def _implied_tables(run: dict[str, Any], result: dict[str, Any]) -> list[str]:
    """The tables that a run must have saved, for a `result.json` that does not list them."""
    kept = run["settings"]["keep_evaluations"] and result["nfev"]
    return ["migrations", *["improvements"] * (result["fun"] is not None), *["evaluations"] * bool(kept)]


def _best_alone(run: dict[str, Any], result: dict[str, Any], space: Space, genes: np.ndarray) -> Any:
    """The alternatives of a run that saved none."""
    sign = sign_of(run)
    costs = costs_of(np.array([result["fun"]], dtype=float), np.array([result["violation"]], dtype=float), sign)
    return alternatives_table(space, sign, genes[None], costs, np.array([[-1, 0]]))[: int(costs[0] < np.inf)]
