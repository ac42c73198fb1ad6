"""Comparing trainers over data sets and seeds, as a TOML file states."""

import contextlib
import functools
import itertools
from collections.abc import Callable, Mapping
from pathlib import Path
from statistics import fmean, median, stdev
from time import process_time
from typing import Any, NamedTuple

import numpy as np

from islands.algorithms.stream import derive
from islands.config import toml_files
from islands.errors import InputError, check_count, check_name, check_seed
from islands.neural import validation
from islands.neural.datasets import KNOWN
from islands.neural.fitting import KEYS, OPTIONS, Trainer, backprop_from
from islands.neural.training import FOLDS, READING_KEYS, TABLE_KEYS, take_examples
from islands.tables.columns import Examples

OWN_KEYS = ("data", "seeds", "folds", "per_class", "trainers")
MOST_SEEDS = 100_000


class Results(NamedTuple):
    rows: list[dict[str, Any]]
    """For each data set, trainer and seed: the score on unseen rows, and a list of its fits."""

    def markdown(self) -> str:
        """A row a trainer. With one data set, the columns say what each fit took; with more, each has a column."""
        sets, trainers = (list(dict.fromkeys(row[key] for row in self.rows)) for key in ("data", "trainer"))
        lines = []
        for trainer in trainers:
            rows = [row for row in self.rows if row["trainer"] == trainer]
            fits = [fit for row in rows for fit in row["fits"]]
            line = {"Trainer": trainer} | {
                name: _spread([r["score"] for r in rows if r["data"] == name]) for name in sets
            }
            if len(sets) == 1:
                reached = [fit for fit in fits if fit["reached"]]
                line["Training loss"] = f"{median(fit['loss'] for fit in fits):.3f}"
                if any(fit["reached"] is not None for row in self.rows for fit in row["fits"]):
                    line["Reached the target"] = "" if fits[0]["reached"] is None else f"{len(reached)} of {len(fits)}"
                line["Evaluations"] = f"{median(fit['nfev'] for fit in fits):,.0f}"
                line["CPU s a fit"] = f"{median(fit['seconds'] for fit in fits):.2f}"
            else:
                line["Connections kept"] = f"{fmean(fit['connections'] for fit in fits):.0%}"
                line["CPU s a fit"] = f"{fmean(fit['seconds'] for fit in fits):.2f}"
            lines.append(line)
        grid = [list(lines[0]), ["---"] * len(lines[0]), *(line.values() for line in lines)]
        return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in grid)


def _spread(scores: list[float]) -> str:
    return f"{fmean(scores):.3f}" + (f" +- {stdev(scores):.3f}" if len(scores) > 1 else "")


