"""Neural networks whose weights are the candidates. Each public name loads on first use."""

from importlib import import_module
from typing import Any

_HOMES = {
    "descent": ["Backprop"],
    "estimators": ["EvolvedClassifier", "EvolvedRegressor"],
    "models": ["Matrix", "Perceptron", "WangMendel"],
    "network": ["Network", "load"],
    "problem": ["TrainingProblem"],
    "training": ["Training", "train", "training_problem"],
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names}

__all__ = sorted(_HOME_OF)


def __getattr__(name: str) -> Any:
    if name not in _HOME_OF:
        raise AttributeError(f"module 'islands.neural' has no attribute {name!r}")
    return getattr(import_module(f"islands.neural.{_HOME_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
