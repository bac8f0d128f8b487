"""The kernel of a linear graph network with random weights."""

import math
from collections.abc import Hashable, Iterable
from contextlib import suppress
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.gaussian_process.kernels import Hyperparameter

from ..._run.checks import check_number
from ..._run.memory import require_memory
from ..._run.types import Matrix, MatrixLike
from ...priors import Normal
from ..graph.arcs import Graph, GraphLike, read_graph
from ..graph.kernel import GraphKernel
from ..graph.nodes import positions_of
from ..parameters import Range, check_bounds, tunable
from ..products import dense, row_products
from .features import FeaturesLike, check_weight_name, read_features, warn_if_order_is_lost
from .smoothing import Smoother, View, adjacency_of
from .views import Views

_VARIANCES = {
    View.OWN: "own_variance",
    View.NEIGHBOURS: "neighbour_variance",
    View.PROPAGATED: "propagated_variance",
}
_VIEW_OF = {name: view for view, name in _VARIANCES.items()}


class NodeKernel(GraphKernel[np.ndarray, np.ndarray]):
    """Compare the nodes of a graph by their features and by those of the nodes around them.

    The model is a linear graph network, f = X b₀ + M X b₁ + P X b₂, with Gaussian weights b. X has
    the features in rows of unit length, M takes the mean of a node's neighbours, and P is ten steps of
    personalised PageRank (APPNP; Gasteiger, Bojchevski and Günnemann, 2019). Each of the three views
    is centred over all nodes, and scaled to mean squared length 1. With no features the kernel is
    P Pᵀ, scaled to mean diagonal 1; past a few thousand nodes, that one factor is an estimate.

    The graph and the features are read once, here. Later changes to them are not seen until
    ``set_params``, and ``clone`` shares them.

    Parameters
    ----------
    graph : networkx graph, or square matrix
        Weights A that are not symmetric, as a directed graph's, become A + Aᵀ. Parallel edges add
        up, and self-loops are ignored.
    features : array-like or sparse matrix of shape (n_nodes, d), optional
        A row for each node, in the order of ``list(graph)``. It may also be a dict by node, or a
        pandas frame whose index names the nodes.
    weight : str or None, default="weight"
        The edge attribute that holds the weights, or a matrix's entries. An edge with no "weight"
        has 1, which is also the weight that P gives a node itself. None gives every edge 1.
    own_variance, neighbour_variance, propagated_variance : float, default=1/3
        The prior variances of b₀, b₁ and b₂. They are not used without features.
    variance_bounds : pair of float or "fixed", optional
        The range in which a Gaussian process may tune them: by default, a factor of 10,000 either way.
    normalize : bool, default=False
        Divide by √(K(u, u) K(v, v)).
    n_draws : int or None, default=None
        None is exact. A number averages over that many networks.
    random_state : int, default=0

    Examples
    --------
    >>> import networkx as nx, probkern as pk
    >>> k = pk.NodeKernel(nx.Graph([("ann", "bo"), ("bo", "cy"), ("di", "ed")]))
    >>> k(k.encode(["ann"]), k.encode(["ann", "bo", "cy", "di"])).round(2)
    array([[0.74, 0.85, 0.66, 0.  ]])
    """

    _built: Views | None = None

    def __init__(
        self,
        graph: GraphLike,
        features: FeaturesLike | None = None,
        *,
        weight: str | None = "weight",
        own_variance: float = 1 / 3,
        neighbour_variance: float = 1 / 3,
        propagated_variance: float = 1 / 3,
        variance_bounds: Range = None,
        normalize: bool = False,
        n_draws: int | None = None,
        random_state: int = 0,
    ) -> None:
        self.graph = graph
        self.features = features
        self.weight = weight
        self.own_variance = own_variance
        self.neighbour_variance = neighbour_variance
        self.propagated_variance = propagated_variance
        self.variance_bounds = variance_bounds
        self.normalize = normalize
        self.n_draws = n_draws
        self.random_state = random_state
        self._check_parameters()

    def _hyperparameter(self, view: View) -> Hyperparameter:
        bounds = "fixed" if self.features is None else self.variance_bounds
        return tunable(_VARIANCES[view], getattr(self, _VARIANCES[view]), bounds)

    @property
    def hyperparameter_own_variance(self) -> Hyperparameter:
        return self._hyperparameter(View.OWN)

    @property
    def hyperparameter_neighbour_variance(self) -> Hyperparameter:
        return self._hyperparameter(View.NEIGHBOURS)

    @property
    def hyperparameter_propagated_variance(self) -> Hyperparameter:
        return self._hyperparameter(View.PROPAGATED)

    def _tuned(self) -> list[str]:
        return [parameter.name for parameter in self.hyperparameters if not parameter.fixed]

    @property
    def theta(self) -> np.ndarray:
        """The logarithms of the hyperparameters that are not fixed."""
        return super().theta

    @theta.setter
    def theta(self, theta: np.ndarray) -> None:
        # scikit-learn would set the features again too, and so have them read again.
        names = self._tuned()
        if len(theta) != len(names):
            raise ValueError(f"theta must have {len(names)} entries, got {len(theta)}.")
        for name, logarithm in zip(names, theta, strict=True):
            setattr(self, name, math.exp(logarithm))

    def __setattr__(self, name: str, value: object) -> None:
        if name in ("graph", "features", "weight"):
            self._built = None
        super().__setattr__(name, value)

    def set_params(self, **params: object) -> Self:
        """Set parameters. A graph or features are read again, so changes to them are seen."""
        super().set_params(**params)
        warn_if_order_is_lost(params.get("features"), self.graph)
        with suppress(TypeError, ValueError):  # another call may mend it, or else its use will fail
            self._views()
        return self

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_weight_name(self.weight)
        for name in _VARIANCES.values():
            check_number(getattr(self, name), name, "a finite number, 0 or more", lambda v: v >= 0)
        check_bounds(self.variance_bounds, "variance_bounds")
        self._views()

    def _attribute(self) -> str | None:
        return self.weight

    def _read_graph(self, attribute: str | None) -> Graph:
        return read_graph(self.graph, attribute, weights=True)

    def _views(self) -> Views:
        if self._built is None:
            graph = self._network
            features = read_features(self.features, self.graph, graph)
            adjacency = adjacency_of(graph, weighted=self.weight is not None)
            self._built = Views(Smoother(adjacency), features)
        return self._built

    def _arguments(self) -> dict[str, object]:
        views = self._views()
        return super()._arguments() | {"features": views.features if views.has_features else None}

    def _compared(self) -> dict[str, object]:
        rows = sparse.csr_array(self._views().features)
        parts = (
            None if self.features is None else (rows.shape, rows.indptr, rows.indices, rows.data)
        )
        return self._arguments() | {"features": parts}

    def _show(self, name: str, value: object) -> str:
        if name == "features":
            return f"<{self._views().width:,} columns>"
        return super()._show(name, value)

    def encode(self, nodes: Iterable[Hashable]) -> np.ndarray:
        """Turn nodes into rows, for the kernel or a learner.

        Parameters
        ----------
        nodes : sequence of nodes

        Returns
        -------
        ndarray of shape (n, 1)
            Each node's place in `nodes`.

        Examples
        --------
        >>> import networkx as nx, probkern as pk
        >>> pk.NodeKernel(nx.path_graph(["cy", "bo", "ann"])).encode(["cy", "ann"])
        array([[2.],
               [0.]])
        """
        return positions_of(self._network, nodes, "nodes")[:, None].astype(float)

    def _check_rows(self, X: MatrixLike, name: str) -> Matrix:
        advice = "Pass the rows that `encode` returns for a list of nodes."
        rows = self._check_encoded(X, name, advice)
        if rows.shape[1] != 1:
            raise ValueError(f"{name} has {rows.shape[1]:,} columns, and not one. {advice}")
        places, n = dense(rows)[:, 0], self._network.n_nodes
        if (bad := np.flatnonzero((places < 0) | (places >= n) | (places % 1 != 0))).size:
            raise ValueError(
                f"{name} has {places[bad[0]]:g} at row {bad[0]}, which is not the place of one of "
                f"{n:,} nodes. {advice}"
            )
        return rows

    def prepare_rows(self, X: Matrix) -> tuple[np.ndarray, np.ndarray]:
        views, nodes = self._views(), dense(X)[:, 0].astype(np.int64)
        n_views = len(View) if views.has_features else 1
        require_memory(
            8 * nodes.size * views.width * (n_views + 1),
            f"NodeKernel on {nodes.size:,} nodes",
            "Use fewer at a time, or NodeClassifier.",
        )
        rows = np.zeros((nodes.size, n_views, views.width))
        for place, (view, (mean, factor)) in enumerate(views.standardisers.items()):
            variance = getattr(self, _VARIANCES[view]) if views.has_features else 1
            if variance and factor:
                np.subtract(views.rows(view, nodes), mean, out=rows[:, place])
                rows[:, place] *= factor * math.sqrt(variance)
        return rows.reshape(nodes.size, -1), np.ones(nodes.size)

    def closed_form(self, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        return rows @ others.T

    def closed_form_diag(self, rows: np.ndarray) -> np.ndarray:
        return row_products(rows, rows)

    def closed_form_gradient(self, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        left, right = np.hsplit(rows, len(View)), np.hsplit(others, len(View))
        tuned = [_VIEW_OF[name] for name in self._tuned()]
        return np.stack([left[view] @ right[view].T for view in tuned], axis=2)

    def _draws_per_block(self, rows: np.ndarray) -> int:
        return int(np.clip(2**23 // rows.shape[1], 1, 512))

    def draw_weights(self, draws: range, n_columns: int) -> np.ndarray:
        return Normal(shape=(n_columns,)).sample(draws, random_state=self.random_state)

    def evaluate_model(self, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return rows @ weights.T
