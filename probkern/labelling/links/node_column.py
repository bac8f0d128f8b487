"""The column that names each row's node."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

import narwhals.stable.v2 as nw
import numpy as np

from ..._run.state import cached_property
from ..._run.types import TableLike
from ...columns.cells import Cells
from ...columns.frames import columns_like
from ...columns.values import factorise, spell
from ...kernels.graph.arcs import Labels


@dataclass(frozen=True, eq=False)
class NodeColumn:
    """Names are compared as text, so 7, 7.0 and "7" name one node."""

    name: Hashable
    nodes: Labels  # the graph's

    @cached_property
    def places(self) -> dict[str, int]:
        """Each node's place in the graph, by its name."""
        nodes = self.nodes.tolist() if isinstance(self.nodes, np.ndarray) else self.nodes
        places: dict[str, int] = {}
        for place, node in enumerate(nodes):
            if (first := places.setdefault(spell(node), place)) != place:
                raise ValueError(
                    f"The graph has the nodes {nodes[first]!r} and {node!r}, which a column of names "
                    "cannot tell apart."
                )
        return places

    def spelt(self, place: int) -> str:
        node = self.nodes[place]
        return spell(node.item() if isinstance(node, np.generic) else node)

    def read(self, X: TableLike, what: str, names: Sequence[Hashable], named: bool) -> np.ndarray:
        """The place of each row's node. The cells are not read as numbers, which would round long ones."""
        column = columns_like(X, what, names, named, [self.name], "Labeller")[self.name]
        if isinstance(column, Cells):
            codes, texts = column.coded()
        else:
            column = nw.from_native(column, series_only=True, pass_through=True)
            values, codes = factorise(column, self.name)
            texts = list(map(spell, values))
        places = np.array([*(self.places.get(text, -1) for text in texts), -1])[codes]
        if (unknown := np.flatnonzero(places < 0)).size:
            row = unknown[0]
            where = f"Column {self.name!r} of {what}"
            if codes[row] < 0 or not texts[codes[row]].strip():
                raise ValueError(f"{where} names no node at row {row}. Every row needs one.")
            raise ValueError(
                f"{where} holds {texts[codes[row]]!r} at row {row}, which is not a node of the graph "
                f"({unknown.size:,} such rows in all). Its nodes are like {self.spelt(0)!r}. Add a "
                "node that has no links to the graph too."
            )
        return places

    def check_distinct(self, places: Mapping[str, np.ndarray]) -> None:
        """`places` has what `read` gave for each argument."""
        whole = np.concatenate(list(places.values()))
        repeated = np.bincount(whole)[whole] > 1
        if repeated.any():
            place = whole[repeated.argmax()]
            rows = [
                f"row {row} of {what}"
                for what, own in places.items()
                for row in np.flatnonzero(own == place)[:2]
            ]
            raise ValueError(
                f"Column {self.name!r} names the node {self.spelt(place)!r} twice, at {rows[0]} and "
                f"{rows[1]}. A node may have only one row."
            )

    def dropped_from(self, X: TableLike, names: Sequence[Hashable]) -> TableLike:
        """The rows for a user's estimator, which would take numbered nodes for a measurement."""
        if isinstance(X, Mapping):
            return {name: column for name, column in X.items() if name != self.name}
        if isinstance(X, Sequence) and isinstance(X[0], Mapping):
            return [self.dropped_from(row, names) for row in X]
        if isinstance(X, np.ndarray) and X.dtype.names:
            return X[[name for name in X.dtype.names if name != self.name]]
        place = list(names).index(self.name)
        frame = nw.from_native(X, eager_only=True, pass_through=True)
        if isinstance(frame, nw.DataFrame):
            own = self.name if self.name in frame.columns else frame.columns[place]
            return frame.drop([own]).to_native()
        return np.delete(X if isinstance(X, np.ndarray) else np.array(X, object), place, axis=1)
