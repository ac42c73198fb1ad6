"""The whole job on a user's table: read it, measure on unseen rows, train on all rows, and save the model."""

import contextlib
import dataclasses
import secrets
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from time import monotonic
from typing import Any, NamedTuple

import numpy as np

from islands.algorithms.stream import derive
from islands.errors import InputError, check_count, check_seed
from islands.neural import scaling, validation
from islands.neural.examples import Source, load_examples
from islands.neural.fitting import Fit, Trainer
from islands.neural.matching import Matched, load_for
from islands.neural.network import FILE, Network
from islands.neural.problem import TrainingProblem
from islands.record.files import owning, read_json, write_json
from islands.tables.columns import Examples, Origin
from islands.tables.reading import Reading

FORMAT = 1
FOLDS = 5
TABLE_KEYS = ("label", "task", "ignore", "text", "data_folder")
READING_KEYS = tuple(field.name for field in dataclasses.fields(Reading))


@dataclass(frozen=True)
class Training:
    network: Network
    """Trained on all rows."""
    scores: dict[str, Any]
    """On unseen rows: accuracy, classes and confusion, or r2, rmse and mae. Empty with no folds and no test file."""
    facts: dict[str, Any]

    def summary(self) -> dict[str, Any]:
        return self.scores | self.facts


def take_examples(data: Source, options: dict[str, Any]) -> tuple[Examples, Reading]:
    """Read `data`, and remove the options that say how from `options`."""
    reading = Reading(**{name: options.pop(name) for name in READING_KEYS if name in options})
    table = {name: options.pop(name) for name in TABLE_KEYS if name in options}
    return load_examples(data, reading=reading, **table), reading


def training_problem(data: Source, **options: Any) -> TrainingProblem:
    """The loss of a network on a file or a known set, for `minimize(problem, problem.bounds, batch=True)`.

    It takes `train`'s options for the table (label, ...) and the network (model, hidden, genes, switches, decay).
    """
    examples, _ = take_examples(data, options)
    return Trainer.of(options).problem(examples)


def train(
    data: Source,
    folds: int | None = None,
    test: Source | None = None,
    say: Callable[[str], None] = lambda line: None,
    **options: Any,
) -> Training:
    """Train a network on a file or a known set, and measure it on unseen rows: by 5 folds, or on the `test` file.

    `options` are those of `load_examples`, `Reading` and `Trainer`, and the settings of `minimize`, which apply to each
    fit. `out` is a folder for the model and the searches' records. `say` is given a line at each step.
    """
    began, data_folder = monotonic(), options.get("data_folder")
    out, resume, seed = options.pop("out", None), options.pop("resume", False), options.pop("seed", None)
    if resume and out is None:
        raise InputError("resume needs out, the folder to go on from")
    n_folds = (0 if test else FOLDS) if folds is None else check_count("folds", folds, 0)
    if test and n_folds:
        raise InputError("give either folds or a test file, not both")
    trainer = Trainer.of({name: value for name, value in options.items() if name not in TABLE_KEYS + READING_KEYS})
    examples, reading = take_examples(data, options)
    for line in (*examples.notes, _outline(examples)):
        say(line)
    unseen = _test_table(examples, test, reading, data_folder) if test else None
    for line in unseen.table.notes if unseen else ():
        say(f"{test}: {line}")
    if n_folds:
        validation.folds_of(examples.label, n_folds, 0)  # Bad input is refused before the folder is made.

    with _folder(out, resume, None if seed is None else check_seed("seed", seed), n_folds) as seed:

        def fit(name: str, rows: Examples) -> Fit:
            kept = {} if out is None else {"out": Path(out) / name.replace(" ", "-"), "resume": resume}
            fits.append(done := trainer.fit(rows, derive(seed, name) >> 32, **kept))
            say(f"{name}: loss {done.loss:.4f} after {done.nfev:,} evaluations and {done.gradients:,} gradients")
            return done

        fits: list[Fit] = []
        guessed = np.empty_like(examples.label.values)
        for number, split in enumerate(validation.folds_of(examples.label, n_folds, seed) if n_folds else (), 1):
            network = fit(f"fold {number}", examples.take(split.training)).network
            guessed[split.unseen] = validation.guesses(network, examples.take(split.unseen))
        last = fit("all rows", examples)
        if out is not None:
            last.network.save(Path(out) / FILE)

    scores = validation.score(examples.label, guessed) if n_folds else {}
    if unseen:
        scores = validation.tested(last.network, last.network.answers(unseen.inputs), *unseen.labelled)
    facts = {"folds": n_folds, "rows": examples.n_rows, "label": examples.label.name, "seed": seed} | _facts(fits)
    facts |= {"notes": list(examples.notes), "elapsed": monotonic() - began, "out": out and str(out)}
    return Training(last.network, scores, facts)


def _facts(fits: Sequence[Fit]) -> dict[str, Any]:
    last = fits[-1]
    kept, possible = last.network.connections
    return {
        "sizes": last.network.wiring.sizes.tolist(),
        "connections": kept,
        "possible_connections": possible,
        "loss": last.loss,
        "decay": last.decay,
        "nfev": sum(fit.nfev for fit in fits),
        "gradients": sum(fit.gradients for fit in fits),
    }


def _outline(examples: Examples) -> str:
    label, worded = examples.label, sum(column.words is not None for column in examples.inputs)
    aim = f"{len(np.unique(label.values))} classes" if label.words else "a number (--task classification for classes)"
    kinds = f"{len(examples.inputs) - worded} columns of numbers and {worded} of text"
    return f"{examples.n_rows:,} rows, {kinds}; the label {label.name!r} is {aim}"


class _Expected(NamedTuple):
    inputs: list[scaling.Scaling]
    label: scaling.Scaling
    origin: Origin


def _test_table(examples: Examples, test: Source, reading: Reading, data_folder: Source | None) -> Matched:
    """It is read before training starts, so that a fault in it costs no time."""
    inputs = [scaling.learn(column) for column in examples.inputs]
    expected = _Expected(inputs, scaling.learn(examples.label, False), examples.origin)
    matched = load_for(expected, test, reading, data_folder)
    _ = matched.labelled
    return matched


@contextlib.contextmanager
def _folder(out: Source | None, resume: bool, seed: int | None, n_folds: int) -> Iterator[int]:
    """Own the folder, if there is one, and give the seed: the user's, the folder's or a fresh one."""
    wanted = {"format": FORMAT, "seed": secrets.randbits(32) if seed is None else seed, "folds": n_folds}
    if out is None:
        yield wanted["seed"]
        return
    file = Path(out) / "training.json"
    with owning(Path(out)):
        if resume and file.exists():
            stored = read_json(file)
            wanted |= {"seed": check_seed("seed", stored.get("seed"))} if seed is None else {}
            if stored != wanted:
                raise InputError(f"{out} was begun with seed {stored.get('seed')} and {stored.get('folds')} folds")
        elif file.exists() or (Path(out) / FILE).exists():
            raise InputError(f"{out} already holds a training: name another folder, or go on with --resume")
        write_json(file, wanted)
        try:
            yield wanted["seed"]
        except InputError:
            if not any(Path(out).glob("*/run.json")):  # Nothing was begun, so the folder may be used again.
                file.unlink()
            raise
