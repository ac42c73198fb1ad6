"""`islands predict`: a saved model's answer for each row of a table."""

import argparse
import contextlib
import csv
import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from islands.cli import output, tables
from islands.errors import InputError
from islands.report.text import cell

PIECE = 50_000  # Rows that are turned into text at once.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="the file or folder that `islands train` saved")
    parser.add_argument("data", metavar="DATA", help="a table's file, or a known set such as iris")
    parser.add_argument("--out", metavar="FILE", help="write the CSV to this new file, not to stdout")
    parser.add_argument("--probabilities", action="store_true", help="add a column for each class's probability")
    parser.add_argument("--keep", action="append", default=[], metavar="COLUMN", help="copy a column, such as an id")
    tables.add_reading(parser)


def run(options: argparse.Namespace) -> int:
    from islands.neural import validation
    from islands.neural.matching import load_for
    from islands.neural.network import load
    from islands.record.files import atomic
    from islands.tables.reading import Reading

    network, given = load(options.model), tables.reading_from(options)
    if options.probabilities and network.classes is None:
        raise InputError("this model predicts a number, so it has no probabilities")
    if options.out:
        tables.check_new(Path(options.out))
    folder = given.pop("data_folder", None)
    matched = load_for(network, options.data, Reading(**given), folder)
    table, answers, scores = matched.table, network.answers(matched.inputs), {}
    with contextlib.suppress(InputError):  # Labels are a bonus here: they may be absent, or placeholders.
        scores = validation.tested(network, answers, *matched.labelled)
    for note in table.notes:
        tables.say(note)
    if measured := tables.scores_line(scores):
        tables.say(f"{measured[0]} {measured[1]} against the file's own labels")

    kept = [table.cells(column) for column in options.keep]
    labels = network.labels(answers)
    shares = [(f"p({name})", answers[:, at]) for at, name in enumerate(network.classes or ()) if options.probabilities]
    pieces = _csv([*kept, ("prediction", labels), *shares])
    if options.out:
        with atomic(Path(options.out)) as file:
            file.writelines(pieces)
    if options.json:
        facts = {"predictions": labels.tolist(), "notes": table.notes} | scores
        if shares:
            facts["probabilities"] = {name: answers[:, at].tolist() for at, name in enumerate(network.classes or ())}
        output.show(options, facts | ({"kept": {name: cells.tolist() for name, cells in kept}} if kept else {}), "")
    elif not options.out:
        options.stdout.buffer.writelines(pieces)
        options.stdout.flush()
    return 0


def _csv(columns: list[tuple[str, Any]]) -> Iterator[bytes]:
    yield _lines([[cell(name) for name, _ in columns]])
    for start in range(0, len(columns[0][1]), PIECE):
        yield _lines(zip(*(_cells(values[start : start + PIECE]) for _, values in columns), strict=True))


def _cells(values: Any) -> list[str]:
    if values.dtype != object:
        return [f"{value:.10g}" for value in values.tolist()]
    written = {text: cell(text) for text in set(values)}
    return [written[text] for text in values]


def _lines(rows: Any) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().encode()
