"""A chain with a few states, fixed transitions, and features that are named by their hashes."""

from typing import NamedTuple

import numpy as np

from ..._core.learners.chain import add_rows, find_keys, forward_backward, number_keys, sum_rows
from ..._core.learners.lbfgs import add_penalty
from .descent import minimise

_ITERATIONS = 60
_CURVATURE = 0.02  # a typical p (1 − p) of one position and state, near the optimum
IMPOSSIBLE = -1e4  # as a prior score


class Positions(NamedTuple):
    """A row for each position of a chain."""

    features: np.ndarray  # hashes, or their numbers among a model's keys
    priors: np.ndarray  # the score of each state before any learning

    def take(self, which: np.ndarray) -> "Positions":
        return Positions(self.features[which], self.priors[which])


def _marginals(
    weights: np.ndarray, numbered: Positions, steps: np.ndarray, states: np.ndarray | None = None
) -> tuple[np.ndarray, float]:
    """Also −log p(states), if they are given."""
    scores = sum_rows(weights, numbered.features, numbered.priors)
    p = np.exp(scores)
    log_z = forward_backward(p, steps, np.array([0, len(p)]), np.empty_like(p), np.empty_like(p))
    if states is None:
        return p, 0.0
    return p, log_z - float(scores[np.arange(len(p)), states].sum(dtype=float))


class HashedChain(NamedTuple):
    keys: np.ndarray  # the hashes that have weights
    weights: np.ndarray  # a row for each key, then a row of zeros for any other; a column a state

    def marginals(self, positions: Positions, steps: np.ndarray) -> np.ndarray:
        numbered = Positions(find_keys(self.keys, positions.features), positions.priors)
        return _marginals(self.weights, numbered, steps)[0]


class Trainer:
    """Fits chains to parts of one set of positions. `steps` has 1 where a state may follow another."""

    def __init__(
        self, positions: Positions, states: np.ndarray, steps: np.ndarray, penalty: float
    ) -> None:
        self._keys, numbers = number_keys(positions.features)
        self._numbered = Positions(numbers, positions.priors)
        self._states = states
        self._steps = steps
        self._penalty = penalty

    def fit(self, which: np.ndarray) -> HashedChain:
        """`which` keeps whole stretches, so that each state may follow the one before it."""
        numbered, states = self._numbered.take(which), self._states[which]
        shape = self._keys.size + 1, len(self._steps)
        uses = np.bincount(numbered.features.ravel(), minlength=shape[0])
        # The weights are rescaled to a like curvature.
        gains = np.repeat((1 + _CURVATURE / self._penalty * uses) ** -0.5, shape[1]).astype("f")
        penalties = np.float32(self._penalty) * gains**2
        given = np.arange(states.size), states

        def loss(z: np.ndarray) -> tuple[float, np.ndarray]:
            excess, value = _marginals((gains * z).reshape(shape), numbered, self._steps, states)
            excess[given] -= 1
            slope = add_rows(excess, numbered.features, shape[0]).ravel()
            slope *= gains
            return value + add_penalty(slope, z, penalties), slope

        found = minimise(loss, np.zeros_like(gains), _ITERATIONS if states.size else 0)
        return HashedChain(self._keys, (gains * found).reshape(shape))
