"""Tables as people save them give the clean file's examples, or a message that names the cause."""

import io
import itertools
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from islands import InputError
from islands.neural.examples import load_examples
from islands.tables import reading
from islands.tables.reading import Reading


def contents(examples):
    return [(column.values.tolist(), column.words) for column in (*examples.inputs, examples.label)]


def text(rows, separator=",", end="\n"):
    return "".join(separator.join(row) + end for row in rows)


def edited(rows, column, change):
    return [rows[0], *([*row[:column], change(row[column]), *row[column + 1 :]] for row in rows[1:])]


def framed(write):
    def save(rows):
        write(pd.read_csv(io.StringIO(text(rows))), file := io.BytesIO())
        return file.getvalue()

    return save


def european(rows):
    return edited(
        [[cell.replace(".", ",") for cell in row] for row in rows], 3, lambda n: f"{int(n):_}".replace("_", ".")
    )


FORMS = {
    "tabs": lambda rows: text(rows, "\t"),
    "aligned": lambda rows: text([[cell.rjust(12) for cell in row] for row in rows], " "),
    "pipes": lambda rows: text(rows, " | "),
    "no header": lambda rows: text(rows[1:]),
    "decimal commas": lambda rows: text(european(rows), ";", "\r\n"),
    "decimal commas, no header": lambda rows: text(european(rows)[1:], ";"),
    "decimal commas and spaces, no header": lambda rows: text(european(rows)[1:], " "),
    "thousands": lambda rows: text(edited(rows, 3, lambda n: f'"{int(n):,}"')),
    "money": lambda rows: text(edited(rows, 2, lambda x: f"(${x[1:]})" if x[0] == "-" else f"${x}")),
    "typographic minus": lambda rows: text(edited(rows, 2, lambda x: x.replace("-", "\u2212"))),
    "byte-order mark": lambda rows: text(rows).encode("utf-8-sig"),
    "UTF-16": lambda rows: text(rows, "\t").encode("utf-16"),
    "old Mac": lambda rows: text(rows, end="\r"),
    "quotes and spaces": lambda rows: text([[f'"{cell}"' for cell in row] for row in rows], ", "),
    "title": lambda rows: "Stems, spring 2020\n\n" + text(rows),
    "padded title": lambda rows: "Stems,,,,\nExported:,2020,,,\n,,,,\n" + text(rows),
    "title, no header": lambda rows: "Stems\n" + text(rows[1:]),
    "title and spaces": lambda rows: "Stems as we measured them\n\n" + text(rows, " "),
    "commented header": lambda rows: "# made by savetxt\n# " + text(rows, " "),
    "sep line": lambda rows: "sep=;\n" + text(rows, ";"),
    "units": lambda rows: text([rows[0], ["", "cm", "mm", "-", ""], *rows[1:]]),
    "one unit": lambda rows: text([rows[0], ["", "cm", "-", "-", ""], *rows[1:]]),
    "totals and notes": lambda rows: text([*rows, ["Total", "301", "2", "99", ""], [], ["Source: us"]]),
    "a mean below": lambda rows: text([*rows, [""] * 5, ["", "5.016", "", "", ""]]),
    "two files joined": lambda rows: text([*rows[:30], rows[0], *rows[30:]]),
    "blank rows and a last separator": lambda rows: text([*rows[:9], [], [""] * 5, *rows[9:]], end=",\n"),
    "one odd spelling": lambda rows: text([*rows[:-1], [f" {rows[-1][0].upper()}. ", *rows[-1][1:]]]),
    "R's row names": lambda rows: text([rows[0], *([f'"{n}"', *row] for n, row in enumerate(rows[1:], 1))], " "),
    "pandas' index": framed(lambda frame, file: frame.to_csv(file)),
    "pandas' numbered columns": framed(lambda frame, file: frame.set_axis(range(5), axis=1).to_csv(file, index=False)),
    "Parquet": framed(
        lambda frame, file: frame.astype({"kind": "category"}).set_axis(frame.index[::-1] ** 2).to_parquet(file)
    ),
    "Excel": framed(lambda frame, file: frame.to_excel(file, startrow=2, startcol=1, index=False)),
}


def load(content, **options):
    Path("other.dat").write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_examples("other.dat", **options)


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_clean_files_examples(form, rows, save):
    clean = load_examples(save(rows))
    assert clean.inputs[1].values.tolist() == [float(row[1]) for row in rows[1:]]
    assert [clean.label.words[code] for code in clean.label.values] == [row[4] for row in rows[1:]]
    assert contents(load(FORMS[form](rows))) == contents(clean)


def cell(rows, value):
    return [*rows[:7], [rows[7][0], value, *rows[7][2:]], *rows[8:]]


