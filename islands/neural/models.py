"""The three kinds of network, and how each one's weights are wired for a given table."""

import itertools
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from islands.config import parts
from islands.errors import InputError, check_count, check_number, check_switch

MOST_WEIGHTS = 100_000


class Wiring(NamedTuple):
    """A network's shape, and facts about each of its weights. Units are numbered from the first input up."""

    sizes: np.ndarray
    source: np.ndarray
    """The unit that a connection reads. It is -1 for a weight that is no connection, such as a bias."""
    owner: np.ndarray
    """The unit that the weight feeds."""
    low: np.ndarray
    high: np.ndarray
    """Where evolution looks for it. With low == high it is not trained."""


@dataclass(frozen=True)
class Perceptron:
    """Layers of tanh units. Evolution looks for weights from -limit to limit."""

    hidden: tuple[int, ...] = (10,)
    limit: float = 4.0

    fuzzy = False

    def __post_init__(self) -> None:
        hidden = self.hidden if isinstance(self.hidden, list | tuple | np.ndarray) else [self.hidden]
        object.__setattr__(self, "hidden", tuple(check_count("each size in hidden", size) for size in hidden))
        check_number("limit", self.limit, 1e-3, 1e3)

    def wire(self, low: np.ndarray, high: np.ndarray, n_outputs: int) -> Wiring:
        """`low` and `high` are the inputs' ranges."""
        return _layered([len(low), *self.hidden, n_outputs], self.limit, bias=True)


@dataclass(frozen=True)
class Matrix:
    """One weight for each input and output, with no hidden layer.

    The paper's weights lie in [0, 1] and have no bias. That is Matrix(bias=False, limit=0.5), since adding the same
    number to every weight leaves a softmax as it was.
    """

    bias: bool = True
    limit: float = 4.0

    fuzzy = False

    def __post_init__(self) -> None:
        check_switch("bias", self.bias)
        check_number("limit", self.limit, 1e-3, 1e3)

    def wire(self, low: np.ndarray, high: np.ndarray, n_outputs: int) -> Wiring:
        return _layered([len(low), n_outputs], self.limit, self.bias)


@dataclass(frozen=True)
class WangMendel:
    """Fuzzy rules with Gaussian memberships, product firing and a weighted mean of conclusions within +-limit."""

    rules: int = 10
    limit: float = 8.0

    fuzzy = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "rules", check_count("rules", self.rules))
        check_number("limit", self.limit, 1e-3, 1e3)

    def wire(self, low: np.ndarray, high: np.ndarray, n_outputs: int) -> Wiring:
        n, rules = len(low), self.rules
        _check_size(rules * (2 * n + n_outputs))
        inputs, rule = np.divmod(np.arange(n * rules), rules)
        concluding = np.repeat(np.arange(rules), n_outputs)
        sharpest, limits = np.full(n * rules, 4 / np.sqrt(n)), np.full(len(concluding), self.limit)
        return Wiring(  # A sharpness stays above 0, where it would have no gradient to leave by.
            np.array([n, rules, n_outputs]),
            source=np.concatenate([np.full(n * rules, -1), inputs, np.full(len(concluding), -1)]),
            owner=n + np.concatenate([rule, rule, concluding]),
            low=np.concatenate([low.clip(-3, 3)[inputs], sharpest / 100, -limits]),
            high=np.concatenate([high.clip(-3, 3)[inputs], sharpest, limits]),
        )


Model = Perceptron | Matrix | WangMendel
MODELS: dict[str, type[Model]] = {"perceptron": Perceptron, "matrix": Matrix, "wang-mendel": WangMendel}


def model_from(spec: Any, hidden: Any = None) -> Model:
    """`spec` is a model, or names one as "wang-mendel(rules=5)" does. `hidden` sets a perceptron's layers."""
    if isinstance(spec, str | dict):
        name, options = parts.parse(spec)
        spelt = next((known for known, kind in MODELS.items() if name.lower() == kind.__name__.lower()), name)
        spec = parts.build("model", {"name": spelt} | options, MODELS)
    if not isinstance(spec, Model):
        raise InputError(f"model must be one of {', '.join(MODELS)}, not {spec!r}")
    if hidden is not None and not isinstance(spec, Perceptron):
        raise InputError(f"hidden is for the perceptron, and {type(spec).__name__} has no hidden layers")
    return spec if hidden is None else Perceptron(hidden, spec.limit)


def _layered(sizes: list[int], limit: float, bias: bool) -> Wiring:
    _check_size(sum((n + 1) * m for n, m in itertools.pairwise(sizes)))
    sources, owners, below = [], [], 0
    for n, m in itertools.pairwise(sizes):
        row, column = np.divmod(np.arange((n + 1) * m), m)
        sources.append(np.where(row < n, below + row, -1))
        owners.append(below + n + column)
        below += n
    source = np.concatenate(sources)
    high = np.where((source >= 0) | bias, float(limit), 0.0)
    return Wiring(np.array(sizes), source, np.concatenate(owners), -high, high)


def _check_size(n_weights: int) -> None:
    if n_weights > MOST_WEIGHTS:
        raise InputError(f"this network would have {n_weights:,} weights, but the limit is {MOST_WEIGHTS:,}")
