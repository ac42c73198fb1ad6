"""Candidates as numbers that models and plots can use."""

import numpy as np

from islands.space.space import Space
from islands.space.variables import CATEGORY, POSITION


def feature_genes(space: Space) -> np.ndarray:
    """The gene behind each feature. A category has a feature a value, and any other gene has one."""
    return np.arange(space.dim).repeat(np.where(space.kinds == CATEGORY, space.width, 1).astype(np.int64))


def features(space: Space, genes: np.ndarray) -> np.ndarray:
    """Numbers from 0 to 1. Categories are one-hot. An inactive gene is 0.5 or, if it is a category, all zeros."""
    sources, genes = feature_genes(space), space.canonical(genes)
    is_category, active = space.kinds[sources] == CATEGORY, space.active(genes)[:, sources]
    hot = genes[:, sources] == np.arange(len(sources)) - sources.searchsorted(sources)
    margin = 0.5 * (space.discrete | (space.kinds == POSITION))
    shares = (genes - space.low - margin) / (space.width - 2 * margin)
    return np.where(is_category, hot & active, np.where(active, shares[:, sources], 0.5))
