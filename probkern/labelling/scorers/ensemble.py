"""The default scorer: a weighted geometric mean of several models, each fitted on every fold."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from ..._run.blocks import map_blocks, spans
from ..._run.progress import progress
from ..._run.types import TableLike
from ...columns.encoders import CategoryEncoder, Encoder
from ...learners.cross_fitted.folds import CrossFitted, Training
from ...learners.cross_fitted.forest import fit_forests
from ...learners.cross_fitted.linear import fit_logistic, fit_naive_bayes
from ...learners.cross_fitted.principal_axes import principal_axes
from ...learners.cross_fitted.processes import Processes, fit_processes
from ...learners.cross_fitted.propagation import fit_propagation

FLOOR = 1e-3  # no one member can veto a class
MOST_FOR_WEIGHTS = 4_000

Member = CrossFitted | Processes


class Ensemble(NamedTuple):
    members: list[Member]
    weights: np.ndarray

    def probabilities(self, X: TableLike, folds: np.ndarray) -> np.ndarray:
        """From the models of each row's fold, or from all labelled rows where `folds` is −1."""
        logs = _logs(self.members, np.asarray(X), folds)
        return special.softmax(np.tensordot(self.weights, logs, 1), axis=1)


def _logs(members: list[Member], X: np.ndarray, folds: np.ndarray) -> np.ndarray:
    own = np.flatnonzero(folds >= 0)
    logs = []
    for member in members:
        if isinstance(member, Processes):
            logs.append(np.log(member.probabilities(X, folds) + FLOOR))
            continue
        each = np.log(member.probabilities(X) + FLOOR)
        logs.append(each.mean(axis=0))
        logs[-1][own] = each[folds[own], own]
    return np.array(logs)


def fit_ensemble(data: Training, encoders: Sequence[Encoder]) -> Ensemble:
    widths = [encoder.width for encoder in encoders]
    is_indicator = np.repeat([isinstance(e, CategoryEncoder) for e in encoders], widths)
    # The indicators of one category stand or fall together; every other feature stands alone.
    starts_group = np.repeat([not isinstance(e, CategoryEncoder) for e in encoders], widths)
    starts_group[np.cumsum([0, *widths[:-1]])] = True
    space = principal_axes(data)
    steps: list[Callable[[], Sequence[Member]]] = [
        lambda: [fit_forests(data)],
        lambda: [fit_logistic(data, np.cumsum(starts_group) - 1)],
        lambda: fit_processes(data, widths, space),
        lambda: [fit_propagation(data, space)],
    ]
    if is_indicator.any():
        steps.append(lambda: [fit_naive_bayes(data, is_indicator)])
    members = [member for step in progress(steps, "Fitting") for member in step()]
    n = min(data.labels.size, MOST_FOR_WEIGHTS)
    logs = map_blocks(lambda s: _logs(members, data.features[s], data.folds[s]), spans(n, 256))
    return Ensemble(members, weigh(np.concatenate(logs, axis=1), data.indicators(np.arange(n))))


def weigh(logs: np.ndarray, Y: np.ndarray) -> np.ndarray:
    """Fit the held-out log loss, with the weights drawn towards each other."""

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        log_p = special.log_softmax(np.tensordot(weights, logs, 1), axis=1)
        apart = weights - weights.mean()
        slope = np.tensordot(logs, np.exp(log_p) - Y, 2)
        return 3 * apart @ apart - np.vdot(log_p, Y), slope + 6 * apart

    start = np.full(len(logs), 1 / len(logs))
    return optimize.minimize(loss, start, jac=True, bounds=[(0.01, 1.5)] * len(logs)).x
