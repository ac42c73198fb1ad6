"""A program's input files, written for each call with the candidate's values. Their other bytes stay as they are."""

import codecs
import os
import re
import shutil
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from islands.errors import InputError
from islands.evaluation import arguments, placeholders

BRACES = re.compile(r"(?P<shell>\$?)\{(?P<inside>[^{}\r\n]{1,200})\}")
WIDE = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


def placed(templates: Any, files: Sequence[str]) -> dict[str, str]:
    """Each template's path, under its place in a call's folder: its name, or where it lies in a copied folder."""
    if isinstance(templates, Mapping):
        pairs = [(os.path.normpath(str(place)), arguments.existing([file])[0]) for place, file in templates.items()]
    else:
        pairs = [(_place(file, files), file) for file in dict.fromkeys(arguments.existing(templates))]
    found = dict(pairs)
    for place, file in pairs:
        if not os.path.isfile(file):
            raise InputError(f"the template {file} is no file: list its folder under files, and each template in it")
        if os.path.isabs(place) or Path(place).parts[:1] in ((), (os.pardir,)):
            raise InputError(f"the template {file} must go inside the call's folder, not to {place}")
        if found[place] != file:
            raise InputError(f"the templates {file} and {found[place]} would both be {place}: give {{place: file}}")
    return found


def check(files: Collection[str], names: Collection[str], in_command: Collection[str], vector: bool) -> None:
    """Braces that stand for no variable are text, unless a variable is left out: then one of them is a typo."""
    known = {*names, *["x"] * vector}
    used, strays = set[str](), []
    for file in files:
        for match in BRACES.finditer(_read(file)[0]):
            name = placeholders.variable_in(match["inside"], known)
            if name is not None and not match["shell"]:
                used.add(name)
            elif name is not None or (not match["shell"] and placeholders.looks_meant(match["inside"], known)):
                strays.append((file, match))
    missing = [] if vector and "x" in used else [name for name in names if name not in {*used, *in_command}]
    if strays and missing:
        file, match = max(strays, key=lambda stray: placeholders.likeness(stray[1]["inside"], missing))
        where = f"line {match.string.count(chr(10), 0, match.start()) + 1} of the template {file}"
        placeholders.refuse(match[0], missing, where, f"no template or argument uses {missing[0]}")
    if files and not used:
        example = next(iter(names))
        raise InputError(f"the template {', '.join(files)} has no placeholder: write {{{example}}} for a value")


def write(file: str, copy: Path, values: Mapping[str, Any]) -> None:
    def filled(match: re.Match[str]) -> str:
        is_text = match["shell"] or placeholders.variable_in(match["inside"], values) is None
        return match[0] if is_text else " ".join(placeholders.words_for(match["inside"], values))

    text, encoding = _read(file)
    copy.parent.mkdir(parents=True, exist_ok=True)
    copy.unlink(missing_ok=True)  # The copy in a copied folder may be read-only.
    copy.write_bytes(BRACES.sub(filled, text).encode(encoding, "surrogateescape"))
    shutil.copymode(file, copy)


def _place(file: str, files: Sequence[str]) -> str:
    for holder, place in arguments.places(files).items():
        if holder != file and Path(file).is_relative_to(holder):
            return os.path.join(place, os.path.relpath(file, holder))
    return Path(file).name


def _read(file: str) -> tuple[str, str]:
    try:
        data = Path(file).read_bytes()
        return data.decode(encoding := WIDE.get(data[:2], "utf-8"), "surrogateescape"), encoding
    except (OSError, UnicodeError) as error:
        raise InputError(f"cannot read the template {file}: {error}") from None
