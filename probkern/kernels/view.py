"""What a learner may ask of a kernel."""

import copy
from collections.abc import Iterator
from typing import Generic

import numpy as np

from .._run.checks import check_integer
from .._run.types import Matrix, MatrixLike
from .base import PriorKernel
from .hooks import RowsT, WeightsT
from .products import tile_product


class KernelView(Generic[RowsT, WeightsT]):
    """A learner's side of a `PriorKernel`: prepared rows, tiles, the diagonal and features.

    It holds only the kernel, so it costs nothing to make. Prepared rows and weights are the kernel's
    own business: rows have ``shape[0]``, and can be indexed by a slice or an array of integers.
    Whatever is computed from them leaves out the factors that `prepare` gives.

    Parameters
    ----------
    kernel : PriorKernel

    Examples
    --------
    >>> import numpy as np, probkern as pk
    >>> k = pk.DeepKernel((8, 8), activation="relu", n_draws=1000, normalize=True)
    >>> view, X = pk.KernelView(k), np.eye(3)
    >>> rows, factors = view.prepare(X)
    >>> np.allclose(factors[:, None] * view.tile(rows, rows) * factors, k(X))
    True
    >>> Z = factors[:, None] * np.hstack([view.features(rows, w) for w in view.weight_blocks(rows)])
    >>> np.allclose(Z @ Z.T, k(X))
    True
    """

    def __init__(self, kernel: PriorKernel[RowsT, WeightsT]) -> None:
        if not isinstance(kernel, PriorKernel):
            raise TypeError(f"kernel must be one PriorKernel, got {kernel!r}.")
        self._kernel = kernel

    @property
    def n_draws(self) -> int | None:
        """The kernel's number of draws, with "auto" worked out. None means that it is exact."""
        return None if self._kernel._draw_count is None else self._kernel._sample_size

    @property
    def takes_missing(self) -> bool:
        """Whether rows may hold NaN."""
        return self._kernel._takes_missing

    @property
    def sparse_features(self) -> bool:
        """Whether `features` gives CSR arrays."""
        return self._kernel._has_sparse_features()

    @property
    def thread_safe(self) -> bool:
        """Whether several threads may compute features at once."""
        return self._kernel._shares_threads()

    @property
    def rows_per_block(self) -> int:
        """The most rows that the model evaluates in one call. Threads should get no more each."""
        return self._kernel._rows_per_block()

    def with_draws(self, n_draws: int) -> PriorKernel[RowsT, WeightsT]:
        """Give a copy of the kernel that is sampled. It takes the rows that this one has prepared.

        Parameters
        ----------
        n_draws : int

        Returns
        -------
        PriorKernel
        """
        kernel = copy.copy(self._kernel)
        kernel.n_draws = check_integer(n_draws, "n_draws", 1)
        kernel._check_parameters()
        return kernel

    def as_rows(self, X: MatrixLike) -> MatrixLike:
        """Turn the kernel's own kind of input, such as images or seed sets, into rows.

        Parameters
        ----------
        X : object

        Returns
        -------
        array-like or sparse matrix
            Any other input comes back as it is, unchecked, so a frame keeps its columns' names.
        """
        return self._kernel._as_rows(X, "X")

    def check_rows(self, X: MatrixLike) -> Matrix:
        """Check input as the kernel does, and give it in the form that is best to store.

        Parameters
        ----------
        X : whatever the kernel takes

        Returns
        -------
        ndarray or csr_array of shape (n, d)
        """
        return self._kernel._check_rows(X, "X")

    def prepare(self, X: MatrixLike) -> tuple[RowsT, np.ndarray]:
        """Check the kernel and its input, and do the work that each row needs only once.

        Parameters
        ----------
        X : whatever the kernel takes

        Returns
        -------
        rows : prepared rows
        factors : ndarray of shape (n,)
            By which to multiply each row's features. They include any normalisation.
        """
        return self._kernel._scaled_rows(X)

    def tile(self, rows: RowsT, others: RowsT) -> np.ndarray:
        """Compute the kernel, exact or sampled, between two blocks of a few hundred rows.

        Parameters
        ----------
        rows, others : prepared rows

        Returns
        -------
        ndarray of shape (rows, others)
        """
        if self.n_draws is None:
            return self._kernel._tile(rows, others)
        tile = np.zeros((rows.shape[0], others.shape[0]))
        for weights in self.weight_blocks(rows):
            left = self.features(rows, weights)
            tile += tile_product(left, left if others is rows else self.features(others, weights))
        return tile

    def diag(self, rows: RowsT) -> np.ndarray:
        """Compute the diagonal of ``tile(rows, rows)``, for any number of rows.

        Parameters
        ----------
        rows : prepared rows

        Returns
        -------
        ndarray of shape (rows,)
        """
        return self._kernel._raw_diag(rows)

    def n_features(self, X: MatrixLike) -> int:
        """Count a sampled kernel's features, over all blocks of draws.

        Parameters
        ----------
        X : whatever the kernel takes
            One row is enough.

        Returns
        -------
        int
        """
        rows, _ = self._kernel._prepare(self.check_rows(X))
        return self._kernel._feature_count(rows)

    def weight_blocks(self, rows: RowsT) -> Iterator[WeightsT]:
        """Draw a sampled kernel's own weights, a block at a time.

        Parameters
        ----------
        rows : prepared rows

        Returns
        -------
        iterator of weights
        """
        return self._kernel._weight_blocks(rows)

    def draw_blocks(self, rows: RowsT, *, first: int = 0) -> Iterator[range]:
        """Cut `n_draws` draws into blocks for `draw`, without drawing them yet.

        Parameters
        ----------
        rows : prepared rows
        first : int, default=0
            The number of the first draw. From 0 they are the kernel's own. A kernel may round
            their count up, to at most 2 · `n_draws` + 64, and draws beyond those are fresh.

        Returns
        -------
        iterator of blocks
        """
        return self._kernel._draw_ranges(rows, first)

    def draw(self, rows: RowsT, block: range) -> WeightsT:
        """Draw the weights of one block.

        Parameters
        ----------
        rows : prepared rows
        block : one of `draw_blocks`

        Returns
        -------
        weights
        """
        return self._kernel._draw(block, rows.shape[1])

    def features(self, rows: RowsT, weights: WeightsT) -> Matrix:
        """Compute one block of the features whose dot products, summed over blocks, are `tile`.

        Parameters
        ----------
        rows : prepared rows
        weights : one of `weight_blocks`, or from `draw`

        Returns
        -------
        ndarray or csr_array of shape (rows, features)
        """
        return self._kernel._features(rows, weights)

    def by_draw(self, rows: RowsT, draws: range) -> np.ndarray:
        """Compute f itself, for each row and each of some draws.

        Parameters
        ----------
        rows : prepared rows
        draws : range

        Returns
        -------
        ndarray of shape (rows, draws, outputs)
        """
        return self._kernel._by_draw(rows, draws)

    def at_weights(self, rows: RowsT, weights: object) -> np.ndarray:
        """Compute f at weights that the user gives. Only a `ModelKernel` takes them.

        Parameters
        ----------
        rows : prepared rows
        weights : array-like, or dict of them

        Returns
        -------
        ndarray of shape (rows, draws) or (rows, draws, outputs)
        """
        return self._kernel._evaluate(rows, self._kernel._given_weights(weights))
