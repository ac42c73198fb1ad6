"""The trainer as scikit-learn estimators."""

from typing import Any, Self

import numpy as np

try:
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
    from sklearn.utils import check_random_state
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError("the estimators need scikit-learn 1.6 or later: install islands[sklearn]") from error

from islands.errors import InputError
from islands.neural.fitting import Trainer
from islands.neural.models import Perceptron, model_from
from islands.tables.columns import Column, Examples, Origin

_NUMBERS = {"dtype": np.float64, "ensure_all_finite": "allow-nan"}


class _Evolved(BaseEstimator):
    def __init__(
        self,
        hidden: Any = (10,),
        *,
        model: Any = "perceptron",
        algorithm: Any = "hgapso",
        genes: str = "connection",
        switches: bool = False,
        polish: bool | None = None,
        decay: float | None = None,
        max_evals: int | None = None,
        n_islands: int | None = None,
        population: int | None = None,
        topology: Any = None,
        migration: Any = None,
        max_time: float | None = None,
        workers: int = 0,
        address: str | None = None,
        random_state: Any = None,
    ) -> None:
        for name, value in list(locals().items())[1:]:
            setattr(self, name, value)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _fit(self, X: np.ndarray, label: Column) -> Self:
        options = self.get_params(deep=False)
        seed = int(check_random_state(options.pop("random_state")).randint(2**31))
        if not isinstance(model_from(options["model"]), Perceptron) or np.array_equal(options["hidden"], [10]):
            del options["hidden"]  # The default must not override a model that states its own layers.
        inputs = self._columns(X)
        origin = Origin(
            [column.name for column in (*inputs, label)],
            hasattr(self, "feature_names_in_"),
            list(range(len(inputs) + 1)),
        )
        fit = Trainer.of(options | {"progress": False}).fit(Examples(inputs, label, origin), seed)
        self.network_, self.loss_, self.decay_, self.n_evals_ = fit.network, fit.loss, fit.decay, fit.nfev
        return self

    def _columns(self, X: np.ndarray) -> list[Column]:
        names = getattr(self, "feature_names_in_", range(X.shape[1]))
        return [Column(str(name), values) for name, values in zip(names, X.T, strict=True)]

    def _answers(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.network_.answers(self._columns(validate_data(self, X, reset=False, **_NUMBERS)))


class EvolvedClassifier(ClassifierMixin, _Evolved):
    """A network trained by evolution and a gradient polish. It scales its inputs itself, and accepts NaN in them.

    The parameters are those of `islands train`. After `fit` it has `classes_`, `network_`, `loss_`, `decay_` and
    `n_evals_`.
    """

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, **_NUMBERS)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("y has only one class, so there is nothing to learn")
        return self._fit(X, Column("label", codes, [str(name) for name in self.classes_]))

    def predict_proba(self, X: Any) -> np.ndarray:
        return self._answers(X)

    def predict(self, X: Any) -> np.ndarray:
        best = self._answers(X).argmax(axis=1)
        return self.classes_[best]


class EvolvedRegressor(RegressorMixin, _Evolved):
    """As `EvolvedClassifier`, for one number a row, which it scales itself too."""

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, y_numeric=True, **_NUMBERS)
        return self._fit(X, Column("label", y.astype(float)))

    def predict(self, X: Any) -> np.ndarray:
        return self._answers(X)[:, 0]
