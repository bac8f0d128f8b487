"""From observations to a posterior: search for the hyperparameters, then condition on every row."""

import math
from collections.abc import Callable
from typing import NamedTuple, cast

import numpy as np
from sklearn.gaussian_process.kernels import Kernel

from ..._run.blocks import map_blocks, spans, thread_count
from ..._run.progress import progress
from ...columns.design.matrix import Design
from .likelihoods.gaussian import GaussianLikelihood
from .likelihoods.student import StudentNoise
from .observations import Observations
from .solvers.exact import Exact, factor_of
from .solvers.neighbours import Neighbours
from .tuning.blocks import MOST_ROWS_IN_A_BLOCK, partition, tuning_blocks
from .tuning.learnt_prior import LearntPrior
from .tuning.learnt_search import LearntSearch
from .tuning.objective import Block, Peak
from .tuning.search import Search

MOST_ROWS_SOLVED_EXACTLY = 10_000

Solver = Exact | Neighbours
LikelihoodOf = Callable[[Observations], GaussianLikelihood]


class Tuned(NamedTuple):
    search: Search | LearntSearch
    peak: Peak

    @property
    def log_likelihood(self) -> float:
        """Of the rows that were searched."""
        return self.peak.gain + self.search.objective.baseline

    @property
    def kernel(self) -> Kernel:
        return self.search.objective.family.kernel_at(self.peak.theta)

    @property
    def level(self) -> float:
        """The kernel's mean diagonal."""
        return self.search.objective.grams(self.peak.theta).level

    @property
    def signal(self) -> float:
        """The factor that turns the kernel into the function's covariance."""
        return math.exp(2 * self.peak.own[0]) / self.level

    def likelihoods(self) -> list[tuple[GaussianLikelihood, np.ndarray]]:
        """Of each block that was searched, with its Gram matrix."""
        objective = self.search.objective
        blocks = (cast(GaussianLikelihood, block.likelihood) for block in objective.blocks)
        return list(zip(blocks, objective.grams(self.peak.theta).matrices, strict=True))


def tune_given(
    kernel: Kernel, likelihood: GaussianLikelihood, weights: np.ndarray, *, tune: bool
) -> Tuned:
    search = Search(kernel, Block(likelihood, likelihood.observed.X, weights), tune=tune)
    if isinstance(likelihood.model, StudentNoise):
        # Otherwise a flexible kernel fits the outliers, and then nothing shows that they are wrong.
        # `LearntSearch` can instead hold its flexible part still, which a given kernel does not offer.
        (K,) = search.objective.grams(kernel.theta if search.tune else np.empty(0)).matrices
        likelihood.doubt_outliers(K)
    return Tuned(search, search.run())


def tune_learnt(
    design: Design, likelihood_of: LikelihoodOf, observed: Observations, *, tune: bool
) -> Tuned:
    prior = LearntPrior(design, cast(np.ndarray, observed.X), tune=tune)
    X = observed.X[:, prior.active]
    blocks = [
        Block(likelihood_of(observed.take(places)), X[places], np.ones(places.size))
        for places in tuning_blocks(X)
    ]
    search = LearntSearch(prior, blocks)
    return Tuned(search, search.run())


def condition(
    tuned: Tuned, likelihood_of: LikelihoodOf, observed: Observations
) -> tuple[Solver, float]:
    """The posterior, and the log marginal likelihood of the standardised targets."""
    likelihood = likelihood_of(observed)
    if isinstance(tuned.search, Search):
        return _exact_with_given_kernel(tuned, likelihood)
    rates = tuned.search.prior.rates(tuned.peak.theta)
    if observed.size <= MOST_ROWS_SOLVED_EXACTLY:
        return _exact_with_learnt_kernel(tuned, likelihood_of, likelihood, rates)
    return _by_neighbours(tuned, likelihood_of, likelihood, rates)


def _exact_with_given_kernel(tuned: Tuned, likelihood: GaussianLikelihood) -> tuple[Exact, float]:
    """The search saw every row, so its Gram matrix serves."""
    own = tuned.peak.own
    ((_, K),) = tuned.likelihoods()
    value, factor, coefficients = likelihood.settle(K, own)
    X, targets = likelihood.observed.X, likelihood.sites.targets
    variances = likelihood.variances(own)
    return Exact(tuned.kernel, tuned.signal, X, targets, variances, coefficients, factor), value


def _exact_with_learnt_kernel(
    tuned: Tuned, likelihood_of: LikelihoodOf, likelihood: GaussianLikelihood, rates: np.ndarray
) -> tuple[Exact, float]:
    own, kernel, signal = tuned.peak.own, tuned.kernel, tuned.signal
    X = cast(np.ndarray, likelihood.observed.X)
    by_blocks = None
    if not likelihood.model.is_gaussian:
        blocks = partition(X * rates, MOST_ROWS_IN_A_BLOCK)
        by_blocks = _settle_by_blocks(tuned, likelihood_of, likelihood, blocks)
    variances = likelihood.variances(own)
    fit = likelihood.from_factor(factor_of(kernel, signal, X, variances), own)
    exact = Exact(kernel, signal, X, likelihood.sites.targets, variances, fit.coefficients)
    exact.factor = fit.factor
    return exact, fit.log_marginal_likelihood if by_blocks is None else by_blocks


def _by_neighbours(
    tuned: Tuned, likelihood_of: LikelihoodOf, likelihood: GaussianLikelihood, rates: np.ndarray
) -> tuple[Neighbours, float]:
    X = cast(np.ndarray, likelihood.observed.X)
    blocks = partition(X * rates, MOST_ROWS_IN_A_BLOCK)
    value = _settle_by_blocks(tuned, likelihood_of, likelihood, blocks)
    targets, variances = likelihood.sites.targets, likelihood.variances(tuned.peak.own)
    neighbours = Neighbours(tuned.kernel, tuned.signal, X, targets, variances, blocks)
    neighbours.global_part  # noqa: B018  (so that fitting takes the time, and not predicting)
    return neighbours, value


def _settle_by_blocks(
    tuned: Tuned, likelihood_of: LikelihoodOf, whole: GaussianLikelihood, blocks: list[np.ndarray]
) -> float:
    """Set the sites of the whole from each block alone, and sum their log marginal likelihoods."""
    kernel, level = tuned.kernel, tuned.level

    def settle(places: np.ndarray) -> float:
        part = likelihood_of(whole.observed.take(places))
        fit = part.settle(kernel(part.observed.X) / level, tuned.peak.own)
        for of_whole, of_part in zip(whole.sites, part.sites, strict=True):
            of_whole[places] = of_part
        return fit.log_marginal_likelihood

    batches = progress(spans(len(blocks), thread_count()), "Fitting blocks of rows")
    return sum(value for batch in batches for value in map_blocks(settle, blocks[batch]))
