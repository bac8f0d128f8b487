"""Draw finite networks, and run rows through them."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..._run.blocks import spans
from ...priors import Normal
from .directions import Directions
from .infinite import Network

BLOCK_VALUES = 2**22  # weights, or activations, that sampling holds at a time
_DIRECTION_STREAMS = 2**32  # the first one, far from those of the layers


class Weights(NamedTuple):
    """For each layer, an array of shape (draws, inputs, units). A last input is that of the biases."""

    layers: list[np.ndarray]
    # For the tangent kernel, a second draw. The product of two rows' derivatives along it has the
    # same mean as the product of their whole gradients.
    direction: list[np.ndarray] | None


def n_weights(widths: Sequence[float], n_columns: int) -> float:
    return sum(map(math.prod, pairwise([n_columns + 1, *map(float, widths)])))


def draw_networks(
    network: Network, widths: Sequence[float], n_columns: int, draws: range, random_state: int
) -> Weights:
    def drawn(first_stream: int) -> list[np.ndarray]:
        layers = []
        for layer, (n_inputs, width) in enumerate(pairwise([n_columns + 1, *map(int, widths)])):
            has_biases = layer > 0 and network.bias_variance > 0
            prior = Normal(shape=(n_inputs + has_biases, width))
            W = prior.sample(draws, random_state=random_state, stream=first_stream + layer)
            if layer:
                W[:, :n_inputs] *= math.sqrt(
                    network.units.gain * network.weight_variance / n_inputs
                )
                W[:, n_inputs:] *= math.sqrt(network.bias_variance)
            layers.append(W)
        return layers

    return Weights(drawn(0), drawn(_DIRECTION_STREAMS) if network.tangent else None)


def last_layer(
    network: Network, rows: Directions, deviations: np.ndarray, weights: Weights
) -> np.ndarray:
    """The last units' outputs, and then any derivatives of them, in shape (rows, draws, outputs)."""
    units, (layers, direction) = network.units, weights

    def first(span: slice, W: np.ndarray) -> np.ndarray:
        block, flat = rows[span], W.transpose(1, 0, 2).reshape(W.shape[1], -1)
        z = (block.X @ flat[:-1]) * block.inverse[:, None] + block.lift[:, None] * flat[-1]
        z *= deviations[span, None]
        return z.reshape(len(z), len(W), -1).transpose(1, 0, 2)

    def affine(h: np.ndarray, W: np.ndarray) -> np.ndarray:
        return h @ W if W.shape[1] == h.shape[2] else h @ W[:, :-1] + W[:, -1:]

    def of_block(span: slice) -> np.ndarray:
        z = first(span, layers[0])
        if direction is None:
            for W in layers[1:]:
                z = affine(units.activate(z), W)
            return units.activate(z)
        change = units.derivative(z) * first(span, direction[0])
        for W, along in zip(layers[1:], direction[1:], strict=True):
            h = units.activate(z)
            z = affine(h, W)
            change = units.derivative(z) * (change @ W[:, : h.shape[2]] + affine(h, along))
        return np.concatenate([units.activate(z), change], axis=2)

    step = max(1, BLOCK_VALUES // (len(layers[0]) * max(W.shape[2] for W in layers)))
    return np.concatenate(
        [of_block(span).transpose(1, 0, 2) for span in spans(rows.shape[0], step)]
    )
