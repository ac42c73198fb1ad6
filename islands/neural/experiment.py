"""A comparison of trainers over data sets and seeds, as a TOML file states it. `islands.study` runs it."""

import os
from collections.abc import Mapping
from pathlib import Path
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

OWN_KEYS = ("title", "data", "seeds", "folds", "per_class", "trainers")
RUNNING = ("out", "workers", "address")
MOST_SEEDS = 100_000


class Validation(NamedTuple):
    """A data set, and how it is split. With one seed, every trainer gets the same splits."""

    examples: Examples
    folds: int
    per_class: int | None

    @property
    def measured(self) -> str:
        return "accuracy" if self.examples.label.words else "R²"

    def splits(self, seed: int) -> list[validation.Split]:
        if self.per_class is None:
            return validation.folds_of(self.examples.label, self.folds, seed)
        return [validation.few_of_each(self.examples.label, self.per_class, seed)]

    def measure(self, trainer: Trainer, seed: int) -> tuple[float, list[dict[str, Any]]]:
        """The score on unseen rows, and what each fit took."""
        examples, splits, fits, guessed = self.examples, self.splits(seed), [], []
        for number, split in enumerate(splits, 1):
            began = process_time()
            fit = trainer.fit(examples.take(split.training), derive(seed, f"fold {number}") >> 32, progress=False)
            seconds, (kept, possible) = process_time() - began, fit.network.connections
            reached = fit.search.stop == "target" if fit.search and "target" in trainer.search else None
            taken = {"loss": fit.loss, "nfev": fit.nfev, "reached": reached, "seconds": seconds}
            fits.append(taken | {"connections": kept / possible})
            guessed.append(validation.guesses(fit.network, examples.take(split.unseen)))
        unseen = examples.label.take(np.concatenate([split.unseen for split in splits]))
        scores = validation.score(unseen, np.concatenate(guessed))
        return scores.get("accuracy", scores.get("r2")) or 0.0, fits


class Experiment(NamedTuple):
    title: str
    sets: dict[str, Validation]
    trainers: dict[str, dict[str, Any]]
    """What `Trainer.of` gets."""
    seeds: list[int]
    running: dict[str, Any]
    """The folder, and the workers that share out whole runs."""

    @classmethod
    def read(cls, path: str | os.PathLike[str], flags: Mapping[str, Any]) -> "Experiment":
        """`flags` override the file. `seed` is the first seed."""
        folder, known = Path(path).parent, [*OWN_KEYS, *TABLE_KEYS, *READING_KEYS, *KEYS]
        stated = toml_files.anchored(toml_files.checked(toml_files.load(path), known), folder)
        if isinstance(stated.get("data_folder"), str):
            stated["data_folder"] = toml_files.located(stated["data_folder"], folder)
        given = stated | toml_files.checked(flags, known)
        names, trainers, n_seeds = given.pop("data", None), given.pop("trainers", None), given.pop("seeds", 3)
        names = [names] if isinstance(names, str) else names
        if not (names and isinstance(names, list) and all(isinstance(name, str) for name in names)):
            raise InputError(f'{path} needs data, such as data = ["iris", "mine.csv"]')
        if not (trainers and isinstance(trainers, dict) and all(isinstance(each, dict) for each in trainers.values())):
            raise InputError(f'{path} needs [trainers], with lines such as swarm = {{ algorithm = "pso" }}')

        reading = {key: given.pop(key) for key in (*TABLE_KEYS, *READING_KEYS) if key in given}
        sources = {name: name if name.lower() in KNOWN else toml_files.located(name, folder) for name in names}
        splitting = given.pop("folds", FOLDS), given.pop("per_class", None)
        sets = {name: Validation(take_examples(at, dict(reading))[0], *splitting) for name, at in sources.items()}
        for each in sets.values():
            each.splits(0)  # Bad input is refused before any run.
        first, title = check_seed("seed", given.pop("seed", 1)), str(given.pop("title", Path(path).stem))
        seeds = list(range(first, first + check_count("seeds", n_seeds, most=MOST_SEEDS)))
        running = {key: given.pop(key) for key in RUNNING if key in given}
        options = {name: _options(name, given, own, flags, folder) for name, own in trainers.items()}
        return cls(title, sets, options, seeds, running)


def _options(
    name: str, shared: dict[str, Any], own: dict[str, Any], flags: Mapping[str, Any], folder: Path
) -> dict[str, Any]:
    try:
        own = toml_files.anchored(toml_files.checked(own, [*KEYS, "without"]), folder)
        without = own.pop("without", [])
        for key in (without := without if isinstance(without, list) else [without]):
            check_name("key", key, KEYS)
        shared = {key: value for key, value in shared.items() if key not in without or key in flags}
        if backprop_from(own.get("algorithm")):  # The shared budget and islands do not concern it.
            shared = {key: value for key, value in shared.items() if key in OPTIONS}
        Trainer.of(options := shared | own | {key: shared[key] for key in flags.keys() & shared})
        return options
    except InputError as error:
        raise InputError(f"trainer {name!r}: {error}") from None
