"""The Gaussian likelihood: y = scale · g(x) + noise · ε, which has a closed form."""

import math
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy import linalg

from ..any_kernel import UnitGram
from ..lapack import inverse_from_factor, inverse_of_factor
from .linear_algebra import cholesky, times

_JITTER = 1e-10  # added to the scaled kernel's diagonal, so that repeated rows can be factored


class Conditioned(NamedTuple):
    log_marginal_likelihood: float
    factor: np.ndarray  # Cholesky's, of the covariance C of y
    coefficients: np.ndarray  # C⁻¹ y

    def leave_one_out_errors(self) -> np.ndarray:
        inverse = inverse_of_factor(self.factor.copy("F"))
        return self.coefficients / np.einsum("ij,ij->j", inverse, inverse)


class GaussianLikelihood:
    """For standardised y. Its own hyperparameters are log scale and log noise, unless they are given."""

    tolerance = 1e-7

    def __init__(self, y: np.ndarray, scale: float | None, noise: float | None) -> None:
        self.y = y
        self.n_terms = y.size
        self.baseline = -y.size / 2 * math.log(2 * math.pi * math.e * max(y.var(), 1e-300))
        self.bounds = np.log([(1e-4, 1e5), (1e-5, 1e1)])
        for i, given in enumerate((scale, noise)):
            if given is not None:
                self.bounds[i] = math.log(max(given, 1e-100))

    def condition(self, K: np.ndarray, own: np.ndarray) -> Conditioned:
        scale, noise = np.exp(own)
        y = self.y
        covariance = scale**2 * K
        covariance.flat[:: y.size + 1] += noise**2 + _JITTER * scale**2
        factor = cholesky(covariance)
        b = linalg.cho_solve((factor, True), y, check_finite=False)
        value = -y @ b / 2 - np.log(factor.diagonal()).sum() - y.size / 2 * math.log(2 * math.pi)
        return Conditioned(float(value), factor, b)

    def value(self, K: np.ndarray, own: np.ndarray) -> float:
        return self.condition(K, own).log_marginal_likelihood

    def start(self, K: np.ndarray) -> np.ndarray:
        # "All noise" and "no noise" are often local maxima, so start from the best of a few.
        grid = np.log(list(product((1, 10), (0.03, 0.3, 0.9))))
        starts = np.unique(np.clip(grid, *self.bounds.T), axis=0)
        if len(starts) == 1:
            return starts[0]
        return starts[np.argmax([self.value(K, own) for own in starts])]

    def with_gradient(self, gram: UnitGram, own: np.ndarray) -> tuple[float, np.ndarray]:
        scale, noise = np.exp(own)
        K, _, dK = gram
        value, factor, b = self.condition(K, own)
        inverse = inverse_from_factor(factor).T

        def slope(M: np.ndarray) -> float:
            # tr((b bᵀ − C⁻¹) M), where `inverse` holds one triangle of C⁻¹.
            both = 2 * np.einsum("ij,ij", inverse, M) - inverse.diagonal() @ M.diagonal()
            return b @ times(M, b) - both

        white = b @ b - inverse.trace()
        kernel_slopes = [slope(dK[:, :, i]) for i in range(dK.shape[2])]
        return value, np.r_[
            scale**2 * (slope(K) + _JITTER * white),
            noise**2 * white,
            scale**2 / 2 * np.array(kernel_slopes),
        ]
