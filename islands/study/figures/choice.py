"""The user's choice of problems, settings and factors for a figure."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from islands.errors import InputError, check_name
from islands.study.factors import level_name


def factor_named(what: str, given: str, known: list[str]) -> str:
    """A factor may be named by its key in `compare`, or by its column."""
    plain = str(given).replace(".", "_")
    name = next((n for n in (plain, plain.removeprefix("algorithm_"), f"level_{plain}") if n in known), given)
    check_name(f"factor for {what},", name, known)
    return name


def narrowed(results: Any, problems: Any, settings: Any) -> Any:
    """The results of those problems and settings alone. `settings` lists labels, or maps factors to their levels."""
    if problems is None and settings is None:
        return results
    import pyarrow.compute as pc

    description, runs, factors = dict(results.description), results.runs, results.analysis.factors
    if isinstance(settings, Mapping):
        chosen = list(factors.places)
        for key, levels in settings.items():
            factor = factor_named("settings", key, list(factors.levels))
            names = [level_name(factor, level) for level in _listed(levels)]
            for name in names:
                check_name(f"level of {key},", name, factors.levels[factor])
            chosen = [setting for setting in chosen if factors.level(setting, factor) in names]
        settings = [*chosen, *factors.baselines]
    for column, wanted in (("problem", problems), ("setting", settings)):
        if wanted is not None:
            entries, labels = {entry["label"]: entry for entry in description[f"{column}s"]}, _listed(wanted)
            if not labels:
                raise InputError(f"{column}s must name at least one")
            for label in labels:
                check_name(column, label, entries)
            description[f"{column}s"] = [entries[label] for label in dict.fromkeys(labels)]
            runs = runs.filter(pc.field(column).isin(labels))
    return replace(results, description=description, runs=runs)


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
