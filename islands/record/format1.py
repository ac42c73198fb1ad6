"""Reading a checkpoint of format 1, which mirrored the private fields and tuples of its release."""

from collections import defaultdict
from typing import Any

import numpy as np

from islands.archipelago.statistics import HALTS
from islands.evaluation.batch import Batch
from islands.evaluation.constraints import margins_of

LEDGER = (
    *("epoch", "island", "nfev", "nit", "failures", "best_cost", "best_value", "best_violation", "held", "logged"),
    *("size", "current", "mean", "diversity", "separation"),
)
MAIL = ("epoch", "source", "target", "kind", "cost", "slot", "accepted")
ORDER = ("island", "epoch", "arrivals", "until_generation", "until_evals", "max_generations", "max_evals", "target")
RENAMED = {"now": "scalars", "nursery": "breeder", "contest": "survival"}  # In the built-in recipes' states.


def upgraded(old: dict[str, Any]) -> dict[str, Any]:
    coordinator, backlog = old["coordinator"], defaultdict(list)
    for order in old["backlog"]:
        backlog[order[0]].append(dict(zip(ORDER, order, strict=True)))
    new = {name: coordinator[name] for name in ("epoch", "best_cost", "stalled", "mail")} | {
        "summaries": _statistics(coordinator["summaries"]),
        "details": {island: _details(each) for island, each in enumerate(coordinator["details"])},
        "reports": [_report(*fields) for fields in coordinator["reports"]],
        "spent": np.array([summary[LEDGER.index("nfev")] for _, _, _, summary, *_ in coordinator["latest"]]),
        "budget": {"shares": {0: np.array(coordinator["shares"], dtype=float)}},
        "log": {"rows": old["rows"]["history"] + old["rows"]["migrations"], "next_epoch": 0},
    }
    if "boxes" in coordinator:
        waiting = [{int(source): rows for source, rows in box.items()} for box in coordinator["boxes"]]
        new |= {"epochs": coordinator["finished"], "waiting": waiting, "working": coordinator["working"]}
    return {name: old[name] for name in ("id", "rows", "elapsed")} | {
        "columns": {"statistics": ("halt", *LEDGER), "mail": MAIL},
        "stop": None,
        "coordinator": new,
        "islands": [_island(island) | {"orders": backlog[number]} for number, island in enumerate(old["islands"])],
    }


def _statistics(ledgers: np.ndarray, halt: str | None = None) -> np.ndarray:
    """Today's rows: a column for the halt comes first, and zeros for a third point last."""
    shape, dim = ledgers.shape[:-1], (ledgers.shape[-1] - len(LEDGER)) // 2
    return np.concatenate([np.full((*shape, 1), HALTS.index(halt)), ledgers, np.zeros((*shape, dim))], axis=-1)


def _details(old: Any) -> dict[str, Any] | None:
    return old and {"constraints": np.array(old[0], dtype=float), "info": old[1]}


def _report(island: int, epoch: int, halt: str | None, summary: np.ndarray, *rest: Any) -> dict[str, Any]:
    emigrants, exchanged, arrived, improvements, details, failures, evaluations = rest
    return {
        "summaries": _statistics(summary[None], halt),
        "emigrants": emigrants,
        "exchanged": emigrants[:0] if exchanged is None else exchanged,
        "arrived": arrived,
        "improvements": improvements,
        "evaluations": [(epoch, island, batch) for batch in _evaluations(failures, evaluations)],
        "details": {island: _details(details)},
    }


def _island(old: dict[str, Any]) -> dict[str, Any]:
    state, asked, members = old["state"], old["asked"], None
    if isinstance(state, dict) and {"now", "stream", "candidates"} <= set(state):
        size = state["now"]["size"][0] if "size" in state["now"].dtype.names else None
        members = state["positions" if "positions" in state else "bests"][:size], state["costs"][:size]
        state = _renamed(state)
    return {name: old[name] for name in ("improvements", "arrived", "finished")} | {
        "statistics": _statistics(old["ledger"]),
        "details": _details(old["details"]),
        "evaluations": _evaluations(old["failures"], old["evaluations"]),
        "batch": None if asked is None else _batch(asked, **old["scores"]),
        "asked": 0 if asked is None else len(asked),
        "exchange": old["guests"],
        "members": members,
        "state": state,
    }


def _renamed(state: Any) -> Any:
    return {RENAMED.get(k, k): _renamed(v) for k, v in state.items()} if isinstance(state, dict) else state


def _batch(genes: np.ndarray, values: Any, violations: Any, known: Any, details: Any, failures: Any) -> dict[str, Any]:
    batch = Batch.of(genes)
    batch.values[:], batch.violations[:], batch.scored[:], batch.failures = values, violations, known, failures
    for row, (excess, batch.info[row]) in details.items():
        batch.set_margins([row], margins_of(np.array([excess], dtype=float), -np.inf, 0.0))
    return vars(batch)


def _evaluations(failures: list[Any], kept: list[np.ndarray]) -> list[dict[str, Any]]:
    """Kept rows were value, violation and genes. Failures were listed apart, whether or not they were kept too."""
    if not (kept or failures):
        return []
    rows = np.concatenate(kept or [np.r_[np.nan, 0, genes][None] for genes, _ in failures])
    causes = {genes.tobytes(): cause for genes, cause in failures}
    failed = {i: causes[row[2:].tobytes()] for i, row in enumerate(rows) if row[2:].tobytes() in causes}
    return [_batch(rows[:, 2:].copy(), rows[:, 0], rows[:, 1], True, {}, failed)]
