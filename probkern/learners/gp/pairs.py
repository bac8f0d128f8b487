"""Class probabilities from the posteriors of all one-versus-one pairs."""

from typing import NamedTuple

import numpy as np
from scipy import special

from ..._run.blocks import spans
from ..one_versus_one import Pair
from .likelihoods.probit import Posterior


class Pairs(NamedTuple):
    pairs: list[Pair]
    posteriors: list[Posterior]
    n_classes: int

    def probabilities(
        self, K: np.ndarray, prior: np.ndarray, left_out: np.ndarray | None = None
    ) -> np.ndarray:
        """From some rows' covariances with the training rows, and their prior variances.

        If they are training rows themselves, `left_out` has their places.
        """
        size = self.n_classes
        probabilities = []
        for span in spans(K.shape[0], max(1, 2**22 // size**2)):
            beats = np.zeros((span.stop - span.start, size, size))
            for pair, posterior in zip(self.pairs, self.posteriors, strict=True):
                k = K[span, pair.rows]
                v = k @ posterior.W.T
                mean = k @ posterior.b
                variance = np.maximum(prior[span] - np.einsum("ij,ij->i", v, v), 0)
                if left_out is not None:
                    # Rows of the pair lose their own site, which leaves the cavity distribution.
                    rows, own = np.nonzero(left_out[span, None] == pair.rows)
                    leverage = np.einsum("ij,ji->i", v[rows], posterior.W[:, own])
                    variance[rows] /= 1 - leverage
                    mean[rows] -= variance[rows] * posterior.b[own]
                z = mean / np.sqrt(1 + variance)
                beats[:, pair.second, pair.first] = special.ndtr(z)
                beats[:, pair.first, pair.second] = special.ndtr(-z)
            probabilities.append(couple(beats))
        return np.concatenate(probabilities)


def couple(beats: np.ndarray) -> np.ndarray:
    """The p that best fits r_ij = p_i / (p_i + p_j): method 2 of Wu, Lin and Weng (2004)."""
    n, size, _ = beats.shape
    if size == 2:
        return beats[:, [0, 1], [1, 0]]
    system = np.ones((n, size + 1, size + 1))
    system[:, :size, :size] = -beats * beats.transpose(0, 2, 1)
    system[:, range(size), range(size)] = (beats**2).sum(axis=1)
    system[:, size, size] = 0
    p = np.maximum(np.linalg.solve(system, np.eye(size + 1)[size])[:, :size], 0)
    return p / p.sum(axis=1, keepdims=True)
