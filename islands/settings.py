"""Every setting of a run, defined once for Python, flags and TOML."""

import dataclasses
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypedDict

from islands.config import parts
from islands.errors import InputError, check_count, check_name, check_number, check_path, check_seed, check_switch

LIMITS = ("max_evals", "max_generations", "max_time", "target", "patience")
OF_THE_PROBLEM = ("args", "x0", "batch", "constraints", "check_first", "objectives", "known", "setup")
"""The settings that describe a problem. Training a network makes its own problem, and so takes none of them."""
IN_SCIPY = {
    "vectorized": "batch=True, which passes one candidate a row",
    "maxiter": "max_evals, or max_generations",
    "maxfun": "max_evals",
    "popsize": "population, the members of one island",
    "rng": "seed",
    "tol": "target or patience to stop early",
    "disp": "progress",
    "integrality": "islands.Integer(low, high) among the bounds",
}


def _setting(default: Any, kind: str, help: str, least: int = 1) -> Any:
    """`kind` says how a value is checked, and how a flag is read. "code" is a callable or `file.py:name`."""
    return dataclasses.field(default=default, metadata={"kind": kind, "help": help, "least": least})


@dataclass(frozen=True)
class Settings:
    args: Any = _setting((), "data", "further arguments of the objective: fun(x, *args)")
    x0: Any = _setting(None, "data", "a starting point, or a list of them")
    batch: bool = _setting(False, "switch", "the objective takes a matrix, one candidate a row, and returns a vector")
    constraints: Any = _setting((), "codes", "functions g(x) <= 0, Equality, or SciPy constraints")
    check_first: bool = _setting(False, "switch", "constraints are cheap: never call the objective where they fail")
    objectives: Any = _setting(None, "data", "several objectives: their number, names, or {name: 'min' or 'max'}")
    known: Any = _setting(None, "table", "results already paid for: a run's folder or result, a file, or a data frame")
    noisy: bool | None = _setting(None, "switch", "whether values vary between calls; left out, the run finds out")
    parallel: int | None = _setting(None, "count", "plan for this many evaluations at once")
    repeatable: bool = _setting(True, "switch", "if not, follow the workers that there are, and never wait for a call")
    algorithm: Any = _setting("hgapso", "parts", "a preset, one recipe for all islands, or a recipe an island")
    n_islands: int | None = _setting(None, "count", "how many islands; left out, it suits the problem and budget")
    population: int | None = _setting(None, "count", "members an island; left out, it suits the problem and budget")
    topology: Any = _setting("ring", "part", "the graph that migrants follow")
    migration: Any = _setting(None, "part", "when, who and how many migrate: Migration(interval=20, size=1, ...)")
    exchange: bool | None = _setting(None, "switch", "whether swarms enhance the GA islands' elites")
    max_evals: int | None = _setting(None, "count", "the most evaluations; with no limit given, 10,000 a variable")
    max_generations: int | None = _setting(None, "count", "the most generations an island, the first included")
    max_time: float | None = _setting(None, "seconds", "the most seconds, start-up included")
    target: float | None = _setting(None, "number", "stop once a feasible value is this good")
    patience: int | None = _setting(None, "count", "stop after this many epochs with no better best")
    seed: int | None = _setting(None, "count", "replays a run; left out, one is drawn", least=0)
    workers: int = _setting(0, "count", "0 runs in this process, N on N Ray workers, -1 on every CPU", least=-1)
    address: str | None = _setting(None, "text", "the Ray cluster to join, as host:port or 'auto'")
    resources: Any = _setting(None, "data", "what each worker holds, such as {'CPU': 2, 'GPU': 1}")
    timeout: float | None = _setting(None, "seconds", "seconds that a call may take before it is killed")
    on_error: str = _setting("raise", "text", "'raise' a failed call's error, or 'skip' it and record it")
    retries: int = _setting(0, "count", "further tries after a failed call", least=0)
    setup: Any = _setting(None, "code", "called once in each evaluating process, outside the timeout")
    callback: Any = _setting(None, "code", "called each epoch with the result so far; True stops the run")
    progress: bool | None = _setting(None, "switch", "show progress; left out, only on a terminal or in a notebook")
    out: Any = _setting(None, "path", "the folder for the record and checkpoints")
    resume: bool = _setting(False, "switch", "go on from the run in the out folder, if there is one")
    keep_evaluations: bool | None = _setting(
        None, "switch", "keep every evaluation; left out, a costly run with out does"
    )
    allow_changed: bool = _setting(False, "switch", "resume even if the objective, its args or a constraint changed")

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> "Settings":
        for name in given:
            if name in IN_SCIPY:
                raise InputError(f"unknown setting {name!r}: use {IN_SCIPY[name]}")
            check_name("setting", name, FIELDS)
        return cls(**{name: _checked(FIELDS[name], value) for name, value in given.items()})

    def __post_init__(self) -> None:
        check_name("on_error", self.on_error, ["raise", "skip"])
        if not isinstance(self.args, tuple):
            object.__setattr__(self, "args", tuple(self.args) if isinstance(self.args, list) else (self.args,))
        if not isinstance(self.constraints, list | tuple):
            object.__setattr__(self, "constraints", [self.constraints])
        if self.resume and self.out is None:
            raise InputError("resume needs out, the folder to go on from")
        if self.resources is not None:
            if not isinstance(self.resources, Mapping):
                raise InputError(f"resources must be a dict such as {{'GPU': 1}}, not {self.resources!r}")
            for name, amount in self.resources.items():
                check_number(f"resources[{name!r}]", amount, 0)

    @property
    def on_ray(self) -> bool:
        return bool(self.workers or self.address or self.timeout or self.resources)

    @property
    def worker_count(self) -> int:
        """How many workers evaluate, or -1 for as many as fit."""
        return self.workers or (-1 if self.address or self.resources else 1)

    def code(self, name: str) -> Callable[..., Any] | None:
        """The callable in that setting, loaded if it was given by name."""
        value = getattr(self, name)
        if isinstance(value, str) and not callable(value := parts.load(value)):
            raise InputError(f"{name} must be a function, not {value!r}")
        return value


