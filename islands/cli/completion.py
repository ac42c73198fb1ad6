"""`islands completion`: print a script that completes commands, flags and names in a shell."""

import argparse
from typing import Any

from islands import cli
from islands.cli import output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "For example: islands completion bash > ~/.local/share/bash-completion/completions/islands"
    parser.add_argument("shell", choices=["bash", "zsh", "fish"], help="the shell that will read it")


def run(options: argparse.Namespace) -> int:
    import shtab

    import topologies
    from islands import problems
    from islands.algorithms.catalogue import RECIPES
    from islands.algorithms.presets import PRESETS

    graphs = list(topologies.CATALOGUE)
    names = {"algorithm": [*PRESETS, *RECIPES], "topology": graphs, "graphs": graphs, "on_error": ["raise", "skip"]}
    parser: Any = cli.make_parser()
    for command in parser._subparsers._group_actions[0].choices.values():
        for action in command._actions:
            if action.dest in names:
                action.choices = names[action.dest]
            elif action.metavar == "FOLDER":
                action.complete = shtab.DIRECTORY
            elif action.dest == "what":
                action.complete = shtab.FILE | {"bash": "_islands_objectives"}
            elif action.metavar in ("FILE", "FILE:NAME") or not (action.option_strings or action.choices):
                action.complete = shtab.FILE
    objectives = (
        f'_islands_objectives() {{ compgen -f -W "{" ".join([*problems.CATALOGUE, *problems.TRADE_OFFS])}" -- "$1"; }}'
    )
    script = shtab.complete(parser, options.shell, preamble=objectives if options.shell == "bash" else "")
    output.show(options, {"script": script}, script)
    return 0