def run_experiment(path: str, say: Callable[[str], None], **flags: Any) -> Results:
    """`flags` override the file. `workers` and `address` share out whole trials, and `seed` is the first seed."""
    folder, known = Path(path).parent, [*OWN_KEYS, *TABLE_KEYS, *READING_KEYS, *KEYS]
    stated = toml_files.anchored(toml_files.checked(toml_files.load(path), known), folder)
    if isinstance(stated.get("data_folder"), str):
        stated["data_folder"] = toml_files.located(stated["data_folder"], folder)
    given = stated | toml_files.checked(flags, known)
    sets, trainers, n_seeds = given.pop("data", None), given.pop("trainers", None), given.pop("seeds", 3)
    sets = [sets] if isinstance(sets, str) else sets
    if not (sets and isinstance(sets, list) and all(isinstance(name, str) for name in sets)):
        raise InputError(f'{path} needs data, such as data = ["iris", "mine.csv"]')
    if not (trainers and isinstance(trainers, dict) and all(isinstance(each, dict) for each in trainers.values())):
        raise InputError(f'{path} needs [trainers], with lines such as swarm = {{ algorithm = "pso" }}')
    if "out" in given:
        raise InputError("an experiment prints its results and keeps no folder: redirect them, with --json for all")

    reading = {key: given.pop(key) for key in (*TABLE_KEYS, *READING_KEYS) if key in given}
    sources = {name: name if name.lower() in KNOWN else toml_files.located(name, folder) for name in sets}
    examples = {name: take_examples(source, dict(reading))[0] for name, source in sources.items()}
    for note in itertools.chain.from_iterable(each.notes for each in examples.values()):
        say(note)
    first, workers, address = (
        check_seed("seed", given.pop("seed", 1)),
        given.pop("workers", 0),
        given.pop("address", None),
    )
    splitting = given.pop("folds", FOLDS), given.pop("per_class", None)
    built = {name: trainer_from(name, given, own, flags, folder) for name, own in trainers.items()}
    trials = list(itertools.product(sets, built, range(first, first + check_count("seeds", n_seeds, most=MOST_SEEDS))))

    rows: dict[int, dict[str, Any]] = {}
    task = functools.partial(_trial, examples, built, *splitting)
    with contextlib.closing(_done(task, trials, check_count("workers", workers, -1), address)) as outcomes:
        for index, row in outcomes:
            if isinstance(row, BaseException):
                raise row
            rows[index] = row
            say(f"{len(rows)}/{len(trials)}: {row['data']}, {row['trainer']}, seed {row['seed']}: {row['score']:.3f}")
    return Results([rows[index] for index in range(len(trials))])


def trainer_from(
    name: str, shared: dict[str, Any], own: dict[str, Any], flags: Mapping[str, Any], folder: Path
) -> Trainer:
    try:
        own = toml_files.anchored(toml_files.checked(own, [*KEYS, "without"]), folder)
        without = own.pop("without", [])
        for key in (without := without if isinstance(without, list) else [without]):
            check_name("key", key, KEYS)
        shared = {key: value for key, value in shared.items() if key not in without or key in flags}
        if backprop_from(own.get("algorithm")):  # The shared budget and islands do not concern it.
            shared = {key: value for key, value in shared.items() if key in OPTIONS}
        return Trainer.of(shared | own | {key: shared[key] for key in flags.keys() & shared} | {"progress": False})
    except InputError as error:
        raise InputError(f"trainer {name!r}: {error}") from None


def _done(task: Any, trials: list[Any], workers: int, address: str | None) -> Any:
    if workers or address:
        import cluster

        return cluster.fan_out(task, trials, workers=workers or -1, address=address)
    return ((index, task(trial)) for index, trial in enumerate(trials))


def _trial(
    sets: dict[str, Examples], trainers: dict[str, Trainer], n_folds: int, per_class: int | None, trial: Any
) -> dict[str, Any]:
    """One trainer on one set, with one seed. Every trainer gets the same splits."""
    name, trainer, seed = trial
    examples, label = sets[name], sets[name].label
    splits = (
        validation.folds_of(label, n_folds, seed)
        if per_class is None
        else [validation.few_of_each(label, per_class, seed)]
    )
    fits, guessed = [], []
    for number, split in enumerate(splits, 1):
        began = process_time()
        fit = trainers[trainer].fit(examples.take(split.training), derive(seed, f"fold {number}") >> 32)
        seconds, (kept, possible) = process_time() - began, fit.network.connections
        reached = fit.search.stop == "target" if fit.search and "target" in trainers[trainer].search else None
        fits.append(
            {"loss": fit.loss, "nfev": fit.nfev, "reached": reached, "seconds": seconds, "connections": kept / possible}
        )
        guessed.append(validation.guesses(fit.network, examples.take(split.unseen)))
    scores = validation.score(label.take(np.concatenate([split.unseen for split in splits])), np.concatenate(guessed))
    return {
        "data": name,
        "trainer": trainer,
        "seed": seed,
        "score": scores.get("accuracy", scores.get("r2")) or 0.0,
        "fits": fits,
    }