class Keywords(TypedDict, total=False):
    """The settings but `args`, as type checkers and editors see them. Counts may be whole floats, such as 1e5."""

    x0: Any
    batch: bool
    constraints: Any
    check_first: bool
    objectives: int | Sequence[str] | Mapping[str, str] | None
    known: Any
    noisy: bool | None
    parallel: int | None
    repeatable: bool
    algorithm: Any
    n_islands: int | None
    population: int | None
    topology: Any
    migration: Any
    exchange: bool | None
    max_evals: float | None
    max_generations: float | None
    max_time: float | None
    target: float | None
    patience: int | None
    seed: int | None
    workers: int
    address: str | None
    resources: Mapping[str, float] | None
    timeout: float | None
    on_error: Literal["raise", "skip"]
    retries: int
    setup: Callable[[], object] | str | None
    callback: Callable[..., object] | str | None
    progress: bool | None
    out: str | os.PathLike[str] | None
    resume: bool
    keep_evaluations: bool | None
    allow_changed: bool


FIELDS = {field.name: field for field in dataclasses.fields(Settings)}


def _checked(field: "dataclasses.Field[Any]", value: Any) -> Any:
    name = field.name
    if value is None:
        return field.default
    match field.metadata["kind"]:
        case "count" if name == "seed":
            return check_seed(name, value)
        case "count":
            return check_count(name, value, field.metadata["least"])
        case "number":
            return check_number(name, value)
        case "seconds" if check_number(name, value) <= 0:
            raise InputError(f"{name} must be more than 0 seconds, not {value!r}")
        case "seconds" if type(value) is not int:  # NumPy's numbers cannot be written to run.json.
            return float(value)
        case "switch":
            return check_switch(name, value)
        case "text" if not isinstance(value, str):
            raise InputError(f"{name} must be text, not {value!r}")
        case "path":
            check_path(name, value)
        case "code" if not (callable(value) or isinstance(value, str)):
            raise InputError(f"{name} must be a function, not {value!r}")
    return value
