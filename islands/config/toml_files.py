"""TOML files of settings: reading one, checking its keys, and finding the files that it names."""

import os
import re
import tomllib
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from islands.config import literals
from islands.errors import InputError, check_name
from islands.settings import FIELDS

LARGEST_FILE = 2**26
_ASSIGNMENT = r"[\w.-]+\s*(=[^/]*$|\(\s*\w+\s*=)"  # Such as a=b.py:c or PSO(a="b.py:c"), but not a=1/b.py:c.
_REFERENCE = re.compile(rf"\s*+(?!{_ASSIGNMENT})(?P<file>.+?\.py)(?P<rest>:\w.*)", re.DOTALL)


def read(path: str | os.PathLike[str], keys: Collection[str] = ()) -> dict[str, Any]:
    """The file's table. It may hold the settings, whose paths are taken from the file's folder, and `keys`."""
    table = load(path)
    try:
        table = checked(table, known := [*keys, *FIELDS])
        _check_placed(table, known)
        return anchored(table, Path(path).parent)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def load(path: str | os.PathLike[str]) -> dict[str, Any]:
    """Any TOML file's table, as it stands."""
    try:
        if os.path.getsize(path) > LARGEST_FILE:
            raise InputError(f"{path} is larger than the limit for a TOML file, {LARGEST_FILE // 2**20} MiB")
        text = Path(path).read_text(encoding="utf-8-sig")
        literals.check_depth(table := tomllib.loads(text))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text, as TOML must be: save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        place = re.search(r"at line (\d+)", str(error))
        line = " in " + repr(text.split("\n")[int(place[1]) - 1].strip()[:80]) if place else ""
        raise InputError(f"{path} is not valid TOML: {error}{line}") from None
    except RecursionError:
        raise InputError(f"{path} is nested more than {literals.DEEPEST} deep, which is the limit") from None
    except ValueError as error:  # Such as a number of 5,000 digits.
        raise InputError(f"cannot read {path}: {error}") from None
    return table


def checked(table: Mapping[str, Any], known: Collection[str]) -> dict[str, Any]:
    """`table`, whose keys must be among `known`. They may be spelt as flags are, with hyphens."""
    respelt = {key.replace("-", "_"): value for key, value in table.items()}
    if len(respelt) < len(table):
        raise InputError(f"{next(key for key in table if '-' in key and key.replace('-', '_') in table)} is set twice")
    for key in respelt:
        check_name("key", key, known)
    return respelt


def _check_placed(table: Mapping[str, Any], known: Collection[str]) -> None:
    """A setting typed at the end of a file lands in whichever [table] came last."""
    for heading in table.keys() & {"bounds", "topology", "migration", "resources"}:
        inner = table[heading]
        if isinstance(inner, dict) and ":" not in str(inner.get("name")):
            for key, value in inner.items():
                a_variable = heading == "bounds" and (isinstance(value, list | dict) or re.search("[:,]", str(value)))
                if key.replace("-", "_") in known and key not in table and not a_variable:
                    raise InputError(f"{key} is inside [{heading}]: set it above the file's first [table]")


def anchored(settings: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """`settings` with each path, and each `file.py:name`, made absolute from `folder`. Other keys pass through."""
    found = dict(settings)
    for name, value in settings.items():
        kind = FIELDS[name].metadata["kind"] if name in FIELDS else None
        if name == "objectives" and isinstance(value, str):
            found[name] = _objectives(value)
        elif kind in ("path", "table") and isinstance(value, str) and value:
            found[name] = located(value, folder)
        elif kind in ("code", "codes", "part", "parts"):
            found[name] = references_from(value, folder)
    return found


def _objectives(text: str) -> Any:
    """Such as `2`, `cost,mass` or `cost=min,peak load=max`. Names need be no Python words."""
    if re.match(r"\s*([\[{]|[\d.]+\s*$)", text):
        return literals.data(text)
    pairs = [[word.strip() for word in item.split("=", 1)] for item in text.split(",")]
    if len({len(pair) for pair in pairs}) > 1 or len({pair[0] for pair in pairs}) < len(pairs):
        raise InputError(f"objectives must be different names, all or none of them with =min or =max, not {text!r}")
    return dict(pairs) if len(pairs[0]) == 2 else [name for (name,) in pairs]


def references_from(value: Any, folder: Path) -> Any:
    """`value` with each `file.py:name` in it, at any depth, made absolute from `folder`."""
    if isinstance(value, dict):
        return {key: references_from(item, folder) for key, item in value.items()}
    if isinstance(value, list):
        return [references_from(item, folder) for item in value]
    if isinstance(value, str) and (match := _REFERENCE.fullmatch(value)):
        return located(match["file"], folder) + match["rest"]
    return value


def is_reference(text: str) -> bool:
    return bool(_REFERENCE.fullmatch(text))


def located(path: str, folder: Path) -> str:
    if "\0" in path:
        raise InputError(f"the path {path!r} holds a NUL character")
    return os.path.abspath(folder / os.path.expanduser(path))
