"""The base of the kernels whose rows are seed sets of a graph."""

from collections.abc import Hashable, Iterable, Mapping, Set
from numbers import Real
from typing import Any, TypeAlias

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse as sp

from ..._run.checks import listing
from ..._run.memory import require_memory
from ..._run.types import MatrixLike
from ..graph.kernel import GraphKernel
from ..hooks import RowsT, WeightsT

SeedsLike: TypeAlias = MatrixLike | Iterable[Iterable[Hashable]]


class SeedKernel(GraphKernel[RowsT, WeightsT]):
    """A row has a column for each node, which is 1 if that node is a seed."""

    takes_sparse = True

    def encode(self, seed_sets: Iterable[Iterable[Hashable]], *, sparse: bool = False) -> Any:
        """Turn seed sets into rows, for a kernel or a learner.

        Parameters
        ----------
        seed_sets : iterable of iterables of nodes
            Each may be a set, a list with repeats, an array or a view, and may be empty.
        sparse : bool, default=False
            Return a CSR array. scikit-learn's own kernels need dense rows.

        Returns
        -------
        ndarray or csr_array of shape (n_sets, n_nodes)

        Examples
        --------
        >>> import networkx as nx, probkern as pk
        >>> c = pk.CascadeKernel(nx.Graph([("bo", "ann"), ("bo", "cy")]))
        >>> c.nodes
        ('ann', 'bo', 'cy')
        >>> c.encode([{"ann", "cy"}, []])
        array([[1., 0., 1.],
               [0., 0., 0.]])
        """
        if isinstance(seed_sets, Mapping | str) or not isinstance(seed_sets, Iterable):
            raise TypeError(f"encode takes a list of seed sets, got {type(seed_sets).__name__}.")
        found = [self._columns(seeds, f"Seed set {i}") for i, seeds in enumerate(seed_sets)]
        starts = np.cumsum([0, *map(len, found)])
        columns = np.fromiter((c for row in found for c in row), np.int64, starts[-1])
        shape = len(found), self._network.n_nodes
        rows = sp.csr_array((np.ones(columns.size), columns, starts), shape=shape)
        if sparse:
            return rows
        what = f"Encoding {shape[0]:,} sets of {shape[1]:,} nodes"
        require_memory(8 * shape[0] * shape[1], what, "Pass sparse=True.")
        return rows.toarray()

    def _columns(self, nodes: Any, name: str) -> list[int]:
        """The sorted columns of a collection of nodes, without repeats."""
        if isinstance(nodes, str | bytes) or not np.iterable(nodes):
            raise TypeError(
                f"{name} is {nodes!r}, and not a collection of nodes. For one node, write {{{nodes!r}}}."
            )
        columns, found = self._network.columns, set()
        encoded = sp.issparse(nodes)
        nodes = [] if encoded else nodes.tolist() if isinstance(nodes, np.ndarray) else list(nodes)
        if encoded or (len(nodes) == len(columns) > 2 and all(map(_is_indicator, nodes))):
            raise ValueError(
                f"{name} looks like a row of indicators or a mask. Give the nodes themselves."
            )
        for node in nodes:
            try:
                found.add(columns[node])
            except (KeyError, TypeError):
                raise ValueError(
                    f"{name} holds {node!r}, which is not a node of the graph. "
                    f"Its nodes are like {self.nodes[0]!r}."
                ) from None
        return sorted(found)

    def as_rows(self, X: Any, name: str) -> Any:
        listed = isinstance(X, list | tuple) or getattr(X, "dtype", None) == np.dtype(object)
        if listed and len(X) and all(map(self._is_seed_set, X)):
            return self.encode(X, sparse=True)
        if isinstance(X, Set):
            raise TypeError(f"{name} is one seed set, but must be a list of them: write [seeds].")
        return self._by_name(X, name) if hasattr(X, "columns") else X

    def _by_name(self, X: Any, name: str) -> Any:
        """A frame whose columns are named after the nodes, as rows in the order of `nodes`."""
        frame = nw.from_native(X, eager_only=True, pass_through=True)
        if not isinstance(frame, nw.DataFrame) or len(names := frame.columns) != len(self.nodes):
            return X
        # A CSV file, or polars, turns a numbered node's name into text.
        spell = (lambda v: v) if all(v in self._network.columns for v in names) else str
        places = {spell(column): j for j, column in enumerate(names)}
        absent = [node for node in self.nodes if spell(node) not in places]
        if not absent:
            return frame.to_numpy()[:, [places[spell(node)] for node in self.nodes]]
        if 2 * len(absent) < len(names) and names != list(range(len(names))):
            raise ValueError(
                f"{name} has columns named after the nodes, but none for {listing(absent, 5)}."
            )
        return X

    def _is_seed_set(self, row: Any) -> bool:
        """A list of nodes, such as `best_seeds` gives, is one unless it could be a row of indicators."""
        if isinstance(row, list | tuple) and len(row) != self._network.n_nodes:
            return sum(map(_is_indicator, row)) <= 2
        return isinstance(row, Set | Mapping)

    def _check_rows(self, X: Any, name: str) -> Any:
        advice = "Pass a list of Python sets, or the rows that `encode` returns."
        try:
            X = super()._check_rows(X, name)
        except (ValueError, TypeError) as error:
            raise ValueError(f"{str(error).split(' Reshape')[0].rstrip('.')}. {advice}") from None
        if X.shape[1] != (n := self._network.n_nodes):
            raise ValueError(f"{name} has {X.shape[1]:,} columns for {n:,} nodes. {advice}")
        rows = X if sp.issparse(X) else sp.csr_array(X)
        if not (rows.data == 1).all():
            rows = rows.copy()
            rows.eliminate_zeros()
            if (bad := np.flatnonzero(rows.data != 1)).size:
                row = np.searchsorted(rows.indptr, bad[0], "right") - 1
                raise ValueError(
                    f"{name} has {rows.data[bad[0]]:g} at row {row}, column "
                    f"{rows.indices[bad[0]]}, where 0 or 1 should be. {advice}"
                )
        if rows.indices.min(initial=0) < 0 or rows.indices.max(initial=0) >= n:
            raise ValueError(f"{name} is a damaged sparse matrix: an index is out of range.")
        return rows


def _is_indicator(value: Any) -> bool:
    return isinstance(value, Real | np.bool_) and value in (0, 1)
