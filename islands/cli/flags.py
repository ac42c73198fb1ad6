"""The flags of every command that searches. They are made from the settings, so each carries its keyword's name."""

import argparse
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from islands.config import toml_files
from islands.config.literals import data, number
from islands.settings import FIELDS


def add_settings(parser: argparse.ArgumentParser, leave_out: Collection[str] = ()) -> None:
    """Add a flag for each setting but those in `leave_out`."""
    group = parser.add_argument_group("settings")
    for name, field in FIELDS.items():
        if name not in leave_out:
            text = HELP.get(name, field.metadata["help"]).replace("%", "%%")
            form = FORMS["text" if name == "objectives" else field.metadata["kind"]]
            group.add_argument(flag_of(name), dest=name, default=argparse.SUPPRESS, help=text, **form)


def settings_from(options: argparse.Namespace) -> dict[str, Any]:
    """The settings that were given as flags, as `minimize` takes them, with their paths made absolute."""
    given = {name: value for name, value in vars(options).items() if name in FIELDS}
    for name, value in given.items():
        if FIELDS[name].metadata["kind"] == "parts" and len(value) == 1:
            given[name] = value[0]
    if given.get("topology", "").lstrip().startswith(("[", "{")):
        given["topology"] = data(given["topology"])
    if re.match(r"\s*\w+\s*=", given.get("migration", "")) and not toml_files.is_reference(given["migration"]):
        given["migration"] = f"Migration({given['migration']})"
    return toml_files.anchored(given, Path.cwd())


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


FORMS: Mapping[str, dict[str, Any]] = {
    "switch": {"action": argparse.BooleanOptionalAction},
    "count": {"type": number, "metavar": "N"},
    "number": {"type": number, "metavar": "VALUE"},
    "seconds": {"type": number, "metavar": "SECONDS"},
    "text": {"metavar": "TEXT"},
    "path": {"metavar": "FOLDER"},
    "table": {"metavar": "FILE"},
    "data": {"type": data, "metavar": "VALUES"},
    "code": {"metavar": "FILE:NAME"},
    "codes": {"action": "append", "metavar": "FILE:NAME"},
    "part": {"metavar": "NAME"},
    "parts": {"action": "append", "metavar": "NAME"},
}

HELP = {
    "args": "further arguments of the objective, such as 3,data.csv",
    "x0": "a starting point, such as 1,2,3 or rate=0.1,layers=2",
    "constraints": "a function g(x) <= 0, an Equality or a SciPy constraint; repeat it for more",
    "objectives": "several objectives: 2, or cost,mass, or cost=min,strength=max",
    "known": "results already paid for: a run's folder, or a CSV, Excel or Parquet file",
    "repeatable": "--no-repeatable follows the workers that there are, and never waits for a slow call",
    "algorithm": "a preset, a recipe such as 'PSO(population=50)', or file.py:Name; repeat it for one an island",
    "topology": "the graph that migrants follow: a name, 'ring(k=2)' or file.py:Name",
    "migration": "when, who and how many migrate, such as interval=20,size=2, or file.py:Name",
    "resources": "what each worker holds, such as CPU=2,GPU=1",
}
"""Where a flag is written otherwise than its keyword."""
