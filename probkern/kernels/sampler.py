"""The one sampler: a model's values on blocks of rows and blocks of draws."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from .._run.blocks import TILE, map_blocks, spans


class Sampler(ABC):
    n_draws: Any = None
    random_state: int = 0

    @abstractmethod
    def _draw(self, draws: range, n_columns: int) -> Any:
        """The weights of these draws. Draw i is the same in whichever range it is asked for."""

    @abstractmethod
    def _evaluate(self, rows: Any, weights: Any) -> np.ndarray:
        """f for each row and draw: shape (rows, draws), or (rows, draws, outputs)."""

    def _automatic_draws(self) -> Any:
        """What n_draws="auto" means, in a kernel that offers it."""
        return "auto"

    @property
    def _draw_count(self) -> Any:
        automatic = isinstance(self.n_draws, str) and self.n_draws == "auto"
        return self._automatic_draws() if automatic else self.n_draws

    def _shares_threads(self) -> bool:
        """Whether several threads may be in `_evaluate` at once."""
        return True

    def _has_sparse_features(self) -> bool:
        return False

    def _rows_per_block(self) -> int:
        return TILE

    def _draws_per_block(self, rows: Any) -> int:
        return 512

    def _draw_ranges(self, rows: Any, first: int = 0) -> Iterator[Any]:
        """What `_draw` takes, for the kernel's number of draws from `first` on."""
        size, end = self._draws_per_block(rows), first + self._draw_count
        return (range(start, min(start + size, end)) for start in range(first, end, size))

    def _weight_blocks(self, rows: Any) -> Iterator[Any]:
        return (self._draw(draws, rows.shape[1]) for draws in self._draw_ranges(rows))

    def _values(self, rows: Any, weights: Any) -> Any:
        """`_evaluate` on threads, as a new matrix with the outputs of each draw side by side."""
        parts, alone = spans(rows.shape[0], self._rows_per_block()), not self._shares_threads()
        blocks = map_blocks(lambda span: self._evaluate(rows[span], weights), parts, brief=alone)
        if self._has_sparse_features():
            return sparse.vstack(blocks, format="csr", dtype=float)
        dtype = np.float32 if blocks[0].dtype == np.float32 else float
        return np.concatenate(blocks, dtype=dtype).reshape(rows.shape[0], -1)

    def _by_draw(self, rows: Any, draws: range) -> np.ndarray:
        """f, of shape (rows, draws, outputs)."""
        values = self._values(rows, self._draw(draws, rows.shape[1]))
        values = values.toarray() if self._has_sparse_features() else values
        return values.reshape(rows.shape[0], len(draws), -1)

    def _features(self, rows: Any, weights: Any) -> Any:
        """One block of the features whose dot products, summed over blocks, are the kernel."""
        features = self._values(rows, weights)
        features /= math.sqrt(self._draw_count)
        return features

    def _feature_count(self, rows: Any) -> int:
        return self._values(rows, self._draw(range(1), rows.shape[1])).shape[1] * self._draw_count
