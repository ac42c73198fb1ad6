"""Row numbers and indices are no data, and a file that is no plain table is opened or named."""

import bz2
import gzip
import lzma
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from islands import InputError
from islands.neural.examples import load_examples
from islands.tables import reading

MODEL = Path(__file__).parents[1] / "fixtures/models-1"


def numbered(numbers, header=None, label=lambda row: "ab"[row >= 20]):
    noise = np.random.default_rng(0).normal(size=40)
    return [header] * bool(header) + [[str(n), f"{noise[row]:.3f}", label(row)] for row, n in enumerate(numbers)]


@pytest.mark.parametrize("header", [None, ["patient", "dose", "kind"]])
@pytest.mark.parametrize("numbers", [range(1, 41), range(40), range(540, 500, -1), [*range(20), *range(30, 50)]])
def test_a_first_column_that_counts_the_rows_is_left_out(save, numbers, header):
    examples = load_examples(save(numbered(numbers, header)))
    assert examples.origin.positions == [1, 2]
    assert any("numbers the rows" in note for note in examples.notes)


def test_a_count_that_may_be_a_time_stays_in_a_regression(save):
    rows = numbered(range(1, 41), ["day", "dose", "weight"], label=lambda row: f"{row**1.1:.2f}")
    assert load_examples(save(rows)).origin.positions == [0, 1, 2]
    assert load_examples(save([row[::2] for row in rows[1:]])).origin.positions == [0, 1]


@pytest.mark.parametrize("index", ["id", ["id", "site"]])
def test_a_pandas_index_is_no_column(save, rows, index):
    frame = pd.read_csv(save(rows)).assign(id=np.arange(60) ** 2, site="x")
    frame.set_index(index).drop(columns="site", errors="ignore").to_parquet("indexed.parquet")
    examples = load_examples("indexed.parquet")
    assert (examples.origin.names, examples.label.name) == (rows[0], "kind")


def test_predictions_can_keep_the_index_and_show_its_escape_sequences_as_text(command):
    frame = pd.read_csv(MODEL / "plants.csv")
    frame.set_index(pd.Index([f"=\x1b[2J{row}" for row in frame.index], name="key")).to_parquet("new.parquet")
    ran = command("predict", str(MODEL / "matrix.json"), "new.parquet", "--keep", "key")
    assert [line.split(",")[0] for line in ran.out.splitlines()[:2]] == ["key", r"'=\x1b[2J0"]


@pytest.mark.parametrize("library", [gzip, bz2, lzma])
def test_a_compressed_table_is_read_up_to_the_limit(save, rows, library, monkeypatch):
    plain, packed = Path(save(rows)), Path("packed")
    packed.write_bytes(whole := library.compress(plain.read_bytes()))
    assert load_examples(packed).inputs[1].values.tolist() == load_examples(plain).inputs[1].values.tolist()
    monkeypatch.setattr(reading, "MOST_BYTES", len(whole))
    with pytest.raises(InputError, match="decompressed, it is larger than the limit"):
        load_examples(packed)
    packed.write_bytes(whole[:100])
    with pytest.raises(InputError, match="compressed, and damaged"):
        load_examples(packed)


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (b"% Plants\r\n\r\n@RELATION p\r\n@attribute a numeric\r\n@attribute c {x,y}\r\n@data\r\n1,x\r\n", "an ARFF"),
        (gzip.compress(b"@relation p\n@data\n1,x\n", mtime=0), "an ARFF"),
        (b'{"a": 1, "b": "x"}\n{"a": 2, "b": "y"}\n', "JSON"),
        (b"\x93NUMPY\x01\x00", "a NumPy"),
    ],
)
def test_another_format_is_refused_by_name(tmp_path, content, name):
    (tmp_path / "table").write_bytes(content)
    with pytest.raises(InputError, match=f"it is {name}"):
        load_examples(tmp_path / "table")


@pytest.mark.parametrize("column", ["12", 12])
def test_one_column_may_be_named_without_a_list(save, column):
    file = save(np.random.default_rng(0).normal(size=(40, 14)).round(3).astype(str).tolist())
    assert load_examples(file, ignore=column).origin.positions == [*range(12), 13]
    assert [each.name for each in load_examples(file, text=column).inputs if each.words] == ["12"]
