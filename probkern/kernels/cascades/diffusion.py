"""The probability of each arc, under a model and a prior."""

import numpy as np
from scipy import sparse

from ...priors import Beta
from ..graph.arcs import Graph

IN_DEGREE = "1/in-degree"
_SURE = 800.0  # stands for −log(1 − p) at p = 1: its exponential is 0, and sums stay finite


class Diffusion:
    """One model on one graph."""

    def __init__(self, network: Graph, threshold: bool, prior: float | str | Beta) -> None:
        self.network, self.threshold, self.prior = network, threshold, prior
        if threshold:
            totals = np.bincount(network.targets, self._probabilities(), network.n_nodes)
            if totals.max() > 1 + 1e-6:
                raise ValueError(
                    f"The weights into node {network.nodes[totals.argmax()]!r} sum to "
                    f"{totals.max():.7g}, but linear threshold allows at most 1. Scale them down, or "
                    f"use prior={IN_DEGREE!r}."
                )

    def _probabilities(self) -> np.ndarray:
        """Of each arc; under a Beta prior, when the world's p is 1."""
        targets, prior = self.network.targets, self.prior
        if prior == IN_DEGREE or (self.threshold and isinstance(prior, Beta)):
            return 1 / np.bincount(targets)[targets]
        if isinstance(prior, str):
            return np.array(self.network.values)
        return np.full(targets.size, 1.0 if isinstance(prior, Beta) else float(prior))

    def loads(self) -> sparse.csr_array:
        """For each pair of nodes, a quantity that adds over parallel arcs and over seeds.

        Under a Beta prior it is still to be multiplied by `load_of(p)`.
        """
        p = self._probabilities()
        return self.network.matrix(p if isinstance(self.prior, Beta) else self.load_of(p))

    def load_of(self, p: np.ndarray) -> np.ndarray:
        with np.errstate(divide="ignore"):
            return p if self.threshold else np.minimum(-np.log1p(-p), _SURE)

    def chance_of(self, load: np.ndarray) -> np.ndarray:
        return np.minimum(load, 1) if self.threshold else -np.expm1(-load)
