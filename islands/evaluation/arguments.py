"""An external program's arguments: the files that they name, and the placeholders that stand for values."""

import os
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from islands.errors import InputError, check_name

INPUT = "input.json"
SCRIPT = re.compile(r"\.(py[cwz]?|(ba|z)?sh|r|jl|m|pl|rb|[cm]?js|ts|lua|tcl|php|jar|dll|ps1|wls)", re.I)
BRACES = re.compile(r"(?<!\$)\{(?:\{(?P<doubled>[^{}]+)\}|(?P<name>[^{}]+))\}")


def places(files: Sequence[str]) -> dict[str, str]:
    """Where each file's copy goes in a call's folder: under its name or, as the second of that name, in `2/`."""
    seen, found = Counter([INPUT]), {}
    for file in dict.fromkeys(files):
        seen[name := Path(file).name] += 1
        found[file] = name if seen[name] == 1 else os.path.join(str(seen[name]), name)
    return found


def localised(program: str, arguments: Sequence[str], files: Sequence[str]) -> tuple[list[str], list[str]]:
    """The arguments as a call in its own folder needs them, and all the files to copy there.

    Nothing tells an input from an output, so a relative path to a file becomes that of a copy. Only the script that
    `program` runs stays where it is, since it may load the files beside it.
    """
    files, given, found = list(files), set(map(Path, [INPUT, *places(files).values()])), []
    script = None if SCRIPT.fullmatch(Path(program).suffix) else next(filter(_is_script, arguments), None)
    for word in arguments:
        if os.path.isfile(word) and not os.path.isabs(word) and Path(word) not in given:
            path = os.path.abspath(word)
            holder = next((file for file in files if Path(path).is_relative_to(file)), path)
            if word == script and holder not in files:
                word = path
            else:
                files += [] if holder in files else [holder]
                copy = Path(places(files)[holder], os.path.relpath(path, holder))
                word = word if copy == Path(word) else os.path.join(os.curdir, copy)
        found.append(word)
    return found, files


def _is_script(word: str) -> bool:
    suffix = Path(word).suffix
    return os.path.isfile(word) and bool(SCRIPT.fullmatch(suffix) if suffix else os.access(word, os.X_OK))


def check_placeholders(arguments: Sequence[str], names: Collection[str]) -> None:
    """Refuse what looks like a placeholder and stands for no variable. Other braces, as in JSON, are text."""
    for match in (match for word in arguments if word != "{x}" for match in BRACES.finditer(word)):
        if (name := match["name"]) is None or name in names:
            continue
        formatted = re.fullmatch(r"(.+?)[:!\[]\S*", name)  # Such as {width:.3f} or {x[0]}.
        if re.fullmatch(r"\s*[\w.-]+\s*", name) or (formatted and formatted[1] in ("x", *names)):
            try:
                check_name("placeholder", match[0], [f"{{{known}}}" for known in names])
            except InputError as error:
                whole = "{x} must be an argument by itself" if name == "x" else f"text in braces is {{{match[0]}}}"
                raise InputError(f"the program's command has an {error} ({whole})") from None


def filled(arguments: Sequence[str], texts: Mapping[str, str]) -> list[str]:
    """The arguments with each placeholder's value or, if they have no placeholder, with all values at the end."""
    used = False

    def value(match: re.Match[str]) -> str:
        nonlocal used
        name = match["name"] or match["doubled"]
        used |= name in texts
        text = texts.get(name, name)
        return text if match["name"] in texts else f"{{{text}}}"

    found: list[str] = []
    for word in arguments:
        everything = word == "{x}" and "x" not in texts
        found += texts.values() if everything else [BRACES.sub(value, word)]
    return found if used or "{x}" in arguments else [*found, *texts.values()]