FAULTS = {
    "is empty": lambda rows: "",
    "no rows of data": lambda rows: text(rows[:1]),
    "line 8, column 'stem_length' has 'about 5'": lambda rows: text(cell(rows, "about 5")),
    "line 8, column 'stem_length' has '1e999'": lambda rows: text(cell(rows, "1e999")),
    "line 8, column 'stem_length' has '5,1'": lambda rows: text(cell(rows, "5,1"), ";"),
    "line 8 has 6 cells": lambda rows: text(cell(rows, "5,1")),
    "line 8 has a quotation mark": lambda rows: text(cell(rows, '"5')),
    "line 61 has 3 cells": lambda rows: text([*rows[:-1], rows[-1][:3]]),
    "line 1 has 6 cells": lambda rows: text([[*rows[0], "more"], *rows[1:]]),
    "line 2, column 'stem_length' has '.* cm'": lambda rows: text(edited(rows, 1, lambda x: f"{x} cm")),
    "--header or --no-header": lambda rows: text(cell(rows, "oops")[7:]),
    "far from those": lambda rows: text([["400.5", "410.2", "type"], *([*row[1:3], row[4]] for row in rows[1:])]),
    "--decimal": lambda rows: "x;y\n1,200;a\n3,400;b\n",
    "--encoding": lambda rows: text(rows).encode("cp1252"),
    "single class, 'tall'": lambda rows: text(edited(rows, 4, lambda _: "tall")),
    "2 columns named 'count'": lambda rows: text([["count", *rows[0][1:]], *rows[1:]]),
    "only one column": lambda rows: text(rows, ":"),
    "not a whole Parquet file": lambda rows: FORMS["Parquet"](rows)[:-99],
    "not a workbook": lambda rows: FORMS["Excel"](rows)[:-99],
}


@pytest.mark.parametrize("cause", FAULTS)
def test_each_fault_is_named(cause, rows, save):
    with pytest.raises(InputError, match=cause):
        load(FAULTS[cause](rows))


def test_the_users_word_settles_what_is_ambiguous(rows, save):
    for mark, first in ((",", 1.2), (".", 1200)):
        assert load("x;y\n1,200;a\n3,400;b\n", reading=Reading(decimal=mark)).inputs[0].values[0] == first
    stated = load(text(rows[1:], ":").encode("cp1252"), reading=Reading(False, ":", encoding="cp1252"))
    assert contents(stated) == contents(load_examples(save(rows)))


def test_a_workbook_with_two_tables_needs_its_sheet_named(rows, save):
    with pd.ExcelWriter("book.xlsx") as book:
        for name, count in (("a", 20), ("b", 30)):
            pd.DataFrame(rows[1 : count + 1], columns=rows[0]).to_excel(book, sheet_name=name, index=False)
    with pytest.raises(InputError, match="--sheet"):
        load_examples("book.xlsx")
    assert load_examples("book.xlsx", reading=Reading(sheet="b")).n_rows == 30


@pytest.mark.parametrize("seed", range(8))
def test_a_headerless_table_of_words_and_codes_loses_no_row(seed, save):
    grid = itertools.product(["low", "high"], ["2", "3", "4", "5more"], ["2", "4", "more"], ["bad", "good"])
    shuffled = np.random.default_rng(seed).permutation(list(grid)).tolist()
    examples = load(text(shuffled))
    assert examples.n_rows == 48
    assert examples.inputs[1].words == ["2", "3", "4", "5more"]
    assert contents(load(text([["price", "doors", "persons", "verdict"], *shuffled]))) == contents(examples)


def test_empty_cells_stay_and_rows_with_no_label_go(save):
    examples = load("x,y,class\n1,,+\n?,2,-\n3,4,\n5,NA,-\n")
    np.testing.assert_equal([column.values for column in examples.inputs], [[1, np.nan, 5], [np.nan, 2, np.nan]])
    assert examples.label.words == ["+", "-"]
    assert "from line 4" in examples.notes[0]


def test_labels_keep_their_spelling_and_choose_the_task(save):
    assert load("x,y\n" + "1,01\n2,10\n3,2\n4,2.0\n" * 2).label.words == ["01", "2", "10"]
    assert load("x,y\n1,a\n2,A\n3,a\n").label.words == ["A", "a"]
    assert load("x,y\n1,0.5\n2,1\n3,1\n").label.words is None
    assert load("x,y\n1,0.5\n2,1\n3,1\n", task="classification").label.words == ["0.5", "1"]


def test_row_numbers_and_names_are_left_out_with_a_note(rows, save):
    examples = load(text([["Id", "who", *rows[0]], *([str(n), f"plant {n}", *row] for n, row in enumerate(rows[1:]))]))
    assert [column.name for column in examples.inputs] == rows[0][:4]
    assert ["'Id'" in note or "'who'" in note for note in examples.notes] == [False, True, True]


def test_a_missing_label_column_gets_the_nearest_name(rows, save):
    with pytest.raises(InputError, match="did you mean 'kind'"):
        load_examples(save(rows), label="knid")
    with pytest.raises(InputError, match="from 0 to 4"):
        load_examples(save(rows), label="5")
    assert load_examples(save(rows), label="Stem Length").label.name == "stem_length"


def test_a_file_past_the_limits_is_refused(rows, save, monkeypatch):
    with open("huge.csv", "wb") as file:
        file.truncate(2**31)
    with pytest.raises(InputError, match="limit is 1 GiB"):
        load_examples("huge.csv")
    monkeypatch.setattr(reading, "MOST_CELLS", 100)
    with pytest.raises(InputError, match="more than 100 cells"):
        load_examples(save(rows))
