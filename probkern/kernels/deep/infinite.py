"""The NNGP and neural tangent kernels, layer by layer, and their gradients by a pass back.

This serves the networks whose kernel is more than a function of the angle, which could be tabulated.
See Lee et al. (2018) and Jacot, Gabriel and Hongler (2018).
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..._run.blocks import spans
from ..._run.types import Matrix
from ..products import tile_product
from .directions import Directions
from .gradient import (
    BLOCK_VALUES,
    column_slopes,
    near_pairs,
    near_slopes,
    sum_over_blocks,
    unit_rows,
)
from .units import Units

_NEAR = 1e-5  # below this 1 − |cos θ|, the angle is taken from the rows and not from the cosine
# A row's first inputs are held to these deviations, so that products of variances stay in range.
# Beyond them the units are homogeneous, or saturated.
LEAST_DEVIATION, MOST_DEVIATION = 1e-50, 1e50


class Network(NamedTuple):
    """The first layer's biases are one more column of the rows, and the other layers' are added."""

    units: type[Units]
    depth: int
    weight_variance: float
    bias_variance: float
    tangent: bool

    def deviations(self, rows: Directions) -> np.ndarray:
        """Of each row's inputs to the first layer."""
        with np.errstate(over="ignore"):
            return np.clip(self.weight_variance**0.5 * rows.length, LEAST_DEVIATION, MOST_DEVIATION)


class _Side(NamedTuple):
    """A row's inputs to the next layer: their variance, and the roots of its two shares."""

    variance: np.ndarray
    from_weights: np.ndarray
    from_bias: np.ndarray


class _Layer(NamedTuple):
    units: Units
    norms: np.ndarray  # √(T(z, z) T(z′, z′))
    incoming: np.ndarray  # the tangent kernel of its inputs, if that is wanted
    kernel: np.ndarray  # of the network that ends here
    left: _Side
    right: _Side


def _layers(
    network: Network, p: np.ndarray, q: np.ndarray, versine: np.ndarray, sine: np.ndarray
) -> Iterator[_Layer]:
    gain, bias = network.units.gain * network.weight_variance, network.bias_variance

    def side(mean_square: np.ndarray) -> _Side:
        variance = gain * mean_square + bias
        return _Side(variance, np.sqrt(gain * mean_square / variance), np.sqrt(bias / variance))

    incoming = np.sqrt(p) * np.sqrt(q) * (1 - versine) if network.tangent else np.zeros(())
    for following in reversed(range(network.depth)):
        units = network.units(p, q, versine, sine)
        squares = units.mean_square(p), units.mean_square(q)
        norms = np.sqrt(squares[0]) * np.sqrt(squares[1])
        kernel = norms * (1 - units.deficit)
        if network.tangent:
            kernel += units.tangent() * incoming
        left, right = map(side, squares)
        yield _Layer(units, norms, incoming, kernel, left, right)
        if not following:
            return
        # A sum of small terms, so that a small angle keeps its digits.
        versine = left.from_weights * right.from_weights * np.clip(units.deficit, 0, 2)
        if bias:
            versine += (left.from_weights - right.from_weights) ** 2 / 2
            versine += (left.from_bias - right.from_bias) ** 2 / 2
        sine = np.sqrt(versine * np.maximum(2 - versine, 0))
        p, q = left.variance, right.variance
        if network.tangent:
            incoming = gain * kernel + bias


