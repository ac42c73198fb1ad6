"""A study's runs for IOHprofiler's tools: a table for IOHanalyzer, and the folder that `iohinspector` loads too."""

import io
import json
import sys
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from islands.record.convergence import columns_of
from islands.report.text import cell, printable

FOLDER = "ioh"
STEP = 1.01  # The table has one row for all improvements whose evaluations lie within this ratio.


class Curve(NamedTuple):
    """A run's best feasible value so far, to be minimised, from evaluation 1. It is infinite until there is one."""

    seed: int
    nfev: int
    evaluations: np.ndarray
    values: np.ndarray

    def at(self, evaluations: np.ndarray) -> np.ndarray:
        return self.values[np.searchsorted(self.evaluations, evaluations, "right") - 1]


Curves = dict[tuple[str, str, int], list[Curve]]
"""By problem, setting and dimension."""


def export(results: Any) -> dict[str, bytes]:
    curves = _curves(results)
    return {"iohanalyzer.csv": _table(curves)} | _folder(curves, results.description)


def _curves(results: Any) -> Curves:
    facts = {problem["label"]: problem for problem in results.description["problems"]}
    steps = columns_of(results.improvements.select(["run", "evaluation", "value", "violation"]))
    run, evaluation, value = (steps[name][steps["violation"] == 0] for name in ("run", "evaluation", "value"))
    curves = defaultdict(list)
    for row in results.runs.filter(results.runs["failure"].is_null()).to_pylist():
        own, problem = slice(*np.searchsorted(run, [row["run"], row["run"] + 1])), facts[row["problem"]]
        evaluations, values = evaluation[own], problem["sign"] * (value[own] - (problem["optimum"] or 0))
        if 1 not in evaluations[:1]:
            evaluations, values = np.append(1, evaluations), np.append(np.inf, values)
        curves[row["problem"], row["setting"], row["dim"]].append(Curve(row["seed"], row["nfev"], evaluations, values))
    return curves


def _table(curves: Curves) -> bytes:
    """Runs that are read together have rows at the same evaluations, since IOHanalyzer takes a gap for a run's end."""
    import pyarrow as pa
    import pyarrow.csv

    kinds = {"evaluations": "int64", "value": "double", "function": "string", "algorithm": "string"}
    schema = pa.schema(kinds | {"dimension": "int64", "run": "int64"})
    with pyarrow.csv.CSVWriter(file := io.BytesIO(), schema) as writer:
        for (problem, setting, dim), runs in curves.items():
            steps = np.unique(np.concatenate([run.evaluations for run in runs]))
            last_in_band = np.diff(np.floor(np.log(steps) / np.log(STEP)), append=np.inf) > 0
            shared = np.union1d(steps[last_in_band], [run.nfev for run in runs])
            for run in runs:
                labels = [pa.repeat(label, len(shared)) for label in (cell(problem), cell(setting), dim, run.seed)]
                writer.write_table(pa.table([shared, run.at(shared), *labels], schema=schema))
    return file.getvalue()


def _folder(curves: Curves, description: dict[str, Any]) -> dict[str, bytes]:
    """Every improvement. Files are named by number, so that no label becomes a path."""
    problems, settings = ([entry["label"] for entry in description[name]] for name in ("problems", "settings"))
    contents = {}
    for (problem, setting, dim), runs in curves.items():
        function, home = problems.index(problem) + 1, f"{FOLDER}/setting-{settings.index(setting) + 1}"
        data, lines, entries = f"data_f{function}/IOHprofiler_f{function}_DIM{dim}.dat", [], []
        for run in runs:
            evaluations = np.union1d(run.evaluations, [run.nfev])
            rows = zip(evaluations.tolist(), run.at(evaluations).tolist(), strict=True)
            lines += ["evaluations raw_y\n", *(f"{evaluation} {value!r}\n" for evaluation, value in rows)]
            best = {"evals": int(run.evaluations[-1]), "y": min(float(run.values[-1]), sys.float_info.max), "x": []}
            entries.append({"instance": 1, "evals": run.nfev, "best": best})
        index = {
            "version": "0.4.2",  # Of ioh, whose logger writes this layout.
            "suite": "unknown_suite",
            "function_id": function,
            "function_name": printable(problem),
            "maximization": False,
            "algorithm": {"name": printable(setting), "info": "Islands"},
            "attributes": ["evaluations", "raw_y"],
            "scenarios": [{"dimension": dim, "path": data, "runs": entries}],
        }
        contents[f"{home}/IOHprofiler_f{function}.json"] = json.dumps(index).encode()
        contents[f"{home}/{data}"] = "".join(lines).encode()
    return contents
