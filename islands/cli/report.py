"""`islands report`: write one HTML file, which works offline, on a study or on a single run."""

import argparse

import islands
from islands.cli import flags, output
from islands.errors import InputError
from islands.record.folder import Folder as RunFolder
from islands.study import load, report
from islands.study.folder import Folder


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", help="the folder of a study or of a run")
    parser.add_argument(
        "--export",
        metavar="FORMATS",
        action="append",
        default=[],
        help=f"also save the figures and tables under FOLDER/export: all, or any of {','.join(report.FORMATS)}",
    )
    add = parser.add_argument_group("a study's figures", argument_default=argparse.SUPPRESS).add_argument
    add("--width", type=flags.number, metavar="INCHES", help="of the exported figures, such as 3.5 for one column")
    add("--colour", metavar="FACTOR", help="the factor that colour follows, or 'setting'")
    add("--panels", metavar="FACTOR", help="the factor that panels follow, or 'problem' for none")


def run(options: argparse.Namespace) -> int:
    folder = Folder(options.folder)
    view = {name: value for name, value in vars(options).items() if name in ("width", "colour", "panels")}
    if folder.holds_study:
        made = report.of_study(load(folder.path), **view)
    elif view and RunFolder(folder.path).holds_run:
        raise InputError(f"--{next(iter(view))} is for a study's figures, but {folder.path} holds a single run")
    elif RunFolder(folder.path).holds_run:
        made = report.of_run(islands.load(folder.path))
    else:
        raise InputError(f"{folder.path} holds neither a study nor a run: it has no study.json or run.json")
    formats = [word.strip().lower() for listed in options.export for word in listed.split(",")]
    path = made.write(folder.path, made.formats if "all" in formats else formats)
    output.show(options, {"report": str(path), "findings": made.findings, "cautions": made.cautions}, str(path))
    return 0
