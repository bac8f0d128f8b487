"""Nodes' features through each view: X, MX and PX. None of them is ever formed whole."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from ..._run.blocks import spans
from ..._run.progress import progress
from ..._run.state import cached_property
from ..._run.types import Matrix
from ..products import dense
from .smoothing import COLUMNS_AT_A_TIME, Smoother, View


def inverse_spread(centred: float, raw: float) -> float:
    """1 / a view's mean squared length, or 0 if centring left nothing but rounding error."""
    return 1 / centred if centred > 1e-11 * raw else 0.0


class Views:
    """With no features, X is the identity matrix, and nothing is centred."""

    def __init__(self, smoother: Smoother, features: Matrix | None) -> None:
        self.smoother = smoother
        self.n_nodes = smoother.n_nodes
        self.has_features = features is not None
        self.features = (
            sparse.eye_array(self.n_nodes, format="csr") if features is None else features
        )
        self.width = self.features.shape[1]

    def rows(self, view: View, nodes: np.ndarray) -> np.ndarray:
        """The view's rows for some nodes, by propagating the nodes or the features, whichever are fewer."""
        if view is View.OWN:
            return dense(self.features[nodes]).astype(float, copy=False)
        if view is View.NEIGHBOURS:
            return dense(self.smoother.neighbour_mean[nodes] @ self.features)
        rows = np.empty((nodes.size, self.width))
        if nodes.size < self.width:
            for span in progress(spans(nodes.size, COLUMNS_AT_A_TIME), "Propagating"):
                rows[span] = self._weights_from(self.smoother.columns_at(view, nodes[span])).T
        else:
            for span, columns in self._column_blocks():
                rows[:, span] = self.smoother.apply(view, columns)[nodes]
        return rows

    def gram(self, view: View, nodes: np.ndarray) -> np.ndarray:
        """The products of those rows, where they are too wide to hold."""
        gram = np.empty((nodes.size, nodes.size))
        for span in progress(spans(nodes.size, COLUMNS_AT_A_TIME), "Propagating"):
            weights = self._weights_from(self.smoother.columns_at(view, nodes[span]))
            gram[span] = self.times(view, weights)[nodes].T
        return gram

    def times(self, view: View, weights: np.ndarray) -> np.ndarray:
        """Z @ weights, for every node."""
        return self.smoother.apply(view, self.features @ weights.astype(self.features.dtype))

    def transposed_times(self, view: View, nodes: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Z[nodes].T @ values, for distinct nodes."""
        spread = np.zeros((self.n_nodes, values.shape[1]))
        spread[nodes] = values
        return self._weights_from(self.smoother.apply(view, spread, transposed=True))

    def _weights_from(self, values: np.ndarray) -> np.ndarray:
        return self.features.T @ values.astype(self.features.dtype, copy=False)

    def _column_blocks(self) -> Iterator[tuple[slice, np.ndarray]]:
        features = self.features
        if not isinstance(features, np.ndarray):
            features = features.tocsc()
        for span in progress(spans(self.width, COLUMNS_AT_A_TIME), "Propagating"):
            yield span, dense(features[:, span])

    @cached_property
    def standardisers(self) -> dict[View, tuple[np.ndarray, float]]:
        """For each view in use: its mean over all nodes, and the factor for mean squared length 1."""
        n = self.n_nodes
        if not self.has_features:
            probes = self.smoother.probes(np.arange(n))
            squares = sum(np.square(self.smoother.apply(View.PROPAGATED, p)).sum() for p in probes)
            return {View.PROPAGATED: (np.zeros(1), float(np.sqrt(n / squares)))}
        means, variances = np.zeros((2, len(View), self.width))
        for span, columns in self._column_blocks():
            for view in View:
                seen = self.smoother.apply(view, columns)
                means[view, span], variances[view, span] = seen.mean(axis=0), seen.var(axis=0)
        centred = variances.sum(axis=1)
        raw = centred + np.square(means).sum(axis=1)
        return {
            view: (means[view], inverse_spread(centred[view], raw[view]) ** 0.5) for view in View
        }
