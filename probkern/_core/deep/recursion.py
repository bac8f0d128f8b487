"""The deep kernel as a function g(t) of the angle between two inputs, t = θ/π.

A *profile* is g for the layers from some point to the output. It is a number of infinite layers,
which each map the angle, followed by Chebyshev series on the dyadic pieces [2^-(p+1), 2^-p] of t.
Dyadic pieces follow g at every scale, and a layer of width N gives it a scale of 1/N.
"""

import math

import numpy as np

from ..jit import jit

PIECES = 78  # below 2^-78, even a million units move g by less than 1e-17
TERMS = 24  # g is analytic for Re t > 0, so terms fall as (3 + √8)^-n


@jit
def _through_infinite_layer(t: float, relu: bool) -> float:
    # Cho and Saul's maps, written for 1 − cos θ so that small angles keep their digits.
    versine = t
    if relu:
        angle = math.pi * t
        versine = 2 * math.sin(angle / 2) ** 2
        versine -= (math.sin(angle) - angle * math.cos(angle)) / math.pi
    return 2 / math.pi * math.asin(math.sqrt(max(versine, 0.0) / 2))


@jit
def profile_at(t: float, infinite: int, relu: bool, series: np.ndarray) -> float:
    """g(t). ReLU layers are all infinite, and end in half the cosine of the last angle."""
    for _ in range(infinite):
        t = _through_infinite_layer(t, relu)
    if relu:
        return math.cos(math.pi * t) / 2
    mantissa, exponent = math.frexp(min(max(t, 2.0**-PIECES), 1 - 2.0**-53))
    x = 4 * mantissa - 3
    ahead = behind = 0.0
    for n in range(TERMS - 1, 0, -1):
        ahead, behind = series[-exponent, n] + 2 * x * ahead - behind, ahead
    return series[-exponent, 0] + x * ahead - behind


@jit
def profile_values(t: np.ndarray, infinite: int, relu: bool, series: np.ndarray) -> np.ndarray:
    """g at each entry of a vector."""
    out = np.empty(t.size)
    for i in range(t.size):
        out[i] = profile_at(t[i], infinite, relu, series)
    return out


@jit
def bernstein_coefficients(
    disagreeing: np.ndarray,
    a_nodes: np.ndarray,
    a_weights: np.ndarray,
    k_nodes: np.ndarray,
    k_weights: np.ndarray,
    infinite: int,
    series: np.ndarray,
) -> np.ndarray:
    """c[q] = E[g(t′) if both outputs are non-zero], when q units of a step layer disagree.

    Of those q units, a fire for the first input alone; of the others, k fire for both. Row i of
    the nodes and weights is a rule for each of these binomials at q = disagreeing[i].
    """
    out = np.zeros(disagreeing.size)
    for i in range(disagreeing.size):
        q = disagreeing[i]
        for m in range(a_nodes.shape[1]):
            a = a_nodes[i, m]
            for n in range(k_nodes.shape[1]):
                k = k_nodes[i, n]
                weight = a_weights[i, m] * k_weights[i, n]
                if weight > 0 and k + a > 0 and k + q - a > 0:
                    t = math.atan2(math.sqrt(k * q + a * (q - a)), k) / math.pi
                    out[i] += weight * profile_at(t, infinite, False, series)
    return out
