"""Users' text, made safe to show in a terminal or a figure, and to write into a spreadsheet."""

import re
from typing import Any

# Control characters, line separators, marks that reorder text, and what XML or UTF-8 cannot hold.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_FORMULA = re.compile(r"\s*[=+@-]|\t")
_NUMBER = re.compile(r"[-+][0-9.]*([eE][-+]?[0-9]+)?")


class Precise(float):
    """A number that a table shows to six digits, whatever its column."""


def printable(text: str, keep: str = "") -> str:
    r"""`text` with each control character spelt out, as in `\x1b[2J`, except those in `keep`."""
    return _UNPRINTABLE.sub(lambda match: match[0] if match[0] in keep else repr(match[0])[1:-1], text)


def cell(value: Any) -> Any:
    """A value for a CSV file. Text is printable, and gets a leading apostrophe if a spreadsheet would run it."""
    if not isinstance(value, str):
        return value
    text = printable(value, keep="\n\t")
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
