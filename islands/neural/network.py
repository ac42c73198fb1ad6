"""A trained network with its preprocessing: its answers, and its file."""

import dataclasses
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from islands.config import parts
from islands.errors import InputError
from islands.neural import scaling
from islands.neural.kernels.lanes import WIDTH, scratch
from islands.neural.kernels.passes import blocks_of, passes
from islands.neural.models import Model, Wiring, model_from
from islands.neural.scaling import Numbers, Scaling, Words
from islands.record.files import read_json, write_json
from islands.tables.columns import Column, Origin

FORMAT = 1
FILE = "model.json"
PIECE = 2**21  # Input values that are encoded at once.


@dataclass(frozen=True, eq=False)
class Network:
    model: Model
    inputs: list[Scaling]
    label: Scaling
    weights: np.ndarray
    origin: Origin

    @property
    def classes(self) -> list[str] | None:
        """The labels as the training table spelt them, or None for a regression."""
        return self.label.words if isinstance(self.label, Words) else None

    @property
    def wiring(self) -> Wiring:
        span = np.ones(sum(each.width for each in self.inputs))
        return self.model.wire(-span, span, self.label.width)

    @property
    def connections(self) -> tuple[int, int]:
        """How many are switched on, and how many there could be."""
        links = self.weights[self.wiring.source >= 0]
        return int(np.count_nonzero(links)), len(links)

    def predict(self, data: str | os.PathLike[str], **reading: Any) -> np.ndarray:
        """A label or a number for each row of a file. `reading` takes `header`, `separator` and so on."""
        from islands.neural.matching import load_for
        from islands.tables.reading import Reading

        return self.labels(self.answers(load_for(self, data, parts.construct(Reading, reading)).inputs))

    def answers(self, columns: list[Column]) -> np.ndarray:
        """For each row, the classes' probabilities, or the one predicted number."""
        sizes, n = self.wiring.sizes, len(columns[0].values)
        step, room = max(WIDTH, PIECE // int(sizes[0])), scratch(sizes.sum())
        scores = np.empty((n, sizes[-1]))
        for start in range(0, n, step):
            piece = [column.take(slice(start, start + step)) for column in columns]
            blocks = blocks_of(scaling.encode(self.inputs, piece))
            out = np.empty((len(blocks), sizes[-1], WIDTH), np.float32)
            passes(self.model.fuzzy).outputs(sizes, blocks, self.weights, room, out)
            scores[start : start + step] = out.transpose(0, 2, 1).reshape(-1, sizes[-1])[: len(piece[0].values)]
        if isinstance(self.label, Numbers):
            return scores * self.label.scale + self.label.centre
        shares = np.exp(scores - scores.max(axis=1, keepdims=True))
        return shares / shares.sum(axis=1, keepdims=True)

    def labels(self, answers: np.ndarray) -> np.ndarray:
        return answers[:, 0] if self.classes is None else np.array(self.classes, object)[answers.argmax(axis=1)]

    def save(self, path: str | os.PathLike[str]) -> None:
        stored = {
            "format": FORMAT,
            "model": parts.describe(self.model),
            "inputs": [dataclasses.asdict(each) for each in self.inputs],
            "label": dataclasses.asdict(self.label),
            "origin": self.origin._asdict(),
            "weights": self.weights.tolist(),
        }
        write_json(Path(path), stored)


def load(path: str | os.PathLike[str]) -> Network:
    """The model in this file, or in this folder of `islands train`. No code is run from it."""
    file = Path(path) / FILE if os.path.isdir(path) else Path(path)
    stored = read_json(file)
    if isinstance(stored.get("format"), int) and stored["format"] > FORMAT and "weights" in stored:
        raise InputError(f"{file} has format {stored['format']}, from a later release: this one reads up to {FORMAT}")
    try:
        if ":" in str(stored["model"]["name"]):  # That would name a Python file.
            raise ValueError("its kind of network is unknown")
        names, has_header, positions = (stored["origin"][name] for name in Origin._fields)
        network = Network(
            model_from(stored["model"]),
            [scaling.restore(each) for each in stored["inputs"]],
            scaling.restore(stored["label"]),
            np.array(stored["weights"], np.float32),
            Origin([str(name) for name in names], bool(has_header), [range(len(names)).index(at) for at in positions]),
        )
        shape = network.wiring.owner.shape
        whole = network.inputs and network.label.width and len(positions) == len(network.inputs) + 1
        if not whole or network.weights.shape != shape or not np.isfinite(network.weights).all():
            raise ValueError("its weights do not fit its columns")
    except (KeyError, TypeError, ValueError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{file} is not a model that `islands train` saved: {cause}") from None
    return network
