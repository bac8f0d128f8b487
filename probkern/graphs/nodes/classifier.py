"""Classify the nodes of a graph from the labels of a few."""

import warnings
from collections.abc import Hashable, Iterable, Iterator, Mapping, ValuesView
from typing import TYPE_CHECKING, Self, cast

import numpy as np
from numpy.typing import ArrayLike
from scipy import special
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ..._run.checks import check_integer, listing
from ..._run.memory import require_memory
from ..._run.state import all_or_nothing
from ...kernels.graph.arcs import Graph, GraphLike, read_graph
from ...kernels.graph.nodes import are_row_numbers, places_among, positions_of
from ...kernels.nodes.features import (
    FeaturesLike,
    check_weight_name,
    read_features,
    warn_if_order_is_lost,
)
from ...kernels.nodes.smoothing import Smoother, adjacency_of, unit_free
from ...kernels.nodes.views import Views
from ...learners.cross_fitted.folds import shuffled
from ...learners.targets import as_column, check_classes, classes_in
from .fitting import fit_nodes
from .labelled_views import LabelledViews

if TYPE_CHECKING:
    from pandas import Series


class NodeClassifier(ClassifierMixin, BaseEstimator):
    """Classify the nodes of a graph from the labels of a few, with or without features.

    It is a Gaussian process on one-hot labels, with the prior of `NodeKernel`. Leave-one-out scores
    choose how much to trust a node's own features, its neighbours' and those further off, so
    neighbours may tend to agree or to differ. Time and memory grow in proportion to the edges.

    Parameters
    ----------
    graph : networkx graph, or square matrix
    features : array-like or sparse matrix of shape (n_nodes, d), optional
        A row for each node, in the order of ``list(graph)``.
    weight : str or None, default="weight"
        These three are as for `NodeKernel`, but the weights are scaled to a median of 1, so their
        unit does not matter. They are read by `fit`.
    random_state : int, default=0
        Picks the 1,000 labelled nodes that choose the hyperparameters, if there are more.

    Attributes
    ----------
    classes_ : ndarray
    view_weights_ : dict
        The shares of the prior's variance that went to "own", "neighbours" and "propagated".
    noise_ : float
        The labels' variance about the model, where the prior's is 1.

    Examples
    --------
    >>> import networkx as nx, probkern as pk
    >>> model = pk.NodeClassifier(nx.karate_club_graph()).fit([0, 33], ["Mr. Hi", "Officer"])
    >>> model.predict([1, 32]).tolist()
    ['Mr. Hi', 'Officer']
    """

    def __init__(
        self,
        graph: GraphLike,
        features: FeaturesLike | None = None,
        *,
        weight: str | None = "weight",
        random_state: int = 0,
    ) -> None:
        self.graph = graph
        self.features = features
        self.weight = weight
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.one_d_array, tags.input_tags.two_d_array = True, False
        return tags

    def __sklearn_clone__(self) -> Self:
        return type(self)(**self.get_params(deep=False))  # scikit-learn would copy the graph

    def set_params(self, **params: object) -> Self:
        """Set parameters, for the next `fit`."""
        super().set_params(**params)
        warn_if_order_is_lost(params.get("features"), self.graph)
        return self

    def _read_graph(self) -> Graph:
        check_weight_name(self.weight)
        return read_graph(self.graph, self.weight, weights=True)

    def _arguments(self) -> dict[str, object]:
        """What is saved: the graph as arrays, and the features in their order."""
        graph = self._read_graph()
        if hasattr(self, "_network") and graph == self._network:
            graph = self._network  # so that the file holds it once
        features = read_features(self.features, self.graph, graph)
        return self.get_params(deep=False) | {"graph": graph, "features": features}

    @all_or_nothing
    def fit(self, nodes: Iterable[Hashable], y: ArrayLike | Mapping) -> Self:
        """Learn from the labelled nodes, and score all others.

        Parameters
        ----------
        nodes : sequence of nodes
            Each at most once. A matrix's nodes are 0, 1, 2, …
        y : array-like of shape (n,), or dict
            The label of each, in their order. A dict is read by node, and so is a pandas Series whose
            index names them, unless that index could be just the numbers of its rows.

        Returns
        -------
        self
        """
        seed = check_integer(self.random_state, "random_state", 0)
        graph = self._read_graph()
        places, labels = _read_labelled(graph, nodes, y)
        _check_labelled(graph, places)
        classes = check_classes(classes_in(labels))
        what = f"Scoring {graph.n_nodes:,} nodes for {classes.size:,} classes"
        require_memory(48 * graph.n_nodes * classes.size, what, "Use fewer classes.")
        smoother = Smoother(unit_free(adjacency_of(graph, weighted=self.weight is not None)))
        views = Views(smoother, read_features(self.features, self.graph, graph))

        # Sorted first, so that the order of the user's nodes does not matter.
        order = np.argsort(places)[shuffled(places.size, seed)]
        Y = (labels[order, None] == classes).astype(float)
        found = fit_nodes(LabelledViews.of(views, places[order]), Y)
        self.classes_ = classes
        names = "own", "neighbours", "propagated"
        self.view_weights_ = dict(zip(names, found.choice.view_weights.tolist(), strict=True))
        self.noise_ = found.choice.noise
        self._network = graph
        self._scores = found.scores
        self._sharpness = found.sharpness
        self._labelled = places[order]
        self._labels = Y.argmax(axis=1)
        return self

    @property
    def _class_shares(self) -> np.ndarray:
        return np.bincount(self._labels) / self._labels.size

    def _scores_of(self, nodes: Iterable[Hashable]) -> tuple[np.ndarray, np.ndarray]:
        """The nodes' scores, and which of them no label reached."""
        check_is_fitted(self, "classes_")
        places = positions_of(self._network, nodes, "nodes")
        scores = self._scores[places]
        unreached = ~scores.any(axis=1)
        if unreached.any():
            first = self._network.nodes[places[unreached.argmax()]]
            warnings.warn(
                f"{unreached.sum():,} of these nodes, such as {first!r}, have no path to a labelled "
                "node, or none short enough, and no features. They score 0 for every class, so they "
                "get the commonest label, and the labels' shares as probabilities.",
                stacklevel=3,
            )
        return scores, unreached

    def decision_function(self, nodes: Iterable[Hashable]) -> np.ndarray:
        """Give the posterior mean of each class's indicator.

        Parameters
        ----------
        nodes : sequence of nodes

        Returns
        -------
        ndarray of shape (n, n_classes)
            For two classes, of shape (n,): the second's score less the first's.
        """
        scores, _ = self._scores_of(nodes)
        return scores[:, 1] - scores[:, 0] if self.classes_.size == 2 else scores

    def predict(self, nodes: Iterable[Hashable]) -> np.ndarray:
        """Give each node its likeliest class.

        Parameters
        ----------
        nodes : sequence of nodes

        Returns
        -------
        ndarray of shape (n,)

        Warns
        -----
        UserWarning
            If there are no features, and no label reaches some of the nodes.
        """
        scores, unreached = self._scores_of(nodes)
        scores[unreached] = self._class_shares
        return self.classes_[scores.argmax(axis=1)]

    def predict_proba(self, nodes: Iterable[Hashable]) -> np.ndarray:
        """Estimate each class's probability, by a softmax that is fitted to leave-one-out scores.

        Parameters
        ----------
        nodes : sequence of nodes

        Returns
        -------
        ndarray of shape (n, n_classes)
        """
        scores, unreached = self._scores_of(nodes)
        probabilities = special.softmax(self._sharpness * scores, axis=1)
        probabilities[unreached] = self._class_shares
        return probabilities

    def score(
        self,
        nodes: Iterable[Hashable],
        y: ArrayLike | Mapping,
        sample_weight: ArrayLike | None = None,
    ) -> float:
        """Give the share of these nodes whose label is predicted rightly.

        Parameters
        ----------
        nodes, y
            In any form that `fit` takes.
        sample_weight : array-like of shape (n,), optional

        Returns
        -------
        float
        """
        check_is_fitted(self, "classes_")
        places, labels = _read_labelled(self._network, nodes, y)
        return super().score([self._network.nodes[i] for i in places], labels, sample_weight)


