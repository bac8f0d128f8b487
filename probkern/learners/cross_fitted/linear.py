"""Linear classifiers: logistic regression, and naive Bayes refined on unlabelled rows."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from ..._run.blocks import map_blocks
from .folds import Training

_PRIOR_VARIANCE = 50.0  # of each logistic weight
_UNLABELLED_WEIGHT = 0.3


class Linear(NamedTuple):
    slopes: np.ndarray  # of shape (folds, features, classes)
    intercepts: np.ndarray

    def probabilities(self, X: np.ndarray) -> np.ndarray:
        return special.softmax(X.astype(float) @ self.slopes + self.intercepts[:, None], axis=2)


def _over_folds(one: Callable[[int], tuple], data: Training) -> Linear:
    found = map_blocks(one, range(data.n_folds), brief=data.features.size < 20_000)
    return Linear(*map(np.array, zip(*found, strict=True)))


def _relevance(X: np.ndarray, Y: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The share of each group's variance that the classes explain, beyond chance. X is centred."""
    sizes = Y.sum(axis=0)
    between = ((X.T @ Y) ** 2 / np.maximum(sizes, 1)).sum(axis=1)
    shares = np.bincount(groups, between) / (np.bincount(groups, (X * X).sum(axis=0)) + 1e-9)
    shares = np.maximum(shares - (np.count_nonzero(sizes) - 1) / len(X), 0)
    return (shares + 0.02 * shares.mean() + 1e-9)[groups]


def fit_logistic(data: Training, groups: np.ndarray) -> Linear:
    """Columns that say little on their own are penalised more. `groups` gives each feature's column."""

    def one(fold: int) -> tuple[np.ndarray, np.ndarray]:
        rows = data.outside(fold)
        X, Y = data.features[rows].astype(float), data.indicators(rows)
        mean = X.mean(axis=0)
        X -= mean
        scale = _relevance(X, Y, groups) ** 0.25
        scale /= np.sqrt((X * X).mean(axis=0) @ scale**2) + 1e-9
        X = np.c_[X * scale, np.ones(len(X))]

        def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
            z = X @ flat.reshape(-1, data.n_classes)
            z -= z.max(axis=1, keepdims=True)
            p = np.exp(z)
            total = p.sum(axis=1, keepdims=True)
            value = np.log(total).sum() - np.vdot(z, Y) + flat @ flat / (2 * _PRIOR_VARIANCE)
            gradient = (X.T @ (p / total - Y)).ravel() + flat / _PRIOR_VARIANCE
            return value / len(X), gradient / len(X)

        start = np.zeros(X.shape[1] * data.n_classes)
        options = {"maxiter": 100, "gtol": 3e-4}
        found = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options=options)
        W = found.x.reshape(-1, data.n_classes)
        slopes = scale[:, None] * W[:-1]
        return slopes, W[-1] - mean @ slopes

    return _over_folds(one, data)


def fit_naive_bayes(data: Training, indicators: np.ndarray) -> Linear:
    """Naive Bayes on the indicator features, with a few steps of EM (Nigam et al., 2000)."""
    X = data.features[:, indicators].astype(float)
    n = data.labels.size

    def one(fold: int) -> tuple[np.ndarray, np.ndarray]:
        rows = data.outside(fold)
        Y = data.indicators(rows)
        known = X[rows].T @ Y
        guessed = np.zeros((len(X) - n, data.n_classes))
        for _ in range(6):
            counts = known + X[n:].T @ guessed + 0.3
            slopes = np.log(counts / counts.sum(axis=0))
            prior = np.log(Y.sum(axis=0) + guessed.sum(axis=0) + 0.1)
            guessed = _UNLABELLED_WEIGHT * special.softmax(X[n:] @ slopes + prior, axis=1)
        full = np.zeros((indicators.size, data.n_classes))
        full[indicators] = slopes
        return full / 2, prior / 2  # naive Bayes is overconfident

    return _over_folds(one, data)
