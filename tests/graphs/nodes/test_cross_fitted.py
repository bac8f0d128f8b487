import numpy as np
import pytest
from scipy import sparse

from probkern.graphs.nodes import cross_fitted
from probkern.graphs.nodes.cross_fitted import NodeFolds
from probkern.kernels.nodes.smoothing import Smoother
from probkern.kernels.nodes.views import Views
from tests.kernels.nodes.oracle import blocks, maps

RNG = np.random.default_rng(0)
A, LABELS = blocks(90, RNG, 5, 2, n_classes=3)
SMOOTHER = Smoother(sparse.csr_array(A))
VIEWS = Views(SMOOTHER, RNG.normal(size=(90, 5)) + np.eye(3, 5)[LABELS])
NODES = RNG.permutation(90)[:40]
LABELLED = NodeFolds(NODES, np.eye(3)[LABELS[NODES]], np.arange(40) % 4)


@pytest.mark.parametrize(
    ("model", "graph"),
    [
        (cross_fitted.by_propagation, SMOOTHER),
        (cross_fitted.by_common_neighbours, SMOOTHER),
        (cross_fitted.by_features, VIEWS),
    ],
)
def test_a_folds_labels_change_no_score_of_that_fold(model, graph):
    own = LABELLED.folds == 2
    Y = LABELLED.Y.copy()
    Y[own] = [1, 0, 0]
    before, after = model(graph, LABELLED), model(graph, LABELLED._replace(Y=Y))
    assert np.array_equal(before[NODES[own]], after[NODES[own]])
    assert not np.allclose(before[NODES[~own]], after[NODES[~own]])


def test_propagation_against_the_dense_matrix():
    P, each = maps(A)[2], []
    for fold in range(4):
        known = LABELLED.folds != fold
        votes = P[:, NODES[known]] @ LABELLED.Y[known]
        votes += 0.05 * votes.sum(axis=1).mean() * LABELLED.Y[known].mean(axis=0)
        each.append(np.log(votes / votes.sum(axis=1, keepdims=True) + 1e-3))
    expected = np.mean(each, axis=0)
    expected[NODES] = np.array(each)[LABELLED.folds, NODES]
    np.testing.assert_allclose(cross_fitted.by_propagation(SMOOTHER, LABELLED), expected, atol=1e-5)
