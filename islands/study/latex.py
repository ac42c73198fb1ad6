"""Tables as LaTeX that fits the page or the column that it is put in, and needs no package.

Long text is wrapped. A table that is still too wide, or too long, is set in parts.
"""

import functools
import itertools
import math
import re
import unicodedata
from collections.abc import Iterator
from typing import Any, NamedTuple

from islands.study.exports import Marked, Rows, filled, heading, is_text, shown
from islands.study.factors import NO_BREAK, joined_levels

PAGE, COLUMN = 40.0, 25.5  # The widths of an article's text and of one of its two columns, in ems of the 8-point font.
GAP, NARROWEST_TEXT = 0.8, 7.0  # Ems.
MOST_LINES, MOST_LETTERS = 44, 400
OPENING = r"""\begingroup
\providecommand{\toprule}{\hline}\providecommand{\midrule}{\hline}\providecommand{\bottomrule}{\hline}%
\fontsize{8}{9.5}\selectfont\setlength{\tabcolsep}{0.4em}\centering"""
_ESCAPES = (
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}", '"': "''"}
    | {"∞": r"$\infty$", "²": "$^2$", "…": r"\ldots{}", "µ": r"$\mu$", "ß": r"\ss{}", "ø": r"\o{}", "ł": r"\l{}"}
    | {"\N{EN DASH}": "--", "\N{EM DASH}": "---", "\N{MULTIPLICATION SIGN}": r"$\times$", "±": r"$\pm$", NO_BREAK: "~"}
)
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", "`'^~\"rvc", strict=True))
_WIDTHS = {
    **dict.fromkeys(NO_BREAK + " ijlft.,:;'!|()[]-", 0.39),
    **dict.fromkeys("0123456789/", 0.5),
    **dict.fromkeys("mwMW…∞", 1.2),
}


class Column(NamedTuple):
    cells: list[str]
    """The heading, and then a text a row."""
    commands: list[str | None]
    is_text: bool

    @property
    def widths(self) -> list[float]:
        return [
            _ems(cell) * (1.16 if how == "textbf" else 1) for cell, how in zip(self.cells, self.commands, strict=True)
        ]

    @property
    def wanted(self) -> float:
        """The width at which only the heading wraps."""
        return max(*self.widths[1:], min(max(map(_ems, self.cells[0].split()), default=0), NARROWEST_TEXT))

    @property
    def least(self) -> float:
        """Text wraps too. Numbers do not."""
        return min(self.wanted, max(NARROWEST_TEXT, min(self.wanted / 2, 11))) if self.is_text else self.wanted


def as_latex(rows: Rows) -> bytes:
    """It has booktabs' rules where that package is loaded. Each problem's rows make a part of their own."""
    names = filled(rows)
    by_problem = len(names) > 1 and names[0] == "problem"
    sections = [
        (title, [_column(list(own), name) for own in [list(group)] for name in names[by_problem:]])
        for title, group in itertools.groupby(rows, lambda row: shown("problem", row["problem"]) if by_problem else "")
    ]
    wide, narrow = (
        "\n\\par\\medskip\n".join(part for title, columns in sections for part in _parts(title, columns, room))
        for room in (PAGE, COLUMN)
    )
    if wide != narrow:
        wide = f"\\ifdim\\linewidth>{PAGE}em % Across a page.\n{wide}\n\\else % In one of two columns.\n{narrow}\n\\fi"
    return f"{OPENING}\n{wide}\n\\par\\endgroup\n".encode()


def _column(rows: Rows, name: Any) -> Column:
    cells = [text[:MOST_LETTERS] for text in (heading(name), *(shown(name, row[name]) for row in rows))]
    marks = (row[name].standing if isinstance(row[name], Marked) else "" for row in rows)
    return Column(cells, [None, *map({"best": "textbf", "tied": "underline"}.get, marks)], is_text(rows, name))


def _parts(title: str, columns: list[Column], room: float) -> Iterator[str]:
    """Each part repeats the leading columns of text, which say what its rows are."""
    count = next((at for at, column in enumerate(columns) if not column.is_text), 1)
    keys, groups = columns[:count], [list[Column]()]
    spare = max(room - sum(key.least + GAP for key in keys), room / 3)
    for column in columns[count:]:
        if groups[-1] and sum(each.least + GAP for each in (*groups[-1], column)) > spare + GAP:
            groups.append([])
        groups[-1].append(column)
    for group in groups:
        yield from _tabulars(title, [*keys, *group], room)


def _tabulars(title: str, columns: list[Column], room: float) -> Iterator[str]:
    widths = _shared_out(columns, room - GAP * (len(columns) - 1))
    named, tall = _cell(Column([title[:MOST_LETTERS]], [None], True), 0, room)
    above = [rf"\multicolumn{{{len(columns)}}}{{@{{}}l@{{}}}}{{{named}}} \\"] * bool(title)
    lines, heights = [], []
    for row in range(len(columns[0].cells)):
        cells = [_cell(column, row, width) for column, width in zip(columns, widths, strict=True)]
        lines.append(" & ".join(text for text, _ in cells) + r" \\")
        heights.append(max(height for _, height in cells))
    aligned, start = "".join("l" if column.is_text else "r" for column in columns), 1
    for stop in range(2, len(lines) + 1):
        if stop == len(lines) or tall + heights[0] + sum(heights[start : stop + 1]) > MOST_LINES:
            top = [rf"\begin{{tabular}}{{@{{}}{aligned}@{{}}}}", *above, r"\toprule", lines[0], r"\midrule"]
            yield "\n".join([*top, *lines[start:stop], r"\bottomrule", r"\end{tabular}"])
            start = stop


def _shared_out(columns: list[Column], room: float) -> list[float]:
    """Numbers get what they need. Text shares the rest, where the columns that want least are served first."""
    widths = [0.0 if column.is_text else column.least for column in columns]
    texts = sorted((column.wanted, at) for at, column in enumerate(columns) if column.is_text)
    for served, (wanted, at) in enumerate(texts):
        widths[at] = min(wanted, (room - sum(widths)) / (len(texts) - served))
    for at, column in enumerate(columns):  # Then headings need not wrap.
        if 0 < max(column.widths) - widths[at] <= room - sum(widths):
            widths[at] = max(column.widths)
    return widths


def _cell(column: Column, row: int, width: float) -> tuple[str, int]:
    """Its source, and about how many lines it takes."""
    text, command = column.cells[row], column.commands[row]
    if row and not column.is_text:
        source = re.sub("^-", "$-$", _escaped(text))
        return rf"\{command}{{{source}}}" if command else source, 1
    if _ems(text) <= width:
        return _escaped(text), 1
    text = joined_levels(text, lambda level: _ems(level) <= width)
    words = (
        _escaped(word) if _ems(word) <= width else r"\hspace{0pt}".join(map(_escaped, word)) for word in text.split(" ")
    )
    shape = r"\raggedright" if column.is_text else r"\raggedleft"
    source = rf"\parbox[{'t' if row else 'b'}]{{{width + 0.005:.2f}em}}{{{shape}\strut {' '.join(words)}\strut}}"
    return source, math.ceil(1.3 * _ems(text) / width)


def _escaped(text: str) -> str:
    return "".join(map(_letter, text))


@functools.cache
def _letter(character: str) -> str:
    """pdfLaTeX has no glyph for most of Unicode, and shows the code point in its place."""
    base, *marks = list(unicodedata.normalize("NFD", character))
    if character in _ESCAPES or character.isascii():
        return _ESCAPES.get(character, character)
    if base.isascii() and base.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return rf"\{_ACCENTS[marks[0]]}{{{base}}}"
    if re.fullmatch("[\u03b1-\u03be\u03c0\u03c1\u03c3-\u03c9]", character):
        return f"$\\{unicodedata.name(character).split()[-1].lower().replace('lamda', 'lambda')}$"
    return rf"\ifdefined\Umathcode {character}\else U+{ord(character):04X}\fi{{}}"


def _ems(text: str) -> float:
    """At least its width in Computer Modern."""
    return sum(
        4.8 if "U+" in _letter(c) else _WIDTHS.get(c, 0.56 if c.islower() and c.isascii() else 1 if c in "—ω" else 0.84)
        for c in text
    )
