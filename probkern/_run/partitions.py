"""Rows in partitions: one for local data, and Dask's own for a Dask array or frame.

Work is a function of one partition, whose results are combined or laid end to end. Local data runs
the same functions, at once. Dask is imported only when a caller has passed one of its collections.
"""

import math
from collections.abc import Callable
from functools import partial, reduce
from itertools import pairwise
from typing import Any, Self, TypeVar

import joblib
import numpy as np
from scipy import sparse

from .state import cached_property

R = TypeVar("R")
_FAN_IN = 4  # results that one task combines


def is_lazy(X: object) -> bool:
    return hasattr(X, "__dask_graph__") and hasattr(X, "to_delayed")


def n_rows(X: Any) -> int:
    return X.shape[0] if hasattr(X, "shape") else len(X)


def rows_of(X: Any, some: slice | np.ndarray) -> Any:
    if isinstance(X, list | tuple) and not isinstance(some, slice):
        return [X[i] for i in some]
    if hasattr(X, "to_pylist") and not isinstance(some, slice):  # Arrow takes no array as an index
        return X.filter(some) if some.dtype == bool else X.take(some)
    return getattr(X, "iloc", X)[some]


def stacked(parts: list) -> Any:
    if any(map(sparse.issparse, parts)):
        return sparse.vstack([sparse.csr_array(part) for part in parts], format="csr")
    if any(map(np.ma.isMaskedArray, parts)):
        return np.ma.concatenate(parts)
    return np.concatenate(parts)


def float_type(X: Any) -> np.dtype:
    """float32 if all of X is, and float64 otherwise, without reading it."""
    types = [X.dtype] if hasattr(X, "dtype") else list(X.dtypes)
    return np.dtype(np.float32 if all(t == np.float32 for t in types) else np.float64)


class _Whole:
    """Dask would look inside a tuple or a dataclass for its own collections."""

    def __init__(self, value: object) -> None:
        self.value = value


def _task(function: Callable[..., R], place: str, shared: _Whole, *blocks: object) -> R | None:
    if any(block is None for block in blocks):
        return None
    try:
        with joblib.parallel_config(n_jobs=1):  # Dask has shared out the cores already
            return function(shared.value, *blocks)
    except (ValueError, TypeError) as error:
        error.add_note(f"This was in {place}, and any row is counted from its start.")
        raise


def _unless_empty(block: object) -> object:
    block = sparse.csr_array(block) if sparse.issparse(block) else block
    return block if n_rows(block) else None


def _combined(combine: Callable[[R, R], R], *results: R | None) -> R | None:
    present = [result for result in results if result is not None]
    return reduce(combine, present) if present else None


def _picked(pick: Callable[..., R], empty: R, result: object) -> R:
    return empty if result is None else pick(result)


def _joined(cuts: list[slice], *blocks: object) -> np.ndarray:
    return stacked([np.asanyarray(block)[cut] for block, cut in zip(blocks, cuts, strict=True)])


