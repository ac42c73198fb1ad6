"""`islands resume`: go on with the run in a folder."""

import argparse
from pathlib import Path

import islands
from islands.cli import flags, output
from islands.config import toml_files


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Settings that are left out stay as they were."
    parser.add_argument("folder", metavar="FOLDER", help="the folder that was given as --out")
    parser.add_argument("--objective", metavar="FILE:NAME", help="the function, if it has moved or was not stored")
    flags.add_settings(parser, leave_out=("out", "resume"))


def run(options: argparse.Namespace) -> int:
    fun = toml_files.references_from(options.objective, Path.cwd())
    return output.finish(options, lambda: islands.resume(options.folder, fun, **flags.settings_from(options)))
