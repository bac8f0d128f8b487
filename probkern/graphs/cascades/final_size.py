"""Predict log(1 + later adopters) by ridge regression, with a cross-conformal interval.

The interval is the estimate plus quantiles of the errors on held-out cascades. Each of those gives one
error for each length of prefix, and a question uses those nearest its own length and prediction.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import ridge_regression

from .history import History
from .observed import N_FOLDS, Cascades, Prefixes, evenly, spans_by_cost

N_ORDER_FEATURES = 14  # the features from times come after these
# The lengths of the prefixes that are learnt from.
_LENGTHS = np.unique(np.r_[1:10, np.rint(10 * 1.25 ** np.arange(90))])
_MOST_CASCADES = 1000  # in each fold
_ARCS_AT_ONCE = 2**21
_PENALTIES = np.array([3.0, 30.0, 300.0, 3000.0])


class FinalSize(NamedTuple):
    """How many will have adopted in the end, with those so far."""

    estimate: float
    lower: int
    upper: int


def usual_gap(cascades: Cascades) -> float:
    """The median time between adoptions. As the unit of time, it makes the user's own not matter."""
    gaps = np.zeros(0) if cascades.times is None else np.diff(cascades.times)
    return float(np.median(gaps[gaps > 0])) if (gaps > 0).any() else 1.0


def prefixes_to_learn(cascades: Cascades, ends: np.ndarray) -> np.ndarray:
    """Of these prefixes, each cascade's shortest and those of the usual lengths."""
    owners = cascades.owners[ends]
    chosen = np.isin(owners, evenly(np.unique(owners), _MOST_CASCADES))
    is_shortest = np.diff(owners, prepend=-1) > 0
    return ends[chosen & (is_shortest | np.isin(cascades.positions[ends] + 1, _LENGTHS))]


def features(history: History, cascades: Cascades, ends: np.ndarray, unit: float) -> np.ndarray:
    """A row for each prefix. A saved model's weights depend on these."""
    arcs_so_far = np.cumsum(np.r_[0, 1 + np.diff(history.network.starts)[cascades.nodes]])
    costs = arcs_so_far[ends + 1] - arcs_so_far[ends - cascades.positions[ends]]
    spans = spans_by_cost(costs, _ARCS_AT_ONCE)
    return np.concatenate([_features(history, cascades, ends[span], unit) for span in spans])