def _angles(U: Matrix, V: Matrix, cosines: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """1 − cos θ and sin θ."""
    versine, sine = 1 - cosines, np.sqrt(np.maximum((1 - cosines) * (1 + cosines), 0))
    for pairs in near_pairs(U, V, cosines, _NEAR):
        small = 2 * np.sin(pairs.angles / 2) ** 2
        versine[pairs.down, pairs.across] = np.where(pairs.opposite, 2 - small, small)
        sine[pairs.down, pairs.across] = np.sin(pairs.angles)
    return versine, sine


def infinite_tile(network: Network, rows: Directions, others: Directions) -> np.ndarray:
    U, V = unit_rows(rows), unit_rows(others)
    p, q = network.deviations(rows)[:, None] ** 2, network.deviations(others) ** 2
    tile = tile_product(U, V)
    for span in spans(len(tile), max(1, BLOCK_VALUES // max(q.size, 1))):
        for layer in _layers(network, p[span], q, *_angles(U[span], V, tile[span])):
            tile[span] = layer.kernel
    return tile


def infinite_diag(network: Network, rows: Directions) -> np.ndarray:
    p = network.deviations(rows) ** 2
    with np.errstate(over="ignore", invalid="ignore"):  # the caller names the row that overflows
        *_, last = _layers(network, p, p, np.zeros_like(p), np.zeros_like(p))
    return last.kernel


def infinite_slopes(
    network: Network, rows: Directions, factors: np.ndarray, W: np.ndarray, *, columns: bool
) -> tuple[np.ndarray, float, float]:
    """The slopes of Σ W_ij factors_i factors_j K_ij, in logarithms.

    They are in the columns' scales, with the bias last; and then, with those columns held fixed, in
    the weights' variance and the biases'.
    """
    V, variances = unit_rows(rows), network.deviations(rows) ** 2

    def of_block(span: slice) -> np.ndarray:
        U = V[span]
        cosines = tile_product(U, V)
        layers = list(_layers(network, variances[span, None], variances, *_angles(U, V, cosines)))
        weights = W[span] * factors[span, None] * factors
        by_versine, by_p, by_variances = _pass_back(network, layers, weights)
        near = np.zeros(V.shape[1])
        for pairs in near_pairs(U, V, cosines, _NEAR):
            place = pairs.down, pairs.across
            turn = np.where(pairs.opposite, -1, 1) * pairs.angles * np.sin(pairs.angles)
            near += near_slopes(U, V, pairs, by_versine[place] * turn)
            by_versine[place] = 0
        # The pass back moved the first row of each pair alone. By symmetry, the second adds as much.
        by_length = 2 * (2 * by_p[:, 0] + np.einsum("ij,ij->i", by_versine, cosines))
        far = column_slopes(U, V, -by_versine, by_length, np.zeros(len(factors)), columns=columns)
        return np.concatenate([far + near[-far.size :], 2 * by_variances])

    slopes = sum_over_blocks(len(factors), of_block)
    return slopes[:-2], slopes[-2], slopes[-1]


def _pass_back(
    network: Network, layers: list[_Layer], weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The slopes of Σ weights ∘ K in the first 1 − cos θ, the first log p, and the two log variances.

    Each `by_x` is the slope in x. The variances count as the first row's own, and so get half of
    theirs.
    """
    gain = network.units.gain * network.weight_variance

    def row_sums(values: np.ndarray) -> np.ndarray:
        return values.sum(axis=1, keepdims=True)

    by_kernel, by_versine, by_p = weights, np.zeros_like(weights), np.zeros((len(weights), 1))
    by_weight = by_bias = 0.0
    for number, layer in reversed(list(enumerate(layers))):
        units, left, right = layer.units, layer.left, layer.right
        # Through the next layer's inputs. A side's two roots are the cosine and sine of a tilt.
        turn = left.from_bias * right.from_weights * (1 - units.deficit)
        by_tilt = row_sums(by_versine * (turn - left.from_weights * right.from_bias))
        by_odds = by_tilt * left.from_weights * left.from_bias / 2
        by_signal = by_p * left.from_weights**2 - by_odds
        by_weight += by_signal.sum()
        by_bias += (by_p * left.from_bias**2 + by_odds).sum()
        # Through the units.
        by_norms = by_kernel * layer.norms
        by_deficit = by_versine * left.from_weights * right.from_weights - by_norms
        by_mean_square = by_signal + row_sums(by_norms * (1 - units.deficit)) / 2
        partials = units.deficit_partials()
        by_versine = by_deficit * partials.versine
        by_p = by_mean_square * units.growth() + row_sums(by_deficit * partials.log_p)
        if not network.tangent:
            by_kernel = np.zeros(())
            continue
        partials, by_tangent = units.tangent_partials(), by_kernel * layer.incoming
        by_versine += by_tangent * partials.versine
        by_p += row_sums(by_tangent * partials.log_p)
        by_incoming = by_kernel * units.tangent()
        if number:
            by_kernel = gain * by_incoming
            by_weight += np.vdot(by_kernel, layers[number - 1].kernel) / 2
            by_bias += network.bias_variance * by_incoming.sum() / 2
        else:
            by_versine -= by_incoming * np.sqrt(units.p) * np.sqrt(units.q)
            by_p += row_sums(by_incoming * layer.incoming) / 2
    return by_versine, by_p, np.array([by_weight + by_p.sum(), by_bias])
