"""Gaussian processes on the classes' indicators, whose priors are learnt without the held-out rows."""

import math
from typing import NamedTuple

import numpy as np
from scipy import special
from sklearn.gaussian_process.kernels import Kernel

from ..._run.blocks import map_blocks
from ...columns.design.feature_groups import Groups, PlainLayout
from ..gp.indicators import Indicators
from ..gp.likelihoods.gaussian import GaussianLikelihood
from ..gp.observations import Observations
from ..gp.tuning.learnt_prior import LearntPrior
from ..gp.tuning.objective import Block, Objective
from ..gp.tuning.pace import Pace
from . import metric
from .folds import Training
from .principal_axes import Axes

_MOST_CENTRES = 1_000
_SEARCHES = 5  # for a prior. With ten folds, each search leaves out two, and serves both.
_ROWS_TO_SEARCH = 300
_FEWEST_TO_SEARCH = 20
_MOST_OWN_SCALES = 64  # past so many features, a column's share one scale
_MOST_FEATURES = 300  # past so many, the principal axes take their place
_PACE = Pace(tolerance=3e-3, memory=30, noise_step=0.125, patience=3)
_FIRST_SCALE, _FIRST_NOISE = 1.2, 0.3
_LEAST_NOISE = 0.1  # labels that follow a rule would drive it to 0, and the search would not end
_SHARPNESS = 8  # of the soft-max of the indicators' means


class Prior(NamedTuple):
    kernel: Kernel
    metric: np.ndarray | None  # a matrix that multiplies the rows first

    def gram(self, X: np.ndarray, Y: np.ndarray | None = None) -> np.ndarray:
        if self.metric is None:
            return self.kernel(X, Y)
        return self.kernel(X @ self.metric, None if Y is None else Y @ self.metric)


class Inputs(NamedTuple):
    """From features to the rows that a prior takes."""

    mean: np.ndarray
    axes: np.ndarray | None

    def of(self, X: np.ndarray) -> np.ndarray:
        return X - self.mean if self.axes is None else (X - self.mean) @ self.axes


class Processes(NamedTuple):
    """A process for each fold, and a last one, of all rows, so that a new row costs one kernel."""

    inputs: Inputs
    centres: np.ndarray
    priors: list[Prior]
    prior_of: np.ndarray  # for each process, the place of its prior
    coefficients: np.ndarray  # of shape (processes, centres, classes); 0 for held-out centres

    def probabilities(self, X: np.ndarray, folds: np.ndarray) -> np.ndarray:
        """From the process of each row's fold, which is the last one where `folds` is −1."""
        Z, means = self.inputs.of(X), np.empty((len(X), self.coefficients.shape[2]))
        for fold in np.unique(folds):
            rows, prior = folds == fold, self.priors[self.prior_of[fold]]
            means[rows] = prior.gram(Z[rows], self.centres) @ self.coefficients[fold]
        return special.softmax(_SHARPNESS * means, axis=1)


class _Found(NamedTuple):
    """What one search learnt from its rows."""

    own: np.ndarray  # the logarithms of the scale and the noise
    theta: np.ndarray
    metric: np.ndarray


def fit_processes(data: Training, widths: list[int], space: Axes) -> list[Processes]:
    """One has the learnt prior, with a scale for each feature. The other also turns the axes.

    `widths` has each column's number of features.
    """
    inputs, layout = _inputs(widths, space)
    n = min(data.labels.size, _MOST_CENTRES)
    centres = inputs.of(data.features[:n])
    family = LearntPrior(layout, centres, tune=n >= _FEWEST_TO_SEARCH)
    indicators = Indicators(np.full(data.n_classes, 1 / data.n_classes))
    n_searches = min(_SEARCHES, data.n_folds)
    prior_of = np.r_[np.arange(data.n_folds) % n_searches, n_searches]

    def likelihood_of(rows: np.ndarray) -> GaussianLikelihood:
        ones = np.ones(rows.size)
        observed = Observations(centres[rows], data.labels[rows], ones, ones)
        return GaussianLikelihood(indicators, observed, None, None)

    def search(i: int) -> _Found:
        rows = np.flatnonzero(prior_of[data.folds[:n]] != i)
        own, theta = _climb(family, likelihood_of(rows[:_ROWS_TO_SEARCH]))
        start = np.sqrt(family.rates(theta))
        return _Found(own, theta, metric.learn(likelihood_of(rows), start))

    found = map_blocks(search, range(n_searches), brief=n < 100)
    owns, thetas, metrics = zip(*found, strict=True)
    found.append(_Found(np.mean(owns, axis=0), np.mean(thetas, axis=0), metric.mean_of(metrics)))

    def condition(priors: list[Prior], scales_and_noises: list[np.ndarray]) -> Processes:
        coefficients = np.zeros((prior_of.size, n, data.n_classes))

        def under(i: int) -> None:
            K = priors[i].gram(centres)
            level, logs = K.diagonal().mean(), scales_and_noises[i]
            for fold in np.flatnonzero(prior_of == i).tolist():
                rows = data.outside(fold, n)  # no row is in the last one
                fit = likelihood_of(rows).condition(K[np.ix_(rows, rows)] / level, logs)
                signal = math.exp(2 * logs[0]) / level
                coefficients[fold, rows] = indicators.unit * signal * fit.coefficients

        map_blocks(under, range(len(priors)), brief=n < 400)
        return Processes(inputs, centres, priors, prior_of, coefficients)

    scaled = [Prior(family.kernel_at(one.theta), None) for one in found]
    turned = [Prior(metric.network(), one.metric) for one in found]
    return [
        condition(scaled, [one.own for one in found]),
        condition(turned, [metric.LOG_SCALE_AND_NOISE] * len(found)),
    ]


def _inputs(widths: list[int], space: Axes) -> tuple[Inputs, PlainLayout]:
    """What the priors take in place of the features, and which of those inputs share a scale."""
    if sum(widths) > _MOST_FEATURES:
        axes = space.axes / np.sqrt(space.variances.sum())
        return Inputs(space.mean, axes), PlainLayout([Groups([axes.shape[1]])])
    is_narrow = sum(widths) <= _MOST_OWN_SCALES
    terms = [Groups([1] * width if is_narrow else [width]) for width in widths]
    return Inputs(space.mean, None), PlainLayout(terms)


def _climb(family: LearntPrior, likelihood: GaussianLikelihood) -> tuple[np.ndarray, np.ndarray]:
    """A short search by marginal likelihood, which gives the scale and noise, and theta."""
    own, start = np.log([_FIRST_SCALE, _FIRST_NOISE]), family.start()
    if not family.tune:
        return own, start.theta
    likelihood.bounds[1, 0] = math.log(_LEAST_NOISE)
    observed = likelihood.observed
    block = Block(likelihood, observed.X[:, family.active], observed.weights)
    peak = Objective(family, [block], _PACE).climb(own, start)
    return peak.own, peak.theta
