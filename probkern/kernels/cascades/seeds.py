"""The base of the kernels whose rows are seed sets of a graph."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Set, ValuesView
from typing import Any, TypeAlias

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse as sp

from ..._run.memory import require_memory
from ..._run.types import MatrixLike
from ..graph.kernel import GraphKernel
from ..graph.nodes import as_list, by_label, columns_of, is_indicator, places_by_name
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
            Each may be a set, a list with repeats, an array or a view, and may be empty. It may
            also be flags, in a dict or a pandas Series by node: True or False for some nodes, or 0
            or 1 for all.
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
        listed = isinstance(seed_sets, Iterable) and not isinstance(seed_sets, Mapping | str)
        if not listed or hasattr(type(seed_sets), "columns"):
            raise TypeError(f"encode takes a list of seed sets, got {type(seed_sets).__name__}.")
        if hasattr(seed_sets, "to_pylist"):
            seed_sets = as_list(seed_sets)
        graph = self._network
        found = [columns_of(graph, seeds, f"Seed set {i}") for i, seeds in enumerate(seed_sets)]
        starts = np.cumsum([0, *map(len, found)])
        columns = np.fromiter((column for row in found for column in row), np.int64, starts[-1])
        shape = len(found), graph.n_nodes
        rows = sp.csr_array((np.ones(columns.size), columns, starts), shape=shape)
        if sparse:
            return rows
        what = f"Encoding {shape[0]:,} sets of {shape[1]:,} nodes"
        require_memory(8 * shape[0] * shape[1], what, "Pass sparse=True.")
        return rows.toarray()

    def as_rows(self, X: Any, name: str) -> MatrixLike:
        if isinstance(X, Set):
            raise TypeError(f"{name} is one seed set, but must be a list of them: write [seeds].")
        if hasattr(type(X), "columns"):
            frame = nw.from_native(X, eager_only=True, pass_through=True)
            if not isinstance(frame, nw.DataFrame):
                return X
            places = places_by_name(self._network, frame.columns, name)
            return X if places is None else frame.to_numpy()[:, places]
        is_column = hasattr(X, "to_list") or hasattr(X, "to_pylist")  # of pandas, polars or Arrow
        if is_column or isinstance(X, Iterator | ValuesView):
            X = as_list(X)
        listed = isinstance(X, list | tuple) or getattr(X, "dtype", None) == np.dtype(object)
        if not listed or not len(X):
            return X
        if any(hasattr(row, "iloc") for row in X):
            X = [self._labelled(row) for row in X]
        return self.encode(X, sparse=True) if all(map(self._is_seed_set, X)) else X

    def _labelled(self, row: Any) -> object:
        """A frame's row is matched to the nodes by name, as the frame would be."""
        flags = by_label(self._network, row) if hasattr(row, "iloc") else None
        return row if flags is None else flags

    def _is_seed_set(self, row: object) -> bool:
        """A list of nodes, such as `best_seeds` gives, is one unless it could be a row of indicators."""
        if isinstance(row, list | tuple) and len(row) != self._network.n_nodes:
            return sum(map(is_indicator, row)) <= 2
        return isinstance(row, Set | Mapping)

    def _check_column_order(self, names: list[str], others: list[str]) -> None:
        if places_by_name(self._network, names, "X") is None:
            super()._check_column_order(names, others)

    def _check_rows(self, X: SeedsLike, name: str) -> sp.csr_array:
        advice = (
            "Pass a list of seed sets, such as [set(seeds)], or the rows that `encode` returns."
        )
        checked = self._check_encoded(X, name, advice)
        n = self._network.n_nodes
        if checked.shape[1] != n:
            raise ValueError(f"{name} has {checked.shape[1]:,} columns for {n:,} nodes. {advice}")
        rows = sp.csr_array(checked) if isinstance(checked, np.ndarray) else checked
        if not (rows.data == 1).all():
            rows = rows.copy()
            rows.eliminate_zeros()
            bad = np.flatnonzero(rows.data != 1)
            if bad.size:
                row = np.searchsorted(rows.indptr, bad[0], "right") - 1
                raise ValueError(
                    f"{name} has {rows.data[bad[0]]:g} at row {row}, column "
                    f"{rows.indices[bad[0]]}, where 0 or 1 should be. {advice}"
                )
        if rows.indices.min(initial=0) < 0 or rows.indices.max(initial=0) >= n:
            raise ValueError(f"{name} is a damaged sparse matrix: an index is out of range.")
        return rows
