"""The estimators, by scikit-learn's own checks and in its tools."""

import numpy as np
import pytest
from sklearn.datasets import load_wine, make_friedman1
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from islands.neural import EvolvedClassifier, EvolvedRegressor, load


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("kind", [EvolvedClassifier, EvolvedRegressor])
def test_scikit_learns_checks_pass(kind):
    check_estimator(kind(max_evals=200, decay=0.3))


def test_a_grid_search_over_a_pipeline():
    pipeline = make_pipeline(StandardScaler(), PCA(5), EvolvedClassifier(max_evals=300, random_state=0))
    grid = {"evolvedclassifier__hidden": [(3,), (4, 4)], "evolvedclassifier__decay": [0.3, 1e4]}
    search = GridSearchCV(pipeline, grid, cv=3).fit(*load_wine(return_X_y=True))
    assert search.best_params_["evolvedclassifier__decay"] == 0.3
    assert search.best_score_ > 0.9


def test_the_decay_follows_the_noise():
    X, y = make_friedman1(300, 5, random_state=0)
    clean, noisy = (
        EvolvedRegressor(max_evals=300, random_state=0).fit(X, y + size * np.random.default_rng(0).normal(size=300))
        for size in (0, 10)
    )
    assert clean.decay_ <= 0.03 and noisy.decay_ >= 1
    assert cross_val_score(clean, X, y, cv=2).mean() > 0.95


def test_an_estimators_network_can_be_saved_for_files(tmp_path):
    X, y = load_wine(return_X_y=True, as_frame=True)
    fitted = EvolvedClassifier(max_evals=300, decay=1, random_state=0).fit(X, y)
    fitted.network_.save(tmp_path / "model.json")
    X.iloc[:, ::-1].to_csv(tmp_path / "wine.csv")
    assert load(tmp_path / "model.json").predict(tmp_path / "wine.csv").tolist() == list(map(str, fitted.predict(X)))


@pytest.mark.parametrize("polish", [True, False])
def test_four_rows_are_enough_for_exclusive_or(polish):
    X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], ["same", "differ", "differ", "same"]
    assert EvolvedClassifier(4, polish=polish, max_evals=3000, random_state=0).fit(X, y).predict(X).tolist() == y


def test_a_large_table_is_sampled_at_first_but_polished_whole(monkeypatch):
    monkeypatch.setattr("islands.neural.fitting.SAMPLE", 50)
    X = np.random.default_rng(0).normal(size=(1000, 3))
    y = X[:, 0] + np.random.default_rng(1).normal(size=1000)
    fitted = EvolvedRegressor(model="matrix", decay=0, max_evals=200, random_state=0).fit(X, y)
    design = np.column_stack([X, np.ones(1000)])
    np.testing.assert_allclose(fitted.predict(X), design @ np.linalg.lstsq(design, y)[0], atol=0.005)
