"""What `train` and `predict` share: the flags for reading a table, and their messages."""

import argparse
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from islands.errors import InputError
from islands.report.text import printable

READING = ("header", "separator", "decimal", "encoding", "sheet", "data_folder")


def add_reading(parser: argparse.ArgumentParser) -> Any:
    group = parser.add_argument_group("table", argument_default=argparse.SUPPRESS)
    group.add_argument(
        "--header", action=argparse.BooleanOptionalAction, help="whether the first row names the columns"
    )
    group.add_argument("--separator", metavar="CHARACTER", help="what is between cells: a character, tab or space")
    group.add_argument("--decimal", metavar="MARK", help="the decimal mark, . or ,")
    group.add_argument("--encoding", metavar="NAME", help="the file's encoding, if not Unicode: cp1252, cp1251, ...")
    group.add_argument("--sheet", metavar="NAME", help="the workbook's sheet")
    group.add_argument("--data-folder", metavar="FOLDER", help="read the known sets from here, and download nothing")
    return group


def reading_from(options: argparse.Namespace) -> dict[str, Any]:
    return {name: value for name, value in vars(options).items() if name in READING}


def check_new(file: Path) -> None:
    """Refuse, before any work, a file that is there or cannot be made."""
    if file.exists():
        raise InputError(f"{file} exists: name another with --out")
    if not os.access(file.parent, os.W_OK) or not file.parent.is_dir():
        raise InputError(f"cannot write to the folder {file.parent.absolute()}: name another place with --out")


def say(line: str) -> None:
    print(shown(line), file=sys.stderr, flush=True)


def shown(text: str) -> str:
    """A user's text with no control codes, and only what this terminal can show."""
    encoding = sys.stdout.encoding or "utf-8"
    return printable(text).encode(encoding, "backslashreplace").decode(encoding)


def scores_line(scores: Mapping[str, Any]) -> tuple[str, str] | None:
    if "accuracy" in scores:
        return "accuracy", f"{scores['accuracy']:.4f}"
    if "rmse" in scores:
        r2 = "" if scores["r2"] is None else f", R2 {scores['r2']:.4f}"
        return "RMSE", f"{scores['rmse']:.5g}, MAE {scores['mae']:.5g}{r2}"
    return None
