"""The `islands` command. Each of its commands is a file here, with `add_arguments(parser)` and `run(options)`."""

import os
import sys
from collections.abc import Collection, Sequence
from importlib import import_module

import islands
from islands.cli import output
from islands.cli.parser import Parser
from islands.errors import check_name

COMMANDS = {
    "run": "search for the best of a built-in problem, your function or a TOML file",
    "resume": "go on with the run in a folder",
    "watch": "follow the run in a folder from another terminal",
    "study": "compare settings over problems and seeds, as a TOML file states",
    "report": "write an HTML report on a study or a run",
    "node": "run a head or a worker node of a cluster",
    "train": "train a neural network on a table, and save it",
    "predict": "answer for each row of a table with a saved network",
    "topologies": "list the graphs and their measures",
    "completion": "print a script for completion in a shell",
}


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit code. With no `arguments` it is the process's own command."""
    words = list(sys.argv[1:] if arguments is None else arguments) or ["--help"]
    if words[0] not in ("report", "predict", "watch"):  # These read folders, and must import no module from one.
        sys.path.append(os.getcwd())  # For package.module:name. It goes last, so that it hides nothing.
    output.escape_what_stdout_lacks()
    try:
        if words[0] not in ("-h", "--help", "--version"):
            check_name("command", words[0], COMMANDS)
        options = make_parser(loaded=words[:1]).parse_args(words)
        options.stdout = output.reserve_stdout() if options.json and arguments is None else sys.stdout
        with output.plain_warnings():
            return import_module(f"islands.cli.{options.command}").run(options)
    except (Exception, KeyboardInterrupt) as error:
        return output.explain(error)


def make_parser(loaded: Collection[str] = COMMANDS) -> Parser:
    """Only the `loaded` commands are imported and given their flags, which keeps `islands --help` instant."""
    parser = Parser(prog="islands", description="A distributed island-model optimiser.")
    parser.add_argument("--version", action="version", version=f"islands {islands.__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        if name in loaded:
            import_module(f"islands.cli.{name}").add_arguments(command)
            command.add_argument("--json", action="store_true", help="print one JSON object on stdout")
    return parser