def _features(history: History, cascades: Cascades, ends: np.ndarray, unit: float) -> np.ndarray:
    prefixes = Prefixes(cascades, ends)
    nodes, evenly_weighted, recent = prefixes.nodes, prefixes.weighted(1.0), prefixes.weighted(0.7)
    adopted = prefixes.matrix(np.ones(nodes.size))

    def log_exposure(weights: np.ndarray) -> np.ndarray:
        """How much these adopters could pass on to those who have not adopted."""
        exposure = prefixes.matrix(weights) @ history.probabilities
        return np.log(0.1 + (exposure - exposure * adopted) @ history.influence)

    popularity = history.popularity[nodes]
    of_adopters = [
        np.log1p(popularity),
        *(growth[nodes] for growth in history.growth),
        np.log1p(np.diff(history.network.starts)[nodes]),
    ]
    columns = [
        np.log(prefixes.lengths),
        log_exposure(np.ones(nodes.size)),
        log_exposure(recent),
        log_exposure(0.9**prefixes.back),
        prefixes.sums(evenly_weighted * (popularity == 0)),
        prefixes.sums(recent * history.lateness[nodes]),
        *(prefixes.sums(w * values) for values in of_adopters for w in (evenly_weighted, recent)),
    ]
    if cascades.times is not None:
        times = cascades.times
        ages = (times[ends][prefixes.rows] - times[prefixes.adoptions]) / unit
        gaps = np.where(cascades.positions > 0, np.diff(times, prepend=0), 0) / unit
        duration = times[ends] / unit
        latest_half = (times[ends] - times[ends - prefixes.lengths // 2]) / unit
        columns += [
            np.log(duration + 1e-3),
            np.log1p(duration),
            np.log1p(gaps[ends]),
            np.log1p(latest_half),
            prefixes.sums(recent * np.log1p(gaps[prefixes.adoptions])),
            log_exposure(ages == 0),
            log_exposure(ages < 1.5),
        ]
    return np.column_stack(columns)


def _expanded(Z: np.ndarray) -> np.ndarray:
    """Each feature's effect may bend, and may change with the first: the prefix's length."""
    return np.hstack([Z, Z**2 / 2, Z[:, 1:] * Z[:, :1], np.ones((len(Z), 1))])


@dataclass(frozen=True, eq=False)
class SizeRegression:
    """The regression, and its errors on held-out cascades."""

    scaling: np.ndarray  # four rows: each feature's least, greatest, mean and deviation
    weights: np.ndarray
    # For each held-out prefix: its cascade, its length, its prediction, and the truth less that.
    owners: np.ndarray
    lengths: np.ndarray
    predictions: np.ndarray
    errors: np.ndarray

    def predict(self, row: np.ndarray, length: int, confidence: float) -> np.ndarray:
        """The estimate and the two ends. Beyond its range in training, a feature's effect is flat."""
        least, greatest, mean, deviation = self.scaling
        Z = (row[:, : mean.size].clip(least, greatest) - mean) / deviation
        centre = (_expanded(Z) @ self.weights).item()
        return centre + np.array([0, *self._margins(length, centre, confidence)])

    def _margins(self, length: int, centre: float, confidence: float) -> tuple[float, float]:
        """With too few held-out cascades, nothing is ruled out."""
        # A new error falls below the r-th least of m with chance r / (m + 1).
        tail = (1 - confidence) / 2 + 1e-12
        enough = math.ceil(1 / tail) - 1
        like = self._nearest(np.abs(np.log(self.lengths / length)), enough)
        if not like.any():
            return -math.inf, math.inf
        # Errors depend on the prediction too, so only the nearest third are kept, if that is many.
        wanted = max(np.unique(self.owners[like]).size // 3, 5 * enough + 4)
        distances = np.where(like, np.abs(self.predictions - centre), np.inf)
        nearer = self._nearest(distances, wanted)
        if nearer.any():
            like = nearer
        errors, n_cascades = np.sort(self.errors[like]), np.unique(self.owners[like]).size
        rank = max(1, math.floor((n_cascades + 1) * tail))
        beyond = (rank - 1) * errors.size // n_cascades
        return errors[beyond], errors[-1 - beyond]

    def _nearest(self, distances: np.ndarray, n_cascades: int) -> np.ndarray:
        """Which prefixes lie in the least radius that holds that many cascades; all False if none does."""
        order = np.flatnonzero(np.isfinite(distances))
        order = order[np.argsort(distances[order])]
        firsts = np.sort(np.unique(self.owners[order], return_index=True)[1])
        if firsts.size < n_cascades:
            return np.zeros(distances.size, bool)
        return distances <= distances[order[firsts[n_cascades - 1]]] + 1e-9


def predict(
    regressions: list[SizeRegression], row: np.ndarray, prefix: Cascades, confidence: float
) -> FinalSize:
    """The first one's estimate, with an interval that spans all of theirs."""
    length = prefix.nodes.size
    left = prefix.n_nodes - length
    centres, lows, highs = np.transpose([r.predict(row, length, confidence) for r in regressions])
    logs = np.clip([centres[0], lows.min(), highs.max()], 0, math.log1p(left))
    later, least, most = np.minimum(np.expm1(logs), left).tolist()
    return FinalSize(
        estimate=length + later,
        lower=length + min(round(least), math.floor(later)),
        upper=length + max(round(most), math.ceil(later)),
    )


def fit_sizes(
    X: np.ndarray, cascades: Cascades, ends: np.ndarray, *, steps: bool
) -> list[SizeRegression]:
    """From the features of these prefixes, each made without its own fold.

    Less is still to come after a whole step than in the middle of one, so with `steps` a second
    regression learns from whole steps alone.
    """
    regressions = [_fit(X, cascades, ends)]
    if steps and cascades.times is not None:
        whole = ((np.diff(cascades.times, append=0) > 0) | (cascades.later == 0))[ends]
        regressions.append(_fit(X[whole], cascades, ends[whole]))
    return regressions


def _fit(X: np.ndarray, cascades: Cascades, ends: np.ndarray) -> SizeRegression:
    y, folds = np.log1p(cascades.later[ends]), cascades.folds[ends]
    mean, deviation = X.mean(axis=0), X.std(axis=0)
    deviation[deviation < 1e-6] = 1
    Z = _expanded((X - mean) / deviation)

    def solve(rows: np.ndarray) -> np.ndarray:
        """A row of weights for each penalty. The intercept has none."""
        centre, level = Z[rows].mean(axis=0), y[rows].mean()
        targets = np.tile(y[rows, None] - level, _PENALTIES.size)
        weights = ridge_regression(Z[rows] - centre, targets, _PENALTIES, solver="cholesky")
        weights[:, -1] = level - weights @ centre
        return weights

    tested = np.zeros(y.size, bool)
    errors = np.zeros((y.size, _PENALTIES.size))
    for fold in range(N_FOLDS):
        held_out = folds == fold
        if held_out.any() and not held_out.all():
            errors[held_out] = y[held_out, None] - Z[held_out] @ solve(~held_out).T
            tested |= held_out
    best = np.argmin((errors**2).sum(axis=0))
    return SizeRegression(
        scaling=np.array([X.min(axis=0), X.max(axis=0), mean, deviation]),
        weights=solve(np.ones(y.size, bool))[best],
        owners=cascades.owners[ends[tested]],
        lengths=cascades.positions[ends[tested]] + 1,
        predictions=(y - errors[:, best])[tested],
        errors=errors[tested, best],
    )
