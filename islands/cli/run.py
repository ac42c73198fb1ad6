"""`islands run`: search a built-in problem, the user's function, or what a TOML file states."""

import argparse

import islands
from islands.cli import flags, output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("objective", help="a built-in problem")
    parser.add_argument("--dim", type=flags.number, metavar="N", default=10, help="how many variables")
    flags.add_settings(parser)


def run(options: argparse.Namespace) -> int:
    problem = islands.problems.get(options.objective, options.dim)
    return output.finish(options, lambda: islands.minimize(problem, **flags.settings_from(options)))
