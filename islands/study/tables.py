"""A study's tidy tables, made from its runs' records. They hold nothing that depends on the clock or the workers."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from islands.study import fronts
from islands.study.cases import Case
from islands.study.records import COLUMNS, GRAPH_MEASURES, LINK_KINDS, Record
from islands.study.trial import Runner, Trial

MEASURES = ("diversity", "separation", "takeover", "accepted_share", "improved_share", *GRAPH_MEASURES, "interval")
OUTCOMES = {
    **dict.fromkeys(("value", "value_error", "gap", "violation"), "double"),
    "reached": "bool",
    **dict.fromkeys(("evals_to_target", "nfev", "dim", "islands"), "int64"),
    "roles": "string",
    "elites": "bool",
    **dict.fromkeys(MEASURES, "double"),
    "failure": "string",
}
OF_NETWORKS = ("loss", "connections")
_WHOLE = {"evaluation", "epoch", "island", "nfev", "source", "target", "sent", "accepted", "improved"}


def assemble(runner: Runner, records: Mapping[Trial, Record], references: list[Any]) -> dict[str, Any]:
    """Rows go by problem, then setting, then seed. `references` has each problem's point for hypervolumes."""
    import pyarrow as pa

    trials = sorted(records)
    records = {t: fronts.measured(runner.cases[t.case], records[t], references[t.case]) for t in trials}
    settings = [runner.settings[trial.setting] for trial in trials]
    keys = {
        "run": pa.array(range(len(trials)), pa.int64()),
        "problem": pa.array([runner.cases[trial.case].label for trial in trials], pa.string()),
        "setting": pa.array([setting.label for setting in settings], pa.string()),
        "seed": pa.array([trial.seed for trial in trials], pa.int64()),
    }
    factors = {}
    for name in runner.settings[0].levels:
        is_text = any(isinstance(setting.levels.get(name), str) for setting in runner.settings)
        column = f"level_{name}" if name in keys or name in OUTCOMES else name
        levels = [setting.levels.get(name) for setting in settings]
        factors[column] = pa.array([str(level) if is_text and level is not None else level for level in levels])
    outcomes = [_outcome(runner.cases[trial.case], records[trial]) for trial in trials]
    kinds = OUTCOMES | {name: "double" for name in OF_NETWORKS if any(name in row for row in outcomes)}
    columns = {
        name: pa.array([row.get(name) for row in outcomes], kind, from_pandas=True) for name, kind in kinds.items()
    }
    tables = {"runs": with_true_takeover(pa.table(keys | factors | columns))}

    for table, names in COLUMNS.items():
        nothing = np.empty((len(names), 0))
        blocks = [records[trial].get(table, nothing) for trial in trials]
        run = pa.array(np.repeat(np.arange(len(blocks)), [block.shape[1] for block in blocks]))
        rows = dict(zip(names, np.concatenate([nothing, *blocks], axis=1), strict=True))
        rows |= {name: rows[name].astype(np.int64) for name in _WHOLE & set(names)}
        if "kind" in rows:
            rows["kind"] = pa.array(LINK_KINDS).take(rows["kind"].astype(np.int64))
        tables[table] = pa.table({name: column.take(run) for name, column in keys.items()} | rows)
    if any(case.goals for case in runner.cases):
        points = [fronts.points_of(runner.cases[trial.case], records[trial]) for trial in trials]
        run = pa.array(np.repeat(np.arange(len(points)), np.array([len(front) for front in points], int)))
        values = pa.array([point for front in points for point in front], pa.list_(pa.float64()))
        tables["fronts"] = pa.table({name: column.take(run) for name, column in keys.items()} | {"objectives": values})
    return tables


def upgraded(runs: Any) -> Any:
    """A stored table of runs, with the columns and the takeovers that format 1 lacked."""
    import pyarrow as pa

    for name in (name for name in OUTCOMES if name not in runs.column_names):
        runs = runs.append_column(name, pa.nulls(len(runs), OUTCOMES[name]))
    return with_true_takeover(runs)


def with_true_takeover(runs: Any) -> Any:
    """The runs, with a null takeover time where no migrant or elite can reach every island."""
    import pyarrow as pa

    rows = runs.select(["takeover", "elites", "accepted_share", "diameter"]).to_pylist()
    kept = [r["takeover"] if r["elites"] or (r["accepted_share"] and r["diameter"] != np.inf) else None for r in rows]
    return runs.set_column(runs.column_names.index("takeover"), "takeover", pa.array(kept, "double"))


def _outcome(case: Case, record: Record) -> dict[str, Any]:
    """Targets are applied here, so that changing one runs nothing again."""
    row = dict(record["summary"])
    if "failure" in row:
        return row
    if case.optimum is not None:
        row["gap"] = case.sense * (row["value"] - case.optimum)
    if case.target is not None:
        course = dict(zip(COLUMNS["improvements"], record["improvements"], strict=True))
        hits = course["evaluation"][case.sense * course["value"] <= case.sense * case.target]
        if row.get("value_error"):  # An evaluation may pass by luck, so only the tested answer counts.
            passes = not row["violation"] and case.sense * row["value"] <= case.sense * case.target
            hits = np.array([row["nfev"]] * passes)
        row |= {"reached": bool(len(hits)), "evals_to_target": int(hits[0]) if len(hits) else None}
    return row
