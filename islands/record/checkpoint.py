"""The checkpoint's schema, which docs/formats.md writes out.

Rows of statistics and of mail are stored as matrices, beside the names of their columns. They are read by name, so a
later release may add columns or reorder them.
"""

from typing import Any

import numpy as np

from islands.archipelago import mail, statistics
from islands.record import FORMAT, format1, packing

COLUMNS = {"statistics": statistics.COLUMNS, "mail": mail.COLUMNS}
MATRICES = {"statistics": "statistics", "summaries": "statistics"}
MATRICES |= dict.fromkeys(("mail", "waiting", "working", "arrivals", "arrived", "emigrants", "exchanged"), "mail")
"""The keys under which such rows are stored, and their kind."""
USERS_OWN = ("state", "details", "info")  # Any key may occur under these.


def encode(checkpoint: dict[str, Any]) -> list[Any]:
    return packing.pack(checkpoint | {"format": FORMAT, "columns": COLUMNS})


def decode(packed: bytes) -> dict[str, Any]:
    """A checkpoint of any released format, in today's."""
    checkpoint = packing.unpack(packed)
    if "format" not in checkpoint:
        checkpoint = format1.upgraded(checkpoint)
    stored = checkpoint.pop("columns")
    return checkpoint if stored == COLUMNS else _by_name(checkpoint, stored, None)


def _by_name(tree: Any, columns: dict[str, tuple[str, ...]], kind: str | None) -> Any:
    if isinstance(tree, dict):
        return {k: v if k in USERS_OWN else _by_name(v, columns, MATRICES.get(k, kind)) for k, v in tree.items()}
    if isinstance(tree, list):
        return [_by_name(item, columns, kind) for item in tree]
    if not (kind and isinstance(tree, np.ndarray)):
        return tree
    stored, zeros = columns[kind], np.zeros(tree.shape[:-1])
    header = np.stack([tree[..., stored.index(name)] if name in stored else zeros for name in COLUMNS[kind]], axis=-1)
    return np.concatenate([header, tree[..., len(stored) :]], axis=-1)
