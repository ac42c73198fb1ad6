"""`islands train`: train a network on a table, measure it on unseen rows, and save it."""

import argparse
import itertools
from pathlib import Path
from typing import Any

from islands.cli import flags, output, tables
from islands.settings import OF_THE_PROBLEM

OWN = ("label", "task", "ignore", "text", "folds", "test", "model", "hidden", "switches", "polish", "decay", "genes")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "data", metavar="DATA", help="a table's file, a known set such as iris, or an experiment's .toml"
    )
    add = tables.add_reading(parser).add_argument
    add("--label", metavar="COLUMN", help="what to predict: a name, or a position (0 is first, -1 last)")
    add("--task", choices=["classification", "regression"], help="left out, it follows from the labels")
    add("--ignore", action="append", metavar="COLUMN", help="a column to leave out; repeat it for more")
    add("--text", action="append", metavar="COLUMN", help="a column whose numbers are codes; repeat it for more")

    add = parser.add_argument_group("network", argument_default=argparse.SUPPRESS).add_argument
    add("--model", metavar="NAME", help="perceptron, matrix or wang-mendel, with options as in 'wang-mendel(rules=5)'")
    add("--hidden", type=flags.data, metavar="SIZES", help="the perceptron's layers, such as 16,8; left out, one of 10")
    add("--genes", choices=["connection", "node"], help="the encoding: what a run of genes stands for")
    add("--switches", action=argparse.BooleanOptionalAction, help="give each connection or node an on/off gene")
    add("--polish", action=argparse.BooleanOptionalAction, help="follow evolution with L-BFGS, as is the default")
    add("--decay", type=flags.number, metavar="VALUE", help="the penalty on squared weights; left out, it is tried out")
    add("--folds", type=flags.number, metavar="N", help="measure by this many folds: 5 if left out, and 0 for none")
    add("--test", metavar="FILE", help="measure on this table instead")
    flags.add_settings(parser, leave_out=OF_THE_PROBLEM)


def run(options: argparse.Namespace) -> int:
    given = {name: value for name, value in vars(options).items() if name in OWN}
    given |= tables.reading_from(options) | flags.settings_from(options)
    if options.data.lower().endswith(".toml"):
        return _experiment(options, given)

    from islands.neural.network import FILE
    from islands.neural.training import train
    from islands.report.display import announcing_compiles

    file = _model_file(options.data, given)
    quiet = given.get("progress") is False
    with announcing_compiles(given.get("progress")):
        training = train(options.data, say=(lambda line: None) if quiet else tables.say, **given)
    for note in training.facts["notes"] if quiet else ():
        tables.say(note)
    if file:
        training.network.save(file)
    facts = training.summary() | {"model": str(file or Path(given["out"]) / FILE)}
    output.show(options, facts, _describe(facts, given.get("test")))
    return 0


def _model_file(data: str, given: dict[str, Any]) -> Path | None:
    """Where the model goes if there is no folder for it: the .json that --out names, or a new file here."""
    if "out" not in given:
        stem = Path(data).stem
        names = (f"{stem}{f'-{number}' * (number > 1)}.model.json" for number in itertools.count(1))
        file = next(Path(name) for name in names if not Path(name).exists())
    elif given["out"].lower().endswith(".json"):
        file = Path(given.pop("out"))
    else:
        return None
    tables.check_new(file)
    return file


def _experiment(options: argparse.Namespace, given: dict[str, Any]) -> int:
    from islands.neural.experiment import Experiment
    from islands.study.training import TrainingStudy, markdown

    experiment = Experiment.read(options.data, given)
    for note in (note for each in experiment.sets.values() for note in each.examples.notes):
        tables.say(note)
    results, rows = TrainingStudy(experiment).scored(tables.say, **experiment.running)
    if results.out:
        tables.say(f"Report: {results.report()}")
    output.show(options, {"results": rows}, markdown(rows))
    return 0


def _describe(facts: dict[str, Any], test: str | None) -> str:
    unseen = f"on {test}" if test else f"on unseen rows, by {facts['folds']} folds"
    rows = {
        "network": f"{'-'.join(map(str, facts['sizes']))}, with {facts['connections']:,} connections"
        + (f" of {facts['possible_connections']:,}" * (facts["connections"] < facts["possible_connections"])),
        "work": f"{facts['nfev']:,} evaluations and {facts['gradients']:,} gradients in {facts['elapsed']:.1f} s",
        "seed": facts["seed"],
        "model": facts["model"],
    }
    lines = [f"{name:<12}{value}" for name, value in rows.items()]
    if measured := tables.scores_line(facts):
        lines.insert(0, f"{measured[0]:<12}{measured[1]} {unseen}")
    return "\n".join(lines + _confusion(facts))


def _confusion(facts: dict[str, Any]) -> list[str]:
    if "confusion" not in facts:
        return []
    names = [tables.shown(name)[:24] for name in facts["classes"]]
    if len(names) > 30:
        return ["", "--json has the confusion table"]
    grid = [
        ["true \\ predicted", *names],
        *([name, *map(str, row)] for name, row in zip(names, facts["confusion"], strict=True)),
    ]
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    return ["", *("  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in grid)]
