"""Build a deep kernel's profile layer by layer, and tabulate it for Gram matrices."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev, polynomial
from scipy.stats import binom

from .angles import DEGREE, OCTAVES, SPLIT_BITS
from .recursion import PIECES, TERMS, bernstein_coefficients, profile_values


class Profile(NamedTuple):
    """The last three arguments of `recursion.profile_at`."""

    infinite: int
    relu: bool
    series: np.ndarray


def _fair_binomial_rules(trials: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
    """Nodes and weights of Bin(n, ½), one row for each n: enumerated, or Gauss–Krawtchouk."""
    # These sizes err by under 3e-15.
    if width < 64:
        size = width + 1
    elif width < 256:
        size = 12
    elif width < 1024:
        size = 8
    else:
        size = 6
    nodes = np.tile(np.arange(size, dtype=float), (trials.size, 1))
    weights = np.empty_like(nodes)
    few = trials < size
    weights[few] = binom.pmf(nodes[few], trials[few, None], 0.5)
    # Golub–Welsch, on the Jacobi matrix of the centred binomial.
    j = np.arange(1, size)
    n = trials[~few, None]
    jacobi = np.zeros((n.size, size, size))
    jacobi[:, j, j - 1] = np.sqrt(j * (n - j + 1)) / 2
    offsets, vectors = np.linalg.eigh(jacobi)
    nodes[~few], weights[~few] = n / 2 + offsets, vectors[:, 0] ** 2
    return nodes, weights


def _binomial_rules(width: int, t: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Whole nodes and their weights for Bin(width, t), one row for each t.

    A wide binomial is summed in strides of at most half its deviation. By Poisson summation that
    errs by about e^-64 on a smooth function, and strides of 2^n let the rows share their nodes.
    """
    deviation = np.sqrt(width * t * (1 - t))
    stride = np.where(deviation < 8, 1, 2 ** np.floor(np.log2(deviation / 2)))[:, None]
    nodes = (np.round(width * t[:, None] / stride) + np.arange(-96, 97)) * stride
    weights = binom.pmf(nodes, width, t[:, None])
    weights /= weights.sum(axis=1, keepdims=True)
    weights[weights < 1e-20] = 0
    return nodes, weights


_POINTS = chebyshev.chebpts1(TERMS)
_ANGLES = ((_POINTS + 3) / 4 * 2.0 ** -np.arange(PIECES)[:, None]).ravel()


def _interpolated(values: np.ndarray) -> Profile:
    """The profile that takes these values at the angles `_ANGLES`."""
    values = values.reshape(PIECES, TERMS)
    level = values.mean(axis=1)
    series = np.linalg.solve(chebyshev.chebvander(_POINTS, TERMS - 1), values.T - level)
    series[0] += level
    return Profile(infinite=0, relu=False, series=np.ascontiguousarray(series.T))


def _before(profile: Profile, width: int) -> Profile:
    """The profile of a finite step layer followed by `profile`."""
    nodes, weights = _binomial_rules(width, _ANGLES)
    used = weights > 0
    q, where = np.unique(nodes[used], return_inverse=True)
    c = bernstein_coefficients(
        q,
        *_fair_binomial_rules(q, width),
        *_fair_binomial_rules(width - q, width),
        profile.infinite,
        profile.series,
    )
    weights[used] *= c[where]
    return _interpolated(weights.sum(axis=1))


def _profile(widths: tuple[float, ...], relu: bool) -> Profile:
    profile = _interpolated((1 - _ANGLES) / 2)  # the last layer, whatever its width
    if relu:
        return Profile(infinite=len(widths), relu=True, series=profile.series)
    for width in reversed(widths[:-1]):
        if math.isinf(width):
            profile = profile._replace(infinite=profile.infinite + 1)
        else:
            profile = _before(profile, int(width))
    return profile


def _table(profile: Profile) -> np.ndarray:
    """Short polynomials in u = 1 − |cos θ|, laid out as `angles` reads them."""
    splits = 2**SPLIT_BITS
    piece = np.arange(OCTAVES * splits + 1)  # the last piece holds u = 1 alone
    octave = 2.0 ** (piece // splits - OCTAVES)
    start, length = octave * (1 + piece % splits / splits), octave / splits
    x = (chebyshev.chebpts1(DEGREE + 1) + 1) / 2
    acute = 2 / np.pi * np.arcsin(np.sqrt((start + length * x[:, None]) / 2))
    sides = []
    for t in (acute, 1 - acute):
        values = profile_values(t.ravel(), *profile).reshape(t.shape)
        coefficients = np.linalg.solve(polynomial.polyvander(x, DEGREE), values - values[0])
        coefficients[0] += values[0]
        sides.append((coefficients / length ** np.arange(DEGREE + 1)[:, None]).T)
    return np.ascontiguousarray(sides).ravel()


@lru_cache(maxsize=32)
def tabulate(widths: tuple[float, ...], relu: bool) -> tuple[Profile, np.ndarray]:
    """The profile of a whole network, and its table. Both depend on the architecture alone."""
    profile = _profile(widths, relu)
    return profile, _table(profile)
