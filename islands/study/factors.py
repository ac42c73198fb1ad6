"""The factors of a finished study, as its table of runs has them, and their levels in words."""

from collections.abc import Callable
from typing import Any, NamedTuple

NO_BREAK = "\N{NO-BREAK SPACE}"
NAMES = {"n_islands": "island count", "migration_size": "number of migrants"}
LEVEL_WORDS = {"n_islands": "{} islands", "migration_interval": "interval {}"}


class Factors(NamedTuple):
    levels: dict[str, list[str]]
    """Of each factor that has several, in the study's order."""
    places: dict[str, tuple[int, ...]]
    """For each setting of the grid that has runs, the number of its level of each factor."""
    baselines: list[str]
    brief: dict[str, list[str]]
    """The levels as they stand under their factor's name, such as "off" or "5"."""

    @classmethod
    def of(cls, description: dict[str, Any], runs: Any) -> "Factors":
        names, labels = runs.column_names, [setting["label"] for setting in description["settings"]]
        columns = names[names.index("seed") + 1 : names.index("value")]
        baselines = [setting["label"] for setting in description["settings"] if setting.get("baseline")]
        rows = {row["setting"]: row for row in runs.group_by(["setting", *columns]).aggregate([]).to_pylist()}
        grid = [rows[label] for label in labels if label in rows and label not in baselines]
        values = {column: list(dict.fromkeys(row[column] for row in grid)) for column in columns}
        values = {column: found for column, found in values.items() if len(found) > 1}
        return cls(
            {column: [level_name(column, value) for value in found] for column, found in values.items()},
            {row["setting"]: tuple(found.index(row[column]) for column, found in values.items()) for row in grid},
            baselines,
            {column: list(map(_brief, found)) for column, found in values.items()},
        )

    def level(self, setting: str, factor: str) -> str:
        return self.levels[factor][self.places[setting][list(self.levels).index(factor)]]


def factor_name(column: str) -> str:
    return NAMES.get(column) or column.removeprefix("level_").replace("_", " ")


def level_name(column: str, value: Any) -> str:
    """Words that make sense alone, such as "ring", "exchange off" or "interval 5"."""
    if not isinstance(value, int | float):
        return str(value)
    return LEVEL_WORDS.get(column, f"{factor_name(column)} {{}}").format(_brief(value))


def joined_levels(label: str, fits: Callable[[str], bool]) -> str:
    """A setting's label, which wraps between its levels where those fit a line."""
    if " / " not in label:
        return label
    levels = label.replace(" / ", " /\n").split("\n")
    return " ".join(level.replace(" ", NO_BREAK) if fits(level) else level for level in levels)


def _brief(value: Any) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return f"{value:.15g}" if isinstance(value, float) else str(value)
