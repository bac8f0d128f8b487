"""Columns of categories, and of free text."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from ..cells import Cells
from ..encoders import CategoryEncoder, WordsEncoder
from ..notices import ColumnNotice

MAX_CATEGORIES = 255


@dataclass(frozen=True, eq=False)
class CategoryTerm:
    """An indicator for each of the commonest categories, one for any other, and one for none."""

    encoder: CategoryEncoder

    @classmethod
    def fit(cls, name: Hashable, cells: Cells) -> "CategoryTerm":
        return cls(CategoryEncoder.fit(name, cells, MAX_CATEGORIES))

    @property
    def name(self) -> Hashable:
        return self.encoder.name

    @property
    def group_sizes(self) -> list[int]:
        return [self.encoder.n_bins]

    def features(self, cells: Cells, notices: list[ColumnNotice]) -> np.ndarray:
        column = self.encoder.encode(self.encoder.conform(cells, notices))
        return np.eye(self.encoder.n_bins)[self.encoder.bins(column).astype(int)]


@dataclass(frozen=True, eq=False)
class WordsTerm:
    """The commonest words of a text, as a vector of length 1."""

    encoder: WordsEncoder

    @classmethod
    def fit(cls, name: Hashable, cells: Cells) -> "WordsTerm":
        return cls(WordsEncoder.fit(name, cells))

    @property
    def name(self) -> Hashable:
        return self.encoder.name

    @property
    def group_sizes(self) -> list[int]:
        return [self.encoder.width]

    def features(self, cells: Cells, notices: list[ColumnNotice]) -> np.ndarray:
        bags = np.empty((cells.data.size, self.encoder.width))
        self.encoder.write_features(self.encoder.encode(cells), bags)
        return bags / np.sqrt(np.maximum(bags.sum(axis=1, keepdims=True), 1))
