"""A front as a result gives it: arrays with a row a point, and a table."""

from typing import Any

import numpy as np

from islands.archipelago.front import Front
from islands.evaluation.batch import Batch
from islands.evaluation.goals import Goals
from islands.space.columns import column_of
from islands.space.space import Space


def fields_of(front: Front, space: Space) -> tuple[dict[str, Any], Batch]:
    """The result's fields that differ with several objectives, and the points behind them."""
    batch, goals = front.in_order(), front.goals
    return {
        "x": space.points(batch.genes),
        "fun": goals.values_in(batch).copy(),
        "violation": float(batch.violations.max()) if len(batch) else np.nan,
        "constraints": batch.constraints,
        "info": [dict(batch.info.get(row, {})) for row in range(len(batch))],
        "at_bounds": at_bounds_of(space, batch.genes),
        "hypervolume": front.hypervolume,
        "reference": None if front.reference is None else front.reference * goals.signs,
    }, batch


def at_bounds_of(space: Space, genes: np.ndarray) -> list[Any]:
    """The variables that lie on a bound all along the front."""
    common = space.at_bounds(genes[0]) if len(genes) else []
    for row in genes:
        if not common:
            break
        here = space.at_bounds(row)
        common = [variable for variable in common if variable in here]
    return common


def front_table(space: Space, goals: Goals, batch: Batch, errors: np.ndarray | None = None) -> Any:
    import pyarrow as pa

    columns = {"x": column_of(space, batch.genes)} | goals.columns(batch) | {"violation": batch.violations}
    for name, column in zip(goals.names, errors.T, strict=True) if errors is not None else ():
        columns.setdefault(f"{name}_error", column)
    return pa.table(columns)
