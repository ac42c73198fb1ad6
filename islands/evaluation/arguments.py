"""An external program's command: its words, the files that they name, and the placeholders that stand for values."""

import os
import re
import shlex
import shutil
import sys
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from islands.errors import InputError
from islands.evaluation import placeholders

INPUT = "input.json"
SCRIPT = re.compile(r"\.(py[cwz]?|(ba|z)?sh|r|jl|m|pl|rb|[cm]?js|ts|lua|tcl|php|jar|dll|ps1|wls)", re.I)
BRACES = re.compile(r"(?<!\$)\{(?:\{(?P<doubled>[^{}]+)\}|(?P<name>[^{}]+))\}")


def words_of(command: Any) -> list[str]:
    """The command's words, with the program's path made absolute if it was given by one."""
    given = [command] if isinstance(command, os.PathLike) else command
    try:
        words = _split(given) if isinstance(given, str) else [str(word) for word in given]
    except (ValueError, TypeError) as error:
        raise InputError(f"cannot read the command {given!r}: {error}") from None
    if any("\0" in word for word in words):
        raise InputError(f"the command {given!r} holds a NUL character")
    if not words or not (program := shutil.which(words[0])):
        raise InputError(f"there is no program {words[0] if words else ''!r} that can be run")
    is_on_path = os.path.isabs(program) and not os.path.dirname(words[0])  # Windows looks in the working folder too.
    return [words[0] if is_on_path else os.path.abspath(program), *words[1:]]


def _split(command: str) -> list[str]:
    """As this system's shell would. On Windows, backslashes and apostrophes are parts of paths."""
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if sys.platform == "win32":
        lexer.escape, lexer.quotes = "", '"'
    return list(lexer)


def existing(files: Any) -> list[str]:
    """One path or several, made absolute."""
    try:
        paths = [os.path.abspath(file) for file in ([files] if isinstance(files, str | os.PathLike) else files)]
    except TypeError:
        raise InputError(f"a program's files and templates must be paths, not {files!r}") from None
    if missing := [path for path in paths if not os.path.exists(path)]:
        raise InputError(f"there is no file {missing[0]}")
    return paths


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


def check(arguments: Sequence[str], names: Collection[str]) -> set[str]:
    """Refuse what looks like a placeholder and stands for no variable, and return the variables that are used."""
    used = set(names) if "{x}" in arguments and "x" not in names else set()
    for match in (match for word in arguments if word != "{x}" for match in BRACES.finditer(word)):
        inside = match["name"] or match["doubled"]
        if (name := placeholders.variable_in(inside, names)) is not None:
            used.add(name)
        elif match["name"] and placeholders.looks_meant(inside, names):
            advice = "{x} must be an argument by itself" if inside == "x" else f"text in braces is {{{match[0]}}}"
            placeholders.refuse(match[0], names, "the program's command", advice)
    return used


def filled(arguments: Sequence[str], values: Mapping[str, Any]) -> list[str]:
    return [each for word in arguments for each in _filled(word, values)]


def every_value(values: Mapping[str, Any]) -> list[str]:
    return [word for name in values for word in placeholders.words_for(name, values) or [""]]


def _filled(word: str, values: Mapping[str, Any]) -> list[str]:
    """An array by itself is an argument an element. An option such as `--k={k}` is left out while `k` is inactive."""
    if word == "{x}" and "x" not in values:
        return every_value(values)
    if word[:1] + word[-1:] == "{}" and word != "{}" and placeholders.variable_in(word[1:-1], values) is not None:
        return placeholders.words_for(word[1:-1], values) or [""]
    written = []

    def value(match: re.Match[str]) -> str:
        inside = match["name"] or match["doubled"]
        if placeholders.variable_in(inside, values) is None:
            return f"{{{inside}}}"
        written.append(placeholders.words_for(inside, values))
        return ",".join(written[-1]) if match["name"] else f"{{{','.join(written[-1])}}}"

    text = BRACES.sub(value, word)
    return [] if word[:1] == "-" and written and not any(written) else [text]
