"""Training one network: evolution through `islands.minimize` and then a polish, or back-propagation alone."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from islands.algorithms.catalogue import RECIPES, recipe_from
from islands.algorithms.presets import PRESETS, is_preset
from islands.api import minimize
from islands.config import parts
from islands.errors import InputError, RunError, check_name, check_number, check_switch
from islands.neural import decay as decays
from islands.neural import scaling
from islands.neural.descent import Backprop, polish, polish_evolved
from islands.neural.encoding import ENCODINGS
from islands.neural.models import model_from
from islands.neural.network import Network
from islands.neural.problem import TrainingProblem
from islands.record.result import Result
from islands.settings import FIELDS, OF_THE_PROBLEM, Settings
from islands.tables.columns import Examples

SAMPLE = 20_000  # Rows that are enough to find a basin. Only the last polish needs them all.
WORK = 20_000_000_000  # Evaluations times rows times weights: about half a second.


class Fit(NamedTuple):
    network: Network
    loss: float
    decay: float
    nfev: int
    """Networks that evolution scored."""
    gradients: int
    """Passes of back-propagation over the rows."""
    search: Result | None


@dataclass(frozen=True)
class Trainer:
    """What to train, and how. `search` holds settings of `minimize`."""

    model: Any = "perceptron"
    hidden: Any = None
    genes: str = "connection"
    switches: bool = False
    polish: bool | None = None
    decay: float | None = None
    search: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> "Trainer":
        """From the options above and settings of `minimize`, side by side."""
        for name in given:
            check_name("option", name, KEYS)
        stated = {name: value for name, value in given.items() if value is not None}
        search = {name: stated.pop(name) for name in given if name in FIELDS and name in stated}
        return cls(**stated, search=search)

    def __post_init__(self) -> None:
        object.__setattr__(self, "model", model_from(self.model, self.hidden))
        check_name("genes", self.genes, ENCODINGS)
        check_switch("switches", self.switches)
        object.__setattr__(
            self, "polish", not self.backprop if self.polish is None else check_switch("polish", self.polish)
        )
        if self.decay is not None:
            check_number("decay", self.decay, 0)
        Settings.of(self.search)
        if isinstance(name := self.search.get("algorithm"), str) and name.isidentifier():
            check_name("algorithm", name, [*PRESETS, *RECIPES, "backprop"])
        if self.backprop:
            unused = [name for name in self.search if name not in ("algorithm", "seed", "progress", "workers")]
            for name in unused + ["switches"] * self.switches:
                raise InputError(f"{name} is for evolution: backprop takes 'backprop(rate=, momentum=, epochs=)'")

    @property
    def backprop(self) -> Backprop | None:
        return backprop_from(self.search.get("algorithm"))

    def problem(self, examples: Examples) -> TrainingProblem:
        """The objective on all these rows, with no decay chosen by trial."""
        return self._prepare(examples)[0]

    def fit(self, examples: Examples, seed: int, **settings: Any) -> Fit:
        """`settings` go to `minimize`, over `search`. After Ctrl-C it raises KeyboardInterrupt."""
        random = np.random.default_rng(seed)
        problem, inputs, label = self._prepare(examples.take(random.permutation(examples.n_rows)))
        whole, gradients, result = problem, 0, None
        if self.polish and whole.n_rows > SAMPLE:
            problem = whole.on(np.arange(whole.n_rows) < SAMPLE, whole.decay)
        if self.decay is None and self.polish:
            problem.decay, gradients = decays.by_trial(problem, random)
            whole.decay = problem.decay

        if backprop := self.backprop:
            weights, free = backprop.train(problem, random), problem.wiring.low < problem.wiring.high
            gradients += backprop.epochs
        else:
            result = self._evolve(problem, {**self.search, **settings, "seed": seed})
            weights, free = problem.encoding.weights(result.x[None])[0], problem.encoding.in_use(result.x)
        if self.polish:
            weights, taken = polish_evolved(problem, weights, free)
            gradients += taken
        if problem is not whole:
            weights, taken = polish(whole, weights, free)
            gradients += taken
        network = Network(self.model, inputs, label, weights.astype(np.float32), examples.origin)
        loss = float(whole.losses(weights[None])[0])
        return Fit(network, loss, problem.decay, result.nfev if result else 0, gradients, result)

    def _prepare(self, examples: Examples) -> tuple[TrainingProblem, list[scaling.Scaling], scaling.Scaling]:
        inputs, label = [scaling.learn(column) for column in examples.inputs], scaling.learn(examples.label, False)
        if not sum(each.width for each in inputs):
            raise InputError("the training rows' inputs are all empty")
        problem = TrainingProblem(
            scaling.encode(inputs, examples.inputs),
            scaling.encode([label], [examples.label]),
            examples.label.words is not None,
            self.model,
            self.genes,
            self.switches,
            decays.usual(examples.n_rows) if self.decay is None else self.decay,
        )
        return problem, inputs, label

    def _evolve(self, problem: TrainingProblem, settings: dict[str, Any]) -> Result:
        if not settings.keys() & {"max_evals", "max_generations", "max_time"}:
            settings["max_evals"] = self._budget(problem)
        if self.genes == "node" and "algorithm" in settings:
            settings["algorithm"] = _grouped(settings["algorithm"], problem.encoding.groups.tolist())
        result = minimize(problem, problem.bounds, batch=True, **settings)
        if result.stop == "interrupted":
            raise KeyboardInterrupt
        if not np.isfinite(result.fun):
            raise RunError(f"training found no network: {result.message}")
        return result

    def _budget(self, problem: TrainingProblem) -> int:
        """Before a polish, evolution has only to find a good basin, and a costly network is given less."""
        if self.polish:
            return min(max(WORK // (problem.n_rows * len(problem.wiring.owner)), 1_000), 10_000)
        return min(max(400 * len(problem.encoding.low), 50_000), 400_000)


OPTIONS = [each.name for each in dataclasses.fields(Trainer) if each.name != "search"]
KEYS = [*OPTIONS, *(name for name in FIELDS if name not in OF_THE_PROBLEM)]


def backprop_from(algorithm: Any) -> Backprop | None:
    """Back-propagation, if that is what `algorithm` names."""
    if isinstance(algorithm, str | dict) and (spec := parts.parse(algorithm))[0].lower() == "backprop":
        return parts.construct(Backprop, spec[1])
    return algorithm if isinstance(algorithm, Backprop) else None


def _grouped(algorithm: Any, groups: list[int]) -> Any:
    """`algorithm` with each recipe that can do so keeping these runs of genes whole in crossover."""
    if isinstance(algorithm, list | tuple):
        return [_grouped(each, groups) for each in algorithm]
    if is_preset(algorithm):
        return algorithm
    recipe: Any = recipe_from(algorithm)
    return dataclasses.replace(recipe, groups=tuple(groups)) if hasattr(recipe, "groups") else recipe
