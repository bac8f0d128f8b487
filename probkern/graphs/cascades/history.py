"""What past cascades say about each node, and about each pair of nodes."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..._run.state import cached_property
from ...kernels.graph.arcs import Graph
from .observed import Cascades

_LONGEST_LAG = 30  # adopters further apart than this do not count as following each other
_LONGEST_ROW = 500


def _scaled(matrix: sparse.csr_array, divisors: np.ndarray) -> sparse.csr_array:
    """With each row divided."""
    data = matrix.data / np.repeat(divisors, np.diff(matrix.indptr))
    return sparse.csr_array((data, matrix.indices, matrix.indptr), shape=matrix.shape)


def _shares(counts: sparse.csr_array) -> sparse.csr_array:
    """Each row's shares. They sum to less than 1, the more so the less is known of that node."""
    return _scaled(counts, counts.sum(axis=1) + 2)


def strongest(matrix: sparse.csr_array, most: int = 100) -> sparse.csr_array:
    """Drops all but each row's greatest entries, in place. That bounds the cost of a product."""
    for row in np.flatnonzero(np.diff(matrix.indptr) > most):
        values = matrix.data[matrix.indptr[row] : matrix.indptr[row + 1]]
        # The margin keeps ties together, whichever way they were rounded.
        values[values < (1 - 1e-9) * np.partition(values, -most)[-most]] = 0
    matrix.eliminate_zeros()
    return matrix


@dataclass(frozen=True, eq=False)
class History:
    """Each matrix has a row for a node that has adopted, and a column for one that might."""

    network: Graph  # its values are the probabilities that were fitted to these cascades
    cascades: Cascades

    @cached_property
    def probabilities(self) -> sparse.csr_array:
        return self.network.matrix(np.array(self.network.values))

    @cached_property
    def arcs(self) -> sparse.csr_array:
        return self.network.matrix(np.ones(self.network.targets.size))

    @cached_property
    def reversed_arcs(self) -> sparse.csr_array:
        return self.arcs.T.tocsr()

    @cached_property
    def popularity(self) -> np.ndarray:
        """How many cascades each node joined."""
        return self.cascades.totals()

    def _pairs(self, longest_lag: int, weight: Callable[[int], float]) -> sparse.csr_array:
        nodes, n = self.cascades.nodes.astype(np.int32), self.cascades.n_nodes
        total = sparse.csr_array((n, n))
        for lag in range(1, min(longest_lag, self.cascades.later.max(initial=0)) + 1):
            first = np.flatnonzero(self.cascades.later >= lag)
            values = np.full(first.size, weight(lag))
            total += sparse.csr_array((values, (nodes[first], nodes[first + lag])), shape=(n, n))
        return total

    @cached_property
    def followers(self) -> sparse.csr_array:
        """How often the one followed the other, with each case weighted by 1 / lag."""
        return self._pairs(_LONGEST_LAG, lambda lag: 1 / lag)

    @cached_property
    def after(self) -> sparse.csr_array:
        return _shares(self.followers)

    @cached_property
    def before(self) -> sparse.csr_array:
        return _shares(self.followers.T.tocsr())

    @cached_property
    def around(self) -> sparse.csr_array:
        """This and `soon_after` are for paths of two steps, so their rows are kept short."""
        return strongest((self.after + self.before) / 2, _LONGEST_ROW)

    @cached_property
    def soon_after(self) -> sparse.csr_array:
        return strongest(self.after.copy(), _LONGEST_ROW)

    @cached_property
    def just_after(self) -> sparse.csr_array:
        return _scaled(self._pairs(5, lambda lag: 1 / lag**2), self.popularity + 1)

    @cached_property
    def members(self) -> sparse.csr_array:
        """A row for each cascade, with 1 for each of its adopters."""
        cascades = self.cascades
        places = cascades.owners.astype(np.int32), cascades.nodes.astype(np.int32)
        shape = cascades.sizes.size, cascades.n_nodes
        return sparse.csr_array((np.ones(cascades.nodes.size), places), shape=shape)

    @cached_property
    def memberships(self) -> sparse.csr_array:
        """A column for each cascade. A popular node and a large cascade count for less."""
        by_node = _scaled(self.members, np.sqrt(self.cascades.sizes)).T.tocsr()
        return _scaled(by_node, np.sqrt(self.popularity + 1))

    @cached_property
    def lateness(self) -> np.ndarray:
        """Each node's usual log position, less that of all nodes."""
        logs = np.log1p(self.cascades.positions)
        return self.cascades.totals(logs - logs.sum() / max(logs.size, 1)) / (self.popularity + 1)

    @cached_property
    def growth(self) -> tuple[np.ndarray, np.ndarray]:
        """How much more than usual a cascade grew after each node, on the log scale.

        The second estimate gives more weight to early adoptions.
        """
        cascades = self.cascades
        positions, logs = cascades.positions, np.log1p(cascades.later)
        overall = logs.sum() / max(logs.size, 1)
        usual = (np.bincount(positions, logs) + overall) / (np.bincount(positions) + 1)
        excess, early = logs - usual[positions], 1 / (1 + positions)
        return (
            cascades.totals(excess) / (self.popularity + 3),
            cascades.totals(excess * early) / (cascades.totals(early) + 0.5),
        )

    @cached_property
    def influence(self) -> np.ndarray:
        """A node, and the expected number of live walks of up to three arcs from it."""
        walks = np.ones(self.network.n_nodes)
        for _ in range(3):
            walks = 1 + self.probabilities @ walks
        return walks
