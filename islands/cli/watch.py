"""`islands watch`: show the live display of a run that another process is making, and then its result."""

import argparse
import time

import islands
from islands.cli import output
from islands.record import files
from islands.record.folder import Folder
from islands.report import display
from islands.report.display import watching


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Ctrl-C ends only the watching."
    parser.add_argument("folder", metavar="FOLDER", help="the folder that was given as --out")


def run(options: argparse.Namespace) -> int:
    folder = Folder(options.folder)
    while not folder.holds_run and files.is_owned(folder.path):  # It is starting.
        time.sleep(watching.LOOK_EVERY)
    folder.read_run()
    if canvas := display.canvas_for(progress=True):
        watching.watch(folder.path, canvas())
    return output.finish(options, lambda: islands.load(folder.path))
