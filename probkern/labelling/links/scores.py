"""What the links say of each node's label, and how that is weighed against the columns."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from ..._run.blocks import spans
from ..._run.memory import require_memory
from ..._run.types import Matrix
from ...columns.encoders import Encoder
from ...columns.table import EncodedRows, features, n_features
from ...graphs.nodes.cross_fitted import (
    NodeFolds,
    by_common_neighbours,
    by_features,
    by_propagation,
)
from ...kernels.nodes.smoothing import Smoother
from ...kernels.nodes.views import Views
from ...learners.cross_fitted.folds import stratified
from ..scorers.ensemble import FLOOR, MOST_FOR_WEIGHTS, weigh

_LEAST_SHARE_WITH_ROWS = 0.9
_FINE_FOLDS, _MOST_NODES_FOR_FINE_FOLDS = 25, 100_000


class LinkScores(NamedTuple):
    logs: np.ndarray  # of shape (nodes, classes). A labelled node's come from the other folds.
    column_weight: float
    # Where the scores use the rows of nearby nodes: the nodes whose own row `fit` did not see. They
    # are scored from less than the held-out nodes were, so the threshold says nothing of them.
    without_row: np.ndarray

    def probabilities(self, nodes: np.ndarray, by_columns: np.ndarray | None) -> np.ndarray:
        logs = self.logs[nodes].astype(float)
        if by_columns is not None:
            logs += self.column_weight * np.log(by_columns + FLOOR)
        return special.softmax(logs, axis=1)


def fit_link_scores(
    smoother: Smoother,
    labelled: NodeFolds,
    by_columns: np.ndarray | None,
    *,
    rows: EncodedRows,
    encoders: Sequence[Encoder],
    nodes: np.ndarray,
    n_labelled: int,
) -> LinkScores:
    """`by_columns` has the held-out probabilities of the first labelled nodes. `nodes` are those of
    all `rows`, of which the first `n_labelled` have labels.
    """
    n_nodes, n_classes = smoother.n_nodes, labelled.Y.shape[1]
    what = f"Scoring {n_nodes:,} nodes for {n_classes:,} classes"
    require_memory(64 * n_nodes * n_classes, what, "Use fewer classes.")
    voters = labelled
    if n_nodes <= _MOST_NODES_FOR_FINE_FOLDS:
        # A held-out node then loses fewer labelled neighbours.
        voters = labelled._replace(folds=stratified(labelled.Y.argmax(axis=1), _FINE_FOLDS))
    members = [by_propagation(smoother, voters), by_common_neighbours(smoother, voters)]
    without_row = np.empty(0, np.int64)
    if encoders and nodes.size - n_labelled >= _LEAST_SHARE_WITH_ROWS * (n_nodes - n_labelled):
        views = Views(smoother, _node_features(rows, encoders, nodes, n_nodes))
        members.append(by_features(views, labelled))
        without_row = np.setdiff1d(np.arange(n_nodes), nodes)
    held_out = [logs[labelled.nodes[:MOST_FOR_WEIGHTS]] for logs in members]
    if by_columns is not None:
        held_out.append(np.log(by_columns + FLOOR))
    weights = weigh(np.array(held_out, float), labelled.Y[:MOST_FOR_WEIGHTS]).tolist()
    column_weight = 0.0 if by_columns is None else weights.pop()
    for logs, weight in zip(members, weights, strict=True):
        logs *= weight
    return LinkScores(np.sum(members, axis=0), column_weight, without_row)


def _node_features(
    rows: EncodedRows, encoders: Sequence[Encoder], nodes: np.ndarray, n_nodes: int
) -> Matrix:
    """A row for each node, of zeros if it has none. Words and categories are kept sparse."""
    blocks = spans(nodes.size, max(2**22 // n_features(encoders), 1))
    X = sparse.vstack([sparse.csr_array(features(rows.take(span), encoders)) for span in blocks])
    to_nodes = (np.ones(nodes.size), (nodes, np.arange(nodes.size)))
    X = sparse.csr_array(sparse.csr_array(to_nodes, shape=(n_nodes, nodes.size)) @ X)
    return X.toarray() if 2 * X.nnz > n_nodes * X.shape[1] else X
