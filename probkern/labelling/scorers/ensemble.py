"""The default ranker: a weighted geometric mean of five models, each fitted on every fold."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize, special

from ..._run.blocks import map_blocks, spans
from ..._run.progress import progress
from ...columns.column import Column
from ...columns.encoders import widths
from ...learners.cross_fitted.folds import Training
from ...learners.cross_fitted.forest import fit_forests
from ...learners.cross_fitted.linear import fit_logistic, fit_mixture
from ...learners.cross_fitted.propagation import fit_ridge, fit_spread, principal_axes

_FLOOR = 1e-3  # no one member can veto a class
_MOST_FOR_WEIGHTS = 4_000


class Ensemble(NamedTuple):
    members: list[Any]
    weights: np.ndarray

    def probabilities(self, X: np.ndarray, folds: np.ndarray) -> np.ndarray:
        """From the mean of the folds' models; from one fold's alone where `folds` is not −1."""
        return special.softmax(np.tensordot(self.weights, _logs(self.members, X, folds), 1), axis=1)


def _logs(members: list[Any], X: np.ndarray, folds: np.ndarray) -> np.ndarray:
    own, logs = np.flatnonzero(folds >= 0), []
    for member in members:
        each = np.log(member.probabilities(X) + _FLOOR)
        logs.append(each.mean(axis=0))
        logs[-1][own] = each[folds[own], own]
    return np.array(logs)


def fit_ensemble(data: Training, columns: list[Column]) -> Ensemble:
    sizes = widths(columns)
    kinds = np.repeat([column.kind for column in columns], sizes)
    # The indicators of one category stand or fall together; each word stands alone.
    fresh = np.r_[True, np.diff(np.repeat(range(len(columns)), sizes)) > 0] | (kinds != "category")
    space = principal_axes(data)
    steps: list[Callable[[], Any]] = [
        lambda: fit_forests(data),
        lambda: fit_logistic(data, np.cumsum(fresh) - 1),
        lambda: fit_ridge(data, space),
        lambda: fit_spread(data, space),
    ]
    if (kinds != "number").any():
        steps.append(lambda: fit_mixture(data, kinds != "number"))
    members = [step() for step in progress(steps, "Fitting")]
    n = min(data.labels.size, _MOST_FOR_WEIGHTS)
    logs = map_blocks(lambda s: _logs(members, data.features[s], data.folds[s]), spans(n, 256))
    return Ensemble(members, _weigh(np.concatenate(logs, axis=1), data.indicators(np.arange(n))))


def _weigh(logs: np.ndarray, Y: np.ndarray) -> np.ndarray:
    """Fit the held-out log loss, with the weights drawn towards each other."""

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        log_p = special.log_softmax(np.tensordot(weights, logs, 1), axis=1)
        apart = weights - weights.mean()
        slope = np.tensordot(logs, np.exp(log_p) - Y, 2)
        return 3 * apart @ apart - np.vdot(log_p, Y), slope + 6 * apart

    start = np.full(len(logs), 1 / len(logs))
    return optimize.minimize(loss, start, jac=True, bounds=[(0.01, 1.5)] * len(logs)).x
