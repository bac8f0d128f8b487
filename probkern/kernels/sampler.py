"""The one sampler: a model's values on blocks of rows and blocks of draws."""

import math
from collections.abc import Iterator

import numpy as np
from scipy import sparse

from .._run.blocks import TILE, map_blocks, spans
from .._run.types import Matrix
from .hooks import Hooks, RowsT, WeightsT
from .products import dense


class Sampler(Hooks[RowsT, WeightsT]):
    n_draws: int | str | None = None
    random_state: int = 0

    def _automatic_draws(self) -> int | str | None:
        """What n_draws="auto" means, in a kernel that offers it."""
        return "auto"

    @property
    def _draw_count(self) -> int | None:
        """None for an exact kernel. `_check_parameters` refuses whatever is not a count."""
        automatic = isinstance(self.n_draws, str) and self.n_draws == "auto"
        return self._automatic_draws() if automatic else self.n_draws  # type: ignore[return-value]

    @property
    def _sample_size(self) -> int:
        """The number of draws, where the kernel must be a sampled one."""
        count = self._draw_count
        if count is None:
            raise ValueError(f"{type(self).__name__} is exact here: set n_draws to sample it.")
        return int(count)

    def _shares_threads(self) -> bool:
        """Whether several threads may be in `_evaluate` at once."""
        return True

    def _has_sparse_features(self) -> bool:
        return False

    def _rows_per_block(self) -> int:
        return TILE

    def _draws_per_block(self, rows: RowsT) -> int:
        return 512

    def _draw_ranges(self, rows: RowsT, first: int = 0) -> Iterator[range]:
        """What `_draw` takes, for the kernel's number of draws from `first` on."""
        size, end = self._draws_per_block(rows), first + self._sample_size
        return (range(start, min(start + size, end)) for start in range(first, end, size))

    def _weight_blocks(self, rows: RowsT) -> Iterator[WeightsT]:
        return (self._draw(draws, rows.shape[1]) for draws in self._draw_ranges(rows))

    def _values(self, rows: RowsT, weights: WeightsT) -> Matrix:
        """`_evaluate` on threads, as a new matrix with the outputs of each draw side by side."""

        def of_block(span: slice) -> np.ndarray:
            values = self._evaluate(rows[span], weights)
            if np.shape(values)[:1] != (span.stop - span.start,):
                raise ValueError(
                    f"{type(self).__name__}.evaluate_model must return shape (rows, draws), but "
                    f"returned {np.shape(values)} for {span.stop - span.start} rows."
                )
            return values

        parts = spans(rows.shape[0], self._rows_per_block())
        blocks = map_blocks(of_block, parts, brief=not self._shares_threads())
        if self._has_sparse_features():
            return sparse.vstack(blocks, format="csr", dtype=float)
        dtype = np.float32 if blocks[0].dtype == np.float32 else float
        return np.concatenate(blocks, dtype=dtype).reshape(rows.shape[0], -1)

    def _by_draw(self, rows: RowsT, draws: range) -> np.ndarray:
        """f, of shape (rows, draws, outputs)."""
        values = self._values(rows, self._draw(draws, rows.shape[1]))
        return dense(values).reshape(rows.shape[0], len(draws), -1)

    def _features(self, rows: RowsT, weights: WeightsT) -> Matrix:
        """One block of the features whose dot products, summed over blocks, are the kernel."""
        features = self._values(rows, weights)
        features /= math.sqrt(self._sample_size)
        return features

    def _feature_count(self, rows: RowsT) -> int:
        one_draw = self._draw(range(1), rows.shape[1])
        return self._values(rows, one_draw).shape[1] * self._sample_size
