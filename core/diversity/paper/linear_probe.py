"""The paper's supervised baseline: a linear probe on embeddings. Runs in the vision runtime."""

from __future__ import annotations

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ...progress import SILENT, Progress
from ..vectors import blockwise, canonical_order, sample_of

FOLDS = 3
MOST_EXAMPLES = 10_000


def linear_probe(
    vectors: np.ndarray, xy: np.ndarray, true: np.ndarray, progress: Progress = SILENT
) -> np.ndarray:
    """Each tree's taxon by a logistic regression that was not trained on it. -1 is unknown."""
    order = canonical_order(vectors, xy)
    predicted = np.zeros(len(true), int)
    for fold in progress.each(range(min(FOLDS, len(order)))):
        tested = order[fold::FOLDS]
        others = np.delete(order, slice(fold, None, FOLDS))
        examples = sample_of(others[true[others] >= 0], MOST_EXAMPLES)
        predicted[tested] = _predict(vectors, true, examples, tested)
    return predicted


def _predict(
    vectors: np.ndarray, true: np.ndarray, examples: np.ndarray, tested: np.ndarray
) -> np.ndarray:
    if len(np.unique(true[examples])) < 2:
        return np.full(len(tested), true[examples].max(initial=0))
    model = make_pipeline(StandardScaler(), LogisticRegression(C=0.1))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # stopping early only regularises
        model.fit(vectors[examples], true[examples])
    return blockwise(lambda block: model.predict(vectors[tested[block]]), len(tested))
