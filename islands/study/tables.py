"""A study's tidy tables, made from its runs' records. They hold nothing that depends on the clock or the workers."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from islands.study.cases import Case
from islands.study.trial import COLUMNS, GRAPH_MEASURES, LINK_KINDS, Record, Runner, Trial

MEASURES = ("diversity", "separation", "takeover", "accepted_share", "improved_share", *GRAPH_MEASURES)
OUTCOMES = {
    **dict.fromkeys(("value", "gap", "violation"), "double"),
    "reached": "bool",
    **dict.fromkeys(("evals_to_target", "nfev", "dim", "islands"), "int64"),
    "elites": "bool",
    **dict.fromkeys(MEASURES, "double"),
    "failure": "string",
}
_WHOLE = {"evaluation", "epoch", "island", "nfev", "source", "target", "sent", "accepted", "improved"}


def assemble(runner: Runner, records: Mapping[Trial, Record]) -> dict[str, Any]:
    """Rows go by problem, then setting, then seed."""
    import pyarrow as pa

    trials = sorted(records)
    settings = [runner.settings[trial.setting] for trial in trials]
    keys = {
        "run": pa.array(range(len(trials)), pa.int64()),
        "problem": pa.array([runner.cases[trial.case].label for trial in trials], pa.string()),
        "setting": pa.array([setting.label for setting in settings], pa.string()),
        "seed": pa.array([trial.seed for trial in trials], pa.int64()),
    }
    factors = {}
    for name in runner.settings[0].levels:
        is_text = any(isinstance(setting.levels[name], str) for setting in runner.settings)
        column = f"level_{name}" if name in keys or name in OUTCOMES else name
        factors[column] = pa.array([str(s.levels[name]) if is_text else s.levels[name] for s in settings])
    outcomes = [_outcome(runner.cases[trial.case], records[trial]) for trial in trials]
    columns = {name: pa.array([row.get(name) for row in outcomes], kind) for name, kind in OUTCOMES.items()}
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
    return tables


def with_true_takeover(runs: Any) -> Any:
    """No takeover where nothing can reach every island. There, each merely finds as good a value by itself."""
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
        row["gap"] = case.sign * (row["value"] - case.optimum)
    if case.target is not None:
        course = dict(zip(COLUMNS["improvements"], record["improvements"], strict=True))
        hits = course["evaluation"][case.sign * course["value"] <= case.sign * case.target]
        row |= {"reached": bool(len(hits)), "evals_to_target": int(hits[0]) if len(hits) else None}
    return row