class Partitions:
    """An empty partition of a Dask collection is None, and no function is called on it."""

    def __init__(self, parts: list, sizes: tuple[float, ...] | None = None) -> None:
        self.parts = parts
        self.sizes = sizes  # None if local; NaN where Dask does not know one

    @classmethod
    def of(cls, X: Any) -> Self:
        if not is_lazy(X):
            return cls([X])
        from dask import delayed

        if hasattr(X, "chunks"):
            if max(X.numblocks[1:], default=1) > 1:  # a partition holds whole rows
                X = X.rechunk(dict.fromkeys(range(1, X.ndim), -1))
            parts = X.to_delayed(optimize_graph=False).ravel()
            sizes = X.chunks[0]
        else:
            # Optimised apart, X and y would each get their own shuffle, with its own order of rows.
            parts = X.to_delayed(optimize_graph=False)
            sizes = (math.nan,) * len(parts)
        return cls([delayed(_unless_empty)(part) for part in parts], sizes)

    @cached_property
    def starts(self) -> np.ndarray:
        """The first row of each partition, and the total. A frame is read once for them."""
        if self.sizes is None or np.isnan(self.sizes).any():
            counts = self.map(lambda _, X: n_rows(X)).compute()
            return np.cumsum([0, *(count or 0 for count in counts)])
        return np.cumsum([0, *self.sizes])

    def map(self, function: Callable, shared: object = None, *beside: Self) -> Self:
        """function(shared, block, *blocks beside it) for each partition."""
        rows = zip(self.parts, *(other.parts for other in beside), strict=True)
        if self.sizes is None:
            return type(self)([function(shared, *blocks) for blocks in rows])
        task = _tasks(function, shared)
        return type(self)(
            [task(f"partition {i}", *blocks) for i, blocks in enumerate(rows)], self.sizes
        )

    def compute(self) -> list:
        if self.sizes is None:
            return self.parts
        import dask

        return list(dask.compute(*self.parts))

    def reduce(self, combine: Callable) -> Any:
        """Combine the results in order, without changing any. None if there are no rows."""
        parts = self.parts
        while len(parts) > 1:
            from dask import delayed

            groups = (parts[i : i + _FAN_IN] for i in range(0, len(parts), _FAN_IN))
            parts = [delayed(partial(_combined, combine))(*group) for group in groups]
        return Partitions(parts, self.sizes).compute()[0]

    def take(self, rows: np.ndarray) -> list[tuple[np.ndarray, Any]]:
        """These sorted rows, from each partition that has some: their numbers, and the rows."""
        cuts = np.searchsorted(rows, self.starts)
        numbers = [rows[a:b] for a, b in pairwise(cuts)]
        found = []
        for part, some, start in zip(self.parts, numbers, self.starts, strict=False):
            if some.size:
                found.append(_later(self.sizes, partial(rows_of, some=some - start), part))
        taken = Partitions(found, self.sizes).compute()
        return list(zip((some for some in numbers if some.size), taken, strict=True))

    def like(self, y: Any) -> Self:
        """A column of any kind, as arrays that are cut where these rows are."""
        column = Partitions.of(y)
        n = column.starts[-1]
        if n != self.starts[-1]:
            raise ValueError(
                f"X has {self.starts[-1]:,} rows, but y has {n:,}: inconsistent lengths."
            )
        if self.sizes is None:
            return type(self)([np.asanyarray(y.compute()) if is_lazy(y) else y])
        parts: list = []
        for first, last in pairwise(self.starts):
            ends = np.clip(column.starts, first, last)
            some = np.flatnonzero(np.diff(ends))
            cuts = [slice(*(ends[i : i + 2] - column.starts[i])) for i in some]
            blocks = [column.parts[i] for i in some]
            parts.append(_later(column.sizes, partial(_joined, cuts), *blocks) if cuts else None)
        return type(self)(parts, self.sizes)

    def after(self, block: object) -> Self:
        """These rows, behind a local block of the same kind."""
        if self.sizes is None:
            return type(self)([stacked([block, *self.parts])])
        return type(self)([block, *self.parts], (n_rows(block), *self.sizes))

    def gathered(self, *beside: Self) -> list[Self]:
        """These rows, and those beside them, as local data. One computation keeps them in step."""
        groups = [whole.parts for whole in (self, *beside)]
        found = Partitions(groups, self.sizes).compute()
        return [
            type(self)([stacked([part for part in parts if part is not None])]) for parts in found
        ]

    def array(self, empty: Any, pick: Callable = lambda result: result) -> Any:
        """pick(result) of each partition, end to end. `empty` is such an array with no rows."""
        if self.sizes is None:
            return pick(self.parts[0])
        import dask.array as da

        blocks = (_later(self.sizes, partial(_picked, pick, empty), part) for part in self.parts)
        pairs = zip(blocks, self.sizes, strict=True)
        return da.concatenate(
            [da.from_delayed(b, (n, *empty.shape[1:]), meta=empty) for b, n in pairs]
        )


def _later(sizes: tuple | None, function: Callable, *blocks: object) -> object:
    """Call it now on local blocks, or make it a task."""
    if sizes is None:
        return function(*blocks)
    from dask import delayed

    return delayed(function)(*blocks)


def _tasks(function: Callable, shared: object) -> Callable:
    """What is shared is one node of the graph. So a worker gets it once, and a lost one loses nothing."""
    from dask import delayed

    node = delayed(_Whole(shared), traverse=False)
    return lambda place, *blocks: delayed(partial(_task, function, place))(node, *blocks)


def pair_map(function: Callable, shared: object, X: object, Y: object, dtype: np.dtype) -> Any:
    """A lazy matrix of function(shared, block of X, block of Y). If Y is X, half is mirrored."""
    import dask.array as da
    from dask import delayed

    def side(rows: object) -> list[tuple[object, float]]:
        if not is_lazy(rows):
            return [(delayed(lambda whole: whole.value)(delayed(_Whole(rows))), n_rows(rows))]
        blocks = Partitions.of(rows)
        return list(zip(blocks.parts, np.diff(blocks.starts).tolist(), strict=True))

    task = _tasks(function, shared)
    down = side(X)
    across = down if Y is X else side(Y)
    grid: list[list] = []
    for i, (rows, n) in enumerate(down):
        grid.append([])
        for j, (others, m) in enumerate(across):
            if n == 0 or m == 0:
                tile = da.zeros((n, m), dtype=dtype)
            elif Y is X and j < i:
                tile = grid[j][i].T
            else:
                tile = da.from_delayed(task(f"partitions {i} and {j}", rows, others), (n, m), dtype)
            grid[i].append(tile)
    return da.block(grid)