def whole_graph(model: NodeClassifier) -> tuple[Graph, np.ndarray, np.ndarray]:
    """The graph, each node's probabilities, and which nodes are labelled.

    A labelled node is certain of its label, and one that no label reaches has zeros.
    """
    check_is_fitted(model, "classes_")
    probabilities = special.softmax(model._sharpness * model._scores, axis=1)
    probabilities[~model._scores.any(axis=1)] = 0
    probabilities[model._labelled] = np.eye(model.classes_.size)[model._labels]
    return model._network, probabilities, np.isin(np.arange(len(probabilities)), model._labelled)


def _read_labelled(
    graph: Graph, nodes: Iterable[Hashable], y: ArrayLike | Mapping
) -> tuple[np.ndarray, np.ndarray]:
    """The nodes' places in the graph, and their labels."""
    places = positions_of(graph, nodes, "nodes")
    if isinstance(y, Mapping):
        nodes = [graph.nodes[place] for place in places]
        if absent := [node for node in nodes if node not in y]:
            raise ValueError(f"y is a dict by node, but has no label for {listing(absent, 5)}.")
        y = [y[node] for node in nodes]
    elif isinstance(y, ValuesView | Iterator):
        y = list(y)
    elif hasattr(y, "iloc") and not _share_rows(nodes, y):
        y = _aligned(y, [graph.nodes[place] for place in places])
    labels = as_column(cast(ArrayLike, y), "NodeClassifier")
    if places.size != labels.size:
        advice = " To take them by node, pass y.loc[nodes]." if hasattr(y, "iloc") else ""
        raise ValueError(f"y has {labels.size:,} labels for {places.size:,} nodes.{advice}")
    return places, labels


def _share_rows(nodes: object, y: "Series") -> bool:
    """As two columns of one frame do, whatever its index holds."""
    return hasattr(nodes, "iloc") and y.index.equals(nodes.index)  # type: ignore[attr-defined]


def _aligned(y: "Series", nodes: list[Hashable]) -> "Series":
    """By node if its index names them, and otherwise by position."""
    index = y.index.tolist()
    if named := places_among(index, nodes):
        return y.iloc[named]
    is_shuffled = are_row_numbers(index) and index != sorted(index)
    if is_shuffled and index != nodes and set(index) == set(nodes):
        warnings.warn(
            "y's index holds the nodes in another order, but could be the numbers of its rows, so its "
            "labels are taken by position. To take them by node, pass y.loc[nodes].",
            stacklevel=5,
        )
    return y


def _check_labelled(graph: Graph, places: np.ndarray) -> None:
    if not places.size:
        raise ValueError("nodes is empty. Give some labelled nodes of each class.")
    counts = np.bincount(places)
    if counts.max() > 1:
        raise ValueError(
            f"nodes holds {graph.nodes[counts.argmax()]!r} more than once. Give each labelled node once."
        )
