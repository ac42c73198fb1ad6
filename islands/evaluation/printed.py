"""Reading the answer in the last line that a program printed."""

import contextlib
import json
import re
from typing import Any

from islands.evaluation.answers import Outcome


def answer_in(line: str, objectives: int | None) -> Any:
    """Numbers, or a JSON object. Anything else raises ValueError or TypeError. `objectives` is None outside a run."""
    if line[:1] == "{":
        fields = json.loads(line)
        if objectives == 1 or fields.keys() - {"constraints", "info"} == {"value"}:
            return Outcome(**fields)
        constraints, info = fields.pop("constraints", ()), fields.pop("info", None)
        if len(fields) != (objectives or max(len(fields), 2)):
            raise ValueError(line)
        return Outcome({name: float(value) for name, value in fields.items()}, constraints, info)
    numbers = _numbers_in(line)
    if len(numbers) != (objectives or (len(numbers) if line[:1] == "[" else 1)):
        raise ValueError(line)
    return numbers if len(numbers) > 1 else numbers[0]


def fault_in(line: str, objectives: int | None) -> str:
    """Why `answer_in` refused the line."""
    if objectives and objectives > 1:
        return f"not {objectives} numbers, one an objective"
    with contextlib.suppress(ValueError):
        return f"no number (if it is {len(_numbers_in(line))} objectives, set objectives)"
    return "no number"


def _numbers_in(line: str) -> list[float]:
    """Fortran writes an exponent with D."""
    return [float(word.lower().replace("d", "e")) for word in re.split(r"\s*[,;]\s*|\s+", line.strip("[] "))]
