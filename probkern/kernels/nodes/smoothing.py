"""The three linear maps by which a node sees values on a graph."""

from collections.abc import Iterator
from enum import IntEnum

import numpy as np
from scipy import sparse

from ..._run.blocks import map_blocks, spans
from ...priors import uniform
from ..graph.arcs import MAX_WEIGHT, Graph

COLUMNS_AT_A_TIME = 32
_STEPS, _RESTART = 10, 0.1
_ARCS_IN_A_BLOCK = 2**20
_PRODUCTS_FOR_PROBES = 2**29


class View(IntEnum):
    OWN = 0  # I
    NEIGHBOURS = 1  # M = D⁻¹A, the neighbours' mean, or 0 with none
    PROPAGATED = 2  # P, ten steps of personalised PageRank (Gasteiger et al., 2019)


def adjacency_of(graph: Graph, *, weighted: bool = True) -> sparse.csr_array:
    """The symmetric weights: A if it is symmetric, and otherwise A + Aᵀ."""
    has_weights = weighted and graph.values is not None
    arcs = graph.matrix(np.array(graph.values) if has_weights else np.ones(graph.targets.size))
    arcs.eliminate_zeros()
    both_ways = sparse.csr_array(arcs + arcs.T)
    both_ways.sort_indices()
    # Weights that were computed may differ from their mirror images by rounding.
    if both_ways.nnz == arcs.nnz and np.allclose(both_ways.data, 2 * arcs.data, rtol=1e-6, atol=0):
        both_ways.data /= 2
    return both_ways


def unit_free(adjacency: sparse.csr_array) -> sparse.csr_array:
    """Scale in place to a median of 1, the weight that P gives a node itself."""
    weights = adjacency.data
    if weights.size:
        weights /= max(np.median(weights), weights.max() / MAX_WEIGHT)
    return adjacency


class Smoother:
    """Applies a view to values with a row for each node."""

    def __init__(self, adjacency: sparse.csr_array) -> None:
        self.n_nodes = n = adjacency.shape[0]
        degrees = adjacency.sum(axis=1)
        self.neighbour_mean = adjacency.copy()
        self.neighbour_mean.data /= np.repeat(degrees, np.diff(adjacency.indptr))
        # S = (D + I)^−½ (A + I) (D + I)^−½, in blocks of rows for the threads and for Ctrl-C.
        scaling = sparse.diags_array((degrees + 1) ** -0.5)
        step = sparse.csr_array(scaling @ (adjacency + sparse.eye_array(n)) @ scaling)
        step.data *= 1 - _RESTART
        self._n_arcs = step.nnz
        rows_in_a_block = max(1, n * _ARCS_IN_A_BLOCK // step.nnz)
        self._blocks = [(span, step[span]) for span in spans(n, rows_in_a_block)]

    def apply(self, view: View, values: np.ndarray, *, transposed: bool = False) -> np.ndarray:
        if view is View.OWN:
            return values
        if view is View.NEIGHBOURS:
            return (self.neighbour_mean.T if transposed else self.neighbour_mean) @ values
        current = np.ascontiguousarray(values, float)  # P is symmetric
        restart = _RESTART * current
        for _ in range(_STEPS):
            current = self._step(current, restart)
        return current

    def _step(self, current: np.ndarray, restart: np.ndarray) -> np.ndarray:
        if len(self._blocks) == 1:
            following = self._blocks[0][1] @ current
            following += restart
            return following
        following = np.empty_like(current)

        def fill(block: tuple[slice, sparse.csr_array]) -> None:
            span, step = block
            np.add(step @ current, restart[span], out=following[span])

        map_blocks(fill, self._blocks)
        return following

    def columns_at(self, view: View, nodes: np.ndarray) -> np.ndarray:
        """These nodes' rows of the view's matrix, each as a column."""
        indicators = np.zeros((self.n_nodes, nodes.size))
        indicators[nodes, np.arange(nodes.size)] = 1
        return self.apply(view, indicators, transposed=True)

    def probes(self, nodes: np.ndarray) -> Iterator[np.ndarray]:
        """Blocks of columns in which each of the nodes has one random sign (Bekas et al., 2007).

        Sums over them estimate a diagonal or a trace. While the work is small each node has a
        column to itself, and then they are exact.
        """
        affordable = _PRODUCTS_FOR_PROBES // (_STEPS * self._n_arcs)
        n_columns = min(nodes.size, max(affordable, COLUMNS_AT_A_TIME))
        signs = np.where(uniform(range(nodes.size), (), random_state=0, stream=0) < 0.5, -1.0, 1.0)
        columns = np.arange(nodes.size) % max(n_columns, 1)
        for span in spans(n_columns, COLUMNS_AT_A_TIME):
            block = np.zeros((self.n_nodes, span.stop - span.start))
            own = (span.start <= columns) & (columns < span.stop)
            block[nodes[own], columns[own] - span.start] = signs[own]
            yield block
