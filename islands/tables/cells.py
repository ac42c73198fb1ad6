"""What a cell says: nothing, a number in one of the usual spellings, or a word."""

import re
import unicodedata

MISSING = ("", "?", "-", "--", "na", "n/a", "#n/a", "nan", "null", "<na>")


def _number(point: str, thousands: str) -> str:
    digits = rf"(([1-9]\d?\d?([{thousands} '\u2019]\d\d\d)+|\d+)([{point}]\d*)?|[{point}]\d+)(e[-+]?\d+)?"
    money = "[$€£¥₹₽]"
    signed = rf"([-+]?{money}? ?|{money} ?-){digits}( ?({money}|%))?"
    return rf"^({signed}|\({money}?{digits}\)|{digits}-)$".replace(r"\u2019", "\u2019").replace(r"\d", "[0-9]")


NUMBER = {".": _number(".", ","), ",": _number(",", ".")}
"""For each decimal mark, a pattern that both `re` and Arrow read: 1,234.5, -3e2, (12), 12-, $5, 40%."""
_ANY_NUMBER = re.compile("|".join(NUMBER.values()))


def tidy(cell: str) -> str:
    """The cell in lower case, with full-width forms, typographic minus signs and odd spaces made plain."""
    return unicodedata.normalize("NFKC", cell).strip().lower().replace("\u2212", "-")


def is_missing(cell: str) -> bool:
    return tidy(cell) in MISSING


def is_number(cell: str) -> bool:
    return bool(_ANY_NUMBER.match(tidy(cell)))


def is_word(cell: str) -> bool:
    return not is_missing(cell) and not is_number(cell)


def word_key(cell: str) -> str:
    """What two spellings of one word share: "Red" and "red.", or "3" and "3.0". Short codes such as "Aa" keep case."""
    word = " ".join(unicodedata.normalize("NFKC", cell).split())
    if whole := re.fullmatch(r"(-?\d+)[.,]0+", word):
        return whole[1]
    return word.casefold().removesuffix(".") if len(word) > 2 else word


def name_key(name: str) -> str:
    """What two spellings of a column's name share: "sepal_length", "Sepal Length" and "SepalLength"."""
    return re.sub(r"(?<=\D)[\s_.-]+(?=\D)|[\s_]+", "", tidy(name))
