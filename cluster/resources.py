"""How many workers fit on a node, counted as Ray counts."""

from collections.abc import Mapping

PARTS = 10_000  # Ray keeps amounts in whole ten-thousandths. In floats, 1.0 // 0.2 is 4.


def fit(node: Mapping[str, float], needs: Mapping[str, float]) -> int:
    """Those that need nothing are counted as one a CPU."""
    return min(_fit(name, node.get(name, 0), amount) for name, amount in (needs or {"CPU": 1}).items())


def _fit(name: str, has: float, amount: float) -> int:
    parts = max(1, round(amount * PARTS))
    if name == "GPU" and amount < 1:  # A worker's share lies on one device.
        return int(has) * (PARTS // parts)
    return round(has * PARTS) // parts
