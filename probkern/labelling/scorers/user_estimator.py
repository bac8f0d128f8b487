"""Score with the user's own estimator."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
from scipy import special
from sklearn.base import BaseEstimator, clone
from sklearn.utils import _safe_indexing as rows_of  # public, despite its name

from ..._run.progress import progress
from ..._run.types import TableLike


class UserEstimators(NamedTuple):
    """A copy of the estimator for each fold."""

    models: list[BaseEstimator]
    classes: np.ndarray

    def probabilities(self, X: TableLike, folds: np.ndarray) -> np.ndarray:
        """From the mean of the folds' models; from one fold's alone where `folds` is not −1."""
        each = np.array([self._of(model, X) for model in self.models])
        own = np.flatnonzero(folds >= 0)
        mean = each.mean(axis=0)
        mean[own] = each[folds[own], own]
        return mean

    def _of(self, model: BaseEstimator, X: TableLike) -> np.ndarray:
        if hasattr(model, "predict_proba"):
            p = model.predict_proba(X)
        else:
            z = model.decision_function(X)
            p = special.softmax(np.c_[np.zeros(len(z)), z] if z.ndim == 1 else z, axis=1)
        if not np.isfinite(p).all():
            raise ValueError(f"The estimator {model!r} gave a score that is NaN or infinite.")
        index = {label: i for i, label in enumerate(self.classes.tolist())}
        full = np.zeros((len(p), self.classes.size))
        for label, column in zip(np.asarray(model.classes_).tolist(), p.T, strict=True):
            if label in index:  # a frozen estimator may know classes that the labels lack
                full[:, index[label]] = column
        return full


def check_estimator(estimator: object) -> None:
    scores = hasattr(estimator, "predict_proba") or hasattr(estimator, "decision_function")
    if isinstance(estimator, type) or not (hasattr(estimator, "fit") and scores):
        raise TypeError(
            f"estimator must be a classifier with predict_proba or decision_function, got {estimator!r}."
        )


def takes_raw(
    estimator: BaseEstimator, X: TableLike, rows: np.ndarray, y: np.ndarray, others: list[TableLike]
) -> bool:
    """Whether the estimator works on the rows as the user gave them."""
    if isinstance(X, dict):
        return False
    with suppress(ValueError, TypeError):
        trial = UserEstimators([clone(estimator).fit(rows_of(X, rows), y)], np.unique(y))
        for part in others:
            head = rows_of(part, np.arange(min(len(part), 10_000)))
            trial.probabilities(head, np.empty(0, int))
        return True
    return False


def fit_user_estimators(
    estimator: BaseEstimator,
    X: TableLike,
    labels: np.ndarray,
    folds: np.ndarray,
    classes: np.ndarray,
) -> UserEstimators:
    models = []
    for fold in progress(range(folds.max() + 1), "Fitting"):
        rows = np.flatnonzero(folds != fold)
        if np.ptp(labels[rows]) == 0:
            raise ValueError(
                "Your estimator needs two classes in every fold, but all distinct labelled rows "
                f"outside one fold are {classes.tolist()[labels[rows[0]]]!r}. Label more of the others."
            )
        models.append(clone(estimator).fit(rows_of(X, rows), classes[labels[rows]]))
    return UserEstimators(models, classes)
